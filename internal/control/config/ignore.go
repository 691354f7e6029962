package config

import (
	"fmt"
	"slices"

	"github.com/pinch/pinch/internal/lang/pyre"
)

// Ignored is the files that file_ignore_glob and file_ignore_regex take out of file_roots.
type Ignored struct {
	globs   []string
	regexps []*pyre.Regexp
}

// Has reports whether a path within a root fits a pattern, with or without a slash before it.
func (i Ignored) Has(name string) bool {
	fits := func(path string) bool {
		return slices.ContainsFunc(i.globs, func(glob string) bool { return pyre.Fnmatch(glob, path) }) ||
			slices.ContainsFunc(i.regexps, func(re *pyre.Regexp) bool {
				match, err := re.Search(path)
				return match != nil || err != nil
			})
	}
	return fits(name) || fits("/"+name)
}

func (c *Config) ignored() (Ignored, error) {
	settings, err := Settings[struct {
		Globs    []string `arg:"file_ignore_glob"`
		Patterns []string `arg:"file_ignore_regex"`
	}](c)
	if err != nil {
		return Ignored{}, err
	}
	ignored := Ignored{globs: settings.Globs}
	for _, pattern := range settings.Patterns {
		re, err := pyre.Compile(pattern, 0)
		if err != nil {
			return Ignored{}, fmt.Errorf("%s: file_ignore_regex: %w", c.Dir, err)
		}
		ignored.regexps = append(ignored.regexps, re)
	}
	return ignored, nil
}
