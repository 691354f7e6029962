package gitfs

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"slices"

	"github.com/pinch/pinch/internal/control/config"
	"github.com/pinch/pinch/internal/lang/pyre"
)

// stateRoots checks out each remote for each environment that it serves.
func stateRoots(ctx context.Context, log *slog.Logger, local config.Roots, remotes []*remote) (config.Roots, error) {
	envs := []string{"base"}
	for _, root := range local {
		envs = append(envs, root.Env)
	}
	for _, r := range remotes {
		envs = append(envs, r.envs()...)
	}
	var roots config.Roots
	for i, env := range envs {
		if slices.Index(envs, env) < i {
			continue
		}
		for _, r := range remotes {
			dir, err := r.stateRoot(ctx, log, env)
			if err != nil {
				return nil, err
			} else if dir != "" {
				roots = append(roots, config.Root{Env: env, Dir: dir})
			}
		}
	}
	return roots, nil
}

// envs returns the environments that a remote's refs and settings name.
func (r *remote) envs() []string {
	envs := r.perEnv.Names()
	mapped := []string{r.baseRef(), anyEnv}
	for _, env := range envs {
		mapped = append(mapped, r.perEnv.Dict(env).Text("ref"))
	}
	for _, ref := range r.repo.names(r.RefTypes) {
		if !r.NoMapping && !slices.Contains(mapped, ref) {
			envs = append(envs, ref)
		}
	}
	envs = slices.DeleteFunc(envs, func(env string) bool { return !r.exposes(env) })
	if r.AllEnvs != "" || r.Fallback != "" {
		envs = append(envs, anyEnv)
	}
	return envs
}

// stateRoot returns a remote's folder for an environment, or "" if it has none.
func (r *remote) stateRoot(ctx context.Context, log *slog.Logger, env string) (string, error) {
	if !r.exposes(env) {
		return "", nil
	}
	own := r.perEnv.Dict(env)
	place := placement{cmp.Or(own.Text("root"), r.Root), cmp.Or(own.Text("mountpoint"), r.Mountpoint)}
	if err := place.clean(); err != nil {
		return "", r.wrap(err)
	}
	named := cmp.Or(r.AllEnvs, own.Text("ref"))
	if env == "base" {
		named = cmp.Or(named, r.baseRef())
	}
	if named == "" && r.NoMapping {
		return "", nil
	}
	dir, err := r.checkOut(ctx, place, cmp.Or(named, env), r.Fallback)
	if dir == "" && err == nil && named != "" {
		log.WarnContext(ctx, r.wrap(fmt.Errorf("there is no ref '%s' for the environment '%s'", named, env)).Error())
	}
	return dir, err
}

func (r *remote) exposes(env string) bool {
	return !matchesAny(r.Blacklist, env) && (len(r.Whitelist) == 0 || matchesAny(r.Whitelist, env))
}

// matchesAny reads each pattern as a glob, and then as a regular expression for the whole name.
func matchesAny(patterns []string, env string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		if pyre.Fnmatch(pattern, env) {
			return true
		}
		compiled, err := pyre.Compile(`\A(?:`+pattern+`)\Z`, 0)
		if err != nil {
			return false
		}
		found, _ := compiled.Search(env) // one that takes too long does not match
		return found != nil
	})
}
