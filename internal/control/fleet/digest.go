package fleet

import (
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"slices"

	"github.com/pinch/pinch/internal/control/roster"
	"github.com/pinch/pinch/internal/engine"
	"github.com/pinch/pinch/internal/lang/value"
	"github.com/pinch/pinch/internal/wire"
)

// Digest sums up what the controller would give a host that claims these grains: its options, its pillar, what
// master_tops adds, and the tree. It reaches no host, so the pillar sees an empty mine.
// The sum is quick to compute, so it is as secret as the pillar.
func (s *Selection) Digest(ctx context.Context, host roster.Host, claimed *value.Dict) ([]byte, error) {
	v := s.view
	j := v.newJob(ctx, host, Call{answering: true})
	grains := v.trustedGrains(host, wire.PillarRequest{Grains: wire.Value{Any: claimed}}, nil)
	pillar, err := j.compilePillar(ctx, grains, engine.PillarRequest{}, services{j.Ask})
	if err != nil {
		return nil, err
	}
	tops, err := j.Ask(ctx, "tops", value.Args{})
	if err != nil {
		return nil, fmt.Errorf("master_tops: %w", err)
	}
	sum, options := sha256.New(), v.fleet.hostOptions(host)
	fmt.Fprintln(sum, value.Repr(value.Tuple{options, pillar, tops}))
	envs, err := v.states.Envs(ctx)
	if err != nil {
		return nil, err
	}
	// A root for __env__ serves environments that are not listed.
	envs = append(envs, "base", options.Text("saltenv"))
	for _, env := range slices.Compact(slices.Sorted(slices.Values(envs))) {
		if err := v.describeTree(ctx, sum, env); err != nil {
			return nil, err
		}
	}
	return sum.Sum(nil), nil
}

// describeTree writes only what git keeps of a tree, so that every checkout gives the same.
func (v *view) describeTree(ctx context.Context, to io.Writer, env string) error {
	listing, err := v.states.List(ctx, env, "")
	if err != nil {
		return err
	}
	for _, name := range listing.Files {
		info, err := v.states.Stat(ctx, env, name)
		if err != nil {
			return err
		}
		fmt.Fprintf(to, "%q %q %q %s %t\n", env, name, listing.Symlinks[name], info.SHA256, info.Mode&0o100 != 0)
	}
	return nil
}
