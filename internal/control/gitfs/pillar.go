package gitfs

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/pinch/pinch/internal/control/config"
	"github.com/pinch/pinch/internal/lang/value"
)

const pillarRole = "git_pillar"

// pillarGroup is one `git` entry of ext_pillar.
type pillarGroup struct {
	entry   *value.Dict
	remotes []*remote
}

func pillarRemotes(c *config.Config) ([]pillarGroup, error) {
	settings, err := config.Settings[struct {
		Entries  []*value.Dict `arg:"ext_pillar"`
		Excluded []string      `arg:"exclude_ext_pillar"`
	}](c)
	if err != nil || slices.Contains(settings.Excluded, "git") {
		return nil, err
	}
	var groups []pillarGroup
	for _, entry := range settings.Entries {
		if listed, ok := entry.Lookup("git"); ok {
			remotes, err := parseRemotes(c.Options, pillarRole, listed)
			if err != nil {
				return nil, err
			}
			groups = append(groups, pillarGroup{entry, remotes})
		}
	}
	return groups, nil
}

// checkOut replaces the entry's remotes with their checkouts, in the form that package pillar reads.
func (g pillarGroup) checkOut(ctx context.Context) error {
	checkouts := value.NewList()
	for i, r := range g.remotes {
		for env, ref := range r.pillarRefs().All() {
			dir, err := r.checkOut(ctx, r.placement, value.Str(ref), r.Fallback)
			if err != nil {
				return err
			} else if dir != "" {
				checkouts.Append(value.NewDict("remote", i, "env", env, "dir", dir, "mounted", r.Mountpoint != "", "dynamic", r.Branch == anyEnv))
			} else if r.Branch != anyEnv {
				return r.wrap(fmt.Errorf("there is no branch or tag '%s'", ref))
			}
		}
	}
	g.entry.Set("git", value.NewDict("checkouts", checkouts))
	return nil
}

// pillarRefs returns the ref of each environment that a remote serves. The branch __env__ serves them all.
func (r *remote) pillarRefs() *value.Dict {
	envOf := func(ref string) string {
		if ref == r.baseRef() {
			return "base"
		}
		return ref
	}
	if branch := cmp.Or(r.Branch, r.baseRef()); branch != anyEnv {
		return value.NewDict(cmp.Or(r.Env, envOf(branch)), branch)
	}
	refs := value.NewDict()
	if r.AllEnvs == "" {
		for _, ref := range r.repo.names(r.RefTypes) {
			refs.Set(envOf(ref), ref)
		}
		refs.Set("base", r.baseRef())
	}
	refs.Set(anyEnv, r.AllEnvs)
	return refs
}
