package fleet

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/pinch/pinch/internal/lang/bind"
	"github.com/pinch/pinch/internal/lang/value"
	"github.com/pinch/pinch/internal/modules/publish"
)

// These bound the calls on peers that one job can make the controller run and remember, and the bytes of their arguments.
const (
	maxPublished     = 20_000
	maxPublishedSize = 64 << 20
)

func (j *job) publish(request publish.Request) (*value.Dict, error) {
	answers := value.NewDict()
	if j.call.answering {
		return answers, nil
	}
	refusal := fmt.Errorf("the option `peer` does not allow %s to call %s", j.host.ID, request.Function)
	scopes := j.scopesOf(request.Function)
	if len(scopes) == 0 {
		return nil, refusal
	}
	args := request.Args()
	if slices.ContainsFunc(args.Named.Names(), func(name string) bool { return strings.HasPrefix(name, "__pub_") }) {
		// A custom module takes these for the master's word on who is calling.
		return nil, errors.New("the name of a published argument cannot start with __pub_")
	}
	hosts, err := j.peers(request.Kind, request.Target)
	if err != nil {
		return nil, err
	}
	for _, host := range hosts {
		if !slices.ContainsFunc(scopes, func(scope any) bool {
			within, _ := j.matches(j.run, host, "compound", scope, j.preview()) // what cannot be shown is not allowed
			return within
		}) {
			return nil, fmt.Errorf("%w on every host that '%v' matches", refusal, request.Target)
		}
	}
	if j.publications.Add(int64(len(hosts))) > maxPublished {
		return nil, fmt.Errorf("a host may make at most %d calls on its peers in a run", maxPublished)
	}
	asked := value.Repr(value.Tuple{request.Function, value.Tuple(args.Positional), args.Named})
	if j.publishedSize.Add(int64(len(asked))) > maxPublishedSize {
		return nil, fmt.Errorf("a host may publish at most %d MiB of arguments in a run", maxPublishedSize>>20)
	}
	sum := sha256.Sum256([]byte(asked))

	call := Call{Function: request.Function, Args: args, answering: true, preview: j.preview()}
	waits := make([]func() Result, len(hosts))
	for i, host := range hosts {
		key := string(sum[:]) + host.ID
		waits[i] = once(j.fleet, &j.published, key, func() Result { return j.runHost(j.run, host, call) })
	}
	for i, wait := range waits {
		result := wait()
		if result.Err != nil {
			j.leaveOut(hosts[i], result.Err)
			continue
		}
		j.secrets.add(result.secrets.all())
		answers.Set(result.Host, value.NewDict("ret", value.DeepCopy(result.Value), "retcode", result.Code))
	}
	return answers, nil
}

// scopesOf returns the compound targets on which `peer` lets this host call a function.
// A rule is a pattern of functions, or a mapping from a target to such patterns.
func (j *job) scopesOf(function string) (scopes []any) {
	for _, rule := range j.rules("peer") {
		scoped, ok := rule.(*value.Dict)
		if !ok {
			scoped = value.NewDict("*", rule)
		}
		for scope, listed := range scoped.All() {
			// A rule that also limits the arguments is no list of patterns, and allows nothing.
			patterns, err := bind.As[[]string](listed)
			if err == nil && slices.ContainsFunc(patterns, func(pattern string) bool { return j.fullMatch(pattern, function) }) {
				scopes = append(scopes, scope)
			}
		}
	}
	return scopes
}
