// Package gitfs turns gitfs_remotes and git pillar into plain folders, through the user's git.
package gitfs

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/pinch/pinch/internal/control/config"
	"github.com/pinch/pinch/internal/lang/bind"
	"github.com/pinch/pinch/internal/lang/value"
)

const (
	anyEnv        = "__env__"
	fetchesAtOnce = 8
)

// Apply brings the configuration's git remotes up to date, and returns a configuration in which they are folders:
// gitfs_remotes join the file roots, and the remotes of each git ext_pillar are replaced by `checkouts`.
// A remote that cannot be reached is served from the cache, with a warning.
func Apply(ctx context.Context, c *config.Config, log *slog.Logger) (*config.Config, error) {
	if !value.Truth(c.Options.Get("gitfs_remotes")) && !value.Truth(c.Options.Get("ext_pillar")) {
		return c, nil
	}
	applied := *c
	applied.Options = value.DeepCopy(c.Options)
	backends, states, err := stateRemotes(c)
	if err != nil {
		return nil, err
	}
	pillars, err := pillarRemotes(&applied)
	if err != nil {
		return nil, err
	}
	all := slices.Clone(states)
	for _, group := range pillars {
		all = append(all, group.remotes...)
	}
	if err := update(ctx, c, log, all); err != nil {
		return nil, err
	}
	roots, err := stateRoots(ctx, log, c.FileRoots, states)
	if err != nil {
		return nil, err
	}
	if len(states) > 0 {
		applied.FileRoots = inBackendOrder(backends, c.FileRoots, roots)
	}
	applied.Private = slices.Concat(c.Private, pillarWithinStates(states, all[len(states):]))
	for _, group := range pillars {
		if err := group.checkOut(ctx); err != nil {
			return nil, err
		}
	}
	return &applied, nil
}

// stateRemotes returns the file server's backends, and the gitfs_remotes if git is one of them.
func stateRemotes(c *config.Config) (backends []string, remotes []*remote, err error) {
	if backends, err = bind.As[[]string](c.Options.Get("fileserver_backend")); err != nil {
		return nil, nil, fmt.Errorf("the option fileserver_backend %w", err)
	}
	if backends == nil {
		backends = []string{"roots", "gitfs"}
	}
	if slices.Contains(backends, "gitfs") || slices.Contains(backends, "git") {
		remotes, err = parseRemotes(c.Options, "gitfs", c.Options.Get("gitfs_remotes"))
	}
	return backends, remotes, err
}

func inBackendOrder(backends []string, local, git config.Roots) config.Roots {
	var roots config.Roots
	for _, backend := range backends {
		roots = append(roots, map[string]config.Roots{"roots": local, "gitfs": git, "git": git}[backend]...)
	}
	return roots
}

// update gives each remote its repository, and fetches each repository once.
func update(ctx context.Context, c *config.Config, log *slog.Logger, remotes []*remote) error {
	byURL := map[string]*repository{}
	faults := make([]error, len(remotes))
	slots := make(chan struct{}, fetchesAtOnce)
	var fetches sync.WaitGroup
	for i, r := range remotes {
		if byURL[r.url] == nil {
			repo := newRepository(c, r)
			byURL[r.url] = repo
			fetches.Go(func() {
				slots <- struct{}{}
				defer func() { <-slots }()
				faults[i] = r.wrap(repo.update(ctx, log))
			})
		}
		r.repo = byURL[r.url]
	}
	fetches.Wait()
	return errors.Join(faults...)
}

// pillarWithinStates returns the folders of git pillar that lie inside a checkout of states from the same repository.
func pillarWithinStates(states, pillars []*remote) []string {
	var private []string
	for _, state := range states {
		for _, pillar := range pillars {
			for dir, from := range state.checkouts {
				below, inside := strings.CutPrefix(pillar.Root, strings.TrimPrefix(from.Root+"/", "/"))
				if inside && below != "" && pillar.repo == state.repo {
					private = append(private, filepath.Join(dir, from.Mountpoint, below))
				}
			}
		}
	}
	return private
}
