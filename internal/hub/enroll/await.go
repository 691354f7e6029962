package enroll

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"time"

	"github.com/pinch/pinch/internal/control/fleet"
	"github.com/pinch/pinch/internal/control/hubclient"
)

const pollEvery = time.Second

// Until asks until the answer is yes, or an error, or ctx ends. What is awaited is named in that last error.
func Until(ctx context.Context, what string, done func() (bool, error)) error {
	for pause := pollEvery / 64; ; pause = min(2*pause, pollEvery) {
		if ok, err := done(); ok || err != nil && ctx.Err() == nil {
			return err
		}
		select {
		case <-ctx.Done():
			return fmt.Errorf("waiting for %s: %w", what, context.Cause(ctx))
		case <-time.After(pause):
		}
	}
}

// KeyOf returns the key that a token let in, or nil.
func KeyOf(ctx context.Context, hub hubclient.Hub, tokenID string) (*hubclient.Key, error) {
	keys, err := hub.Keys(ctx)
	if i := slices.IndexFunc(keys, func(key hubclient.Key) bool { return key.Token == tokenID }); i >= 0 {
		return &keys[i], nil
	}
	return nil, err
}

// Await waits until a host has used a token, and its first states have ended.
// It returns their result, or nil if it has none or their record is no longer kept.
func Await(ctx context.Context, hub hubclient.Hub, host, tokenID string) (result *fleet.Result, _ error) {
	var key *hubclient.Key
	err := Until(ctx, host+" to enrol", func() (_ bool, err error) {
		if key, err = KeyOf(ctx, hub, tokenID); key != nil && key.State != hubclient.Accepted {
			return false, fmt.Errorf("the key of %s is %s", host, key.State)
		}
		return key != nil && (len(key.Apply) == 0 || key.FirstJob != ""), err
	})
	if err != nil || key.FirstJob == "" {
		return nil, err
	}
	err = Until(ctx, "the first states of "+host+", in the job "+key.FirstJob, func() (bool, error) {
		job, err := hub.Job(ctx, key.FirstJob)
		if errors.Is(err, fs.ErrNotExist) {
			return true, nil
		}
		if returned, ok := job.Returns[host]; ok {
			result = &fleet.Result{Host: host, Value: returned.Value.Any, Code: returned.Code}
		}
		return result != nil, err
	})
	return result, err
}

// AwaitConnection waits until a hub holds a tunnel to a host.
func AwaitConnection(ctx context.Context, hub hubclient.Hub, id string) error {
	return Until(ctx, id+" to connect", func() (bool, error) {
		hosts, err := hub.Hosts(ctx)
		return slices.ContainsFunc(hosts, func(host hubclient.Host) bool { return host.ID == id && host.Presence != nil }), err
	})
}
