package config

import (
	"fmt"
	"path/filepath"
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
