package engine

import (
	"context"
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/pinch/pinch/internal/lang/value"
)

// retryPolicy is a state's `retry`. Its times are in seconds.
type retryPolicy struct {
	attempts, interval, splay int64
	until                     bool
}

// retryOf keeps the default for each setting of the wrong type, as Salt does.
func retryOf(v any) retryPolicy {
	settings, _ := v.(*value.Dict)
	return retryPolicy{
		attempts: setting[int64](settings, "attempts", 2),
		interval: setting[int64](settings, "interval", 30),
		splay:    setting[int64](settings, "splay", 0),
		until:    setting(settings, "until", true),
	}
}

func setting[T any](settings *value.Dict, name string, fallback T) T {
	if v, ok := settings.Get(name).(T); ok {
		return v
	}
	return fallback
}

// persist makes attempts until one gives the result that `retry` asks for.
func (c *call) persist(ctx context.Context, gated *result, react bool) *result {
	outcome := c.attempt(ctx, gated, react)
	retry := c.Args.Get("retry")
	if retry == nil || retry == false {
		return outcome
	}
	policy := retryOf(retry)
	if c.test {
		outcome.Comment = lines(outcome.Comment, fmt.Sprintf("A real run makes up to %d attempts, %d seconds apart, until the result is %s",
			policy.attempts, policy.interval, value.Str(policy.until)))
		return outcome
	}
	var history []string
	for made := int64(1); made < policy.attempts && outcome.status.value() != policy.until && c.pause(ctx, policy); made++ {
		history = append(history, fmt.Sprintf("Attempt %d gave the result %s: %s", made, value.Str(outcome.status.value()), outcome.Comment))
		outcome = c.attempt(ctx, c.gate(ctx), react)
	}
	outcome.Comment = lines(append(history, outcome.Comment)...)
	return outcome
}

// pause waits between attempts, and reports whether the run is to go on.
func (c *call) pause(ctx context.Context, policy retryPolicy) bool {
	seconds := policy.interval
	if policy.splay > 0 {
		seconds += rand.Int64N(policy.splay)
	}
	select {
	case <-time.After(time.Duration(seconds) * time.Second):
	case <-c.job.Stopping:
	case <-ctx.Done():
	}
	return !c.job.stopped(ctx)
}
