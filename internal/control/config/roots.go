package config

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pinch/pinch/internal/lang/bind"
	"github.com/pinch/pinch/internal/lang/value"
)

// Roots are the environments of file_roots or pillar_roots, in order.
type Roots []Root

// Root is one folder of an environment. The first root that has a path wins.
type Root struct {
	Env string // "__env__" stands for any that has no root of its own
	Dir string // absolute
}

// Dirs returns every root's folder.
func (r Roots) Dirs() []string {
	dirs := make([]string, len(r))
	for i, root := range r {
		dirs[i] = root.Dir
	}
	return dirs
}

// MissingRoots describes each of file_roots and pillar_roots that was set, and yet names no folder that exists.
// States would run without their pillar, and say nothing.
func (c *Config) MissingRoots() (faults []string) {
	check := func(option string, roots Roots) {
		set := c.Options.Get(option) != nil || c.Options.Get(strings.TrimSuffix(option, "s")) != nil
		exists := func(root Root) bool {
			_, err := os.Stat(root.Dir)
			return err == nil || strings.Contains(root.Dir, "__env__")
		}
		if set && len(roots) > 0 && !slices.ContainsFunc(roots, exists) {
			faults = append(faults, fmt.Sprintf("no folder of %s exists: %s", option, strings.Join(roots.Dirs(), ", ")))
		}
	}
	check("file_roots", c.FileRoots)
	check("pillar_roots", c.PillarRoots)
	return faults
}

func (c *Config) roots(option, fallback string) (Roots, error) {
	// salt-call's --file-root and --pillar-root.
	if dir := c.Options.Text(strings.TrimSuffix(option, "s")); dir != "" {
		return Roots{{Env: "base", Dir: c.Path(dir)}}, nil
	}
	if c.Options.Get(option) == nil {
		return Roots{{Env: "base", Dir: c.Path(fallback)}}, nil
	}
	envs := c.Options.Dict(option)
	if envs == nil {
		return nil, fmt.Errorf("%s: %s must map each environment to its folders, as in `%[2]s: {base: [%s]}`", c.Dir, option, fallback[1:])
	}
	var roots Roots
	for env, listed := range envs.All() {
		dirs, err := bind.As[[]string](listed)
		if err != nil {
			return nil, fmt.Errorf("%s: %s of '%v' %w", c.Dir, option, env, err)
		}
		for _, dir := range dirs {
			matches := []string{c.Path(dir)}
			if strings.ContainsAny(dir, "*?[") {
				if matches, err = filepath.Glob(matches[0]); err != nil {
					return nil, fmt.Errorf("%s: %s: '%s': %w", c.Dir, option, dir, err)
				}
			}
			for _, match := range matches {
				roots = append(roots, Root{Env: value.Str(env), Dir: match})
			}
		}
	}
	return roots, nil
}
