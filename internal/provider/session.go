package provider

import (
	"bytes"
	"context"
	"crypto/pbkdf2"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"

	"github.com/pinch/pinch"
	"github.com/pinch/pinch/internal/control/fleet"
	"github.com/pinch/pinch/internal/control/roster"
	"github.com/pinch/pinch/internal/lang/value"
)

// digestRounds slows down someone who holds the state, and tries to guess a secret of the pillar from its digest.
const digestRounds = 100_000

// session is the Salt folder, opened for one order. Its calls share a login.
type session struct {
	order
	options pinch.Options
	client  *pinch.Client
	target  *pinch.Selection
}

// open reaches no host.
func (p *salt) open(ctx context.Context, o order, r *report) (*session, error) {
	hosts := map[string]map[string]any{}
	for _, host := range o.entries() {
		hosts[host.id] = host.fields
	}
	options := pinch.Options{Dir: setting[string](p, "dir"), Config: p.masterOptions(), Roster: hosts, Log: r.logger(ctx)}
	client, err := pinch.Open(ctx, options)
	if err != nil {
		return nil, err
	}
	s := &session{order: o, options: options, client: client}
	s.fleet().KeepConnections()
	if s.target, err = client.Select(ctx, pinch.Target{Expr: s.pattern().Expr, Kind: s.pattern().Kind}); err != nil {
		client.Close()
		return nil, err
	}
	return s, nil
}

func (s *session) close() { s.client.Close() }

func (s *session) fleet() *fleet.Fleet { return fleet.Sealed[*fleet.Fleet](*s.client).Open() }

// pattern matches the host alone, whatever its ID holds.
func (s *session) pattern() roster.Target {
	return roster.Target{Expr: regexp.QuoteMeta(s.host.id) + `\Z`, Kind: "pcre"}
}

// checksHostKeys reports false if the folder's configuration lets any machine pass for the host.
func (s *session) checksHostKeys() bool {
	return !value.Truth(s.fleet().Config.Options.Get("no_host_keys")) || s.host.fields["host_key"] != nil
}

// digest sums up all that decides what a run does, for a host that reports these grains. It reaches no host.
func (s *session) digest(ctx context.Context, reported json.RawMessage) (string, error) {
	parsed, _ := value.ParseJSON(reported) // without them, the digest differs and the next run gets them
	grains, _ := parsed.(*value.Dict)
	picked, err := s.fleet().Select(ctx, s.pattern())
	if err != nil {
		return "", err
	}
	given, err := picked.Digest(ctx, picked.Hosts[0], grains)
	if err != nil {
		return "", err
	}
	text, err := json.Marshal([]any{given, s.inputs()})
	if err != nil {
		return "", err
	}
	sum, err := pbkdf2.Key(sha256.New, string(text), []byte("salt_apply digest for "+s.host.id), digestRounds, 16)
	return hex.EncodeToString(sum), err
}

func (s *session) run(ctx context.Context, call pinch.Call) (pinch.Result, error) {
	if s.host.enrolment != nil {
		return s.runOnHub(ctx, call)
	}
	return runOn(ctx, s.target, call)
}

func runOn(ctx context.Context, target *pinch.Selection, call pinch.Call) (pinch.Result, error) {
	results, err := target.Run(ctx, call)
	if err != nil {
		return pinch.Result{}, err
	}
	return slices.Collect(results)[0], nil
}

// ask returns a function's result as JSON.
func (s *session) ask(ctx context.Context, function string, args ...any) (answer json.RawMessage, err error) {
	result, err := s.run(ctx, pinch.Call{Function: function, Args: args})
	if err == nil {
		err = result.Err()
	}
	if err == nil {
		err = result.Decode(&answer)
	}
	return bytes.ToValidUTF8(answer, []byte("\uFFFD")), err
}

// export returns the chosen grains, as the states have left them.
func (s *session) export(ctx context.Context) (map[string]any, error) {
	grains := map[string]any{}
	if len(s.exports) == 0 {
		return grains, nil
	}
	answer, err := s.ask(ctx, "grains.item", append(value.ListOf(s.exports).Items, pinch.Named{Name: "default"})...)
	if err != nil {
		return nil, err
	}
	decoder := json.NewDecoder(bytes.NewReader(answer))
	decoder.UseNumber()
	if err := decoder.Decode(&grains); err != nil {
		return nil, err
	}
	for _, name := range s.exports {
		if grains[name] == nil {
			return nil, fmt.Errorf("the states succeeded, but the host has no grain '%s' to export", name)
		}
	}
	return grains, nil
}
