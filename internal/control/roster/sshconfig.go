package roster

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pinch/pinch/internal/control/config"
	"github.com/pinch/pinch/internal/lang/lazy"
	"github.com/pinch/pinch/internal/lang/pyre"
	"github.com/pinch/pinch/internal/lang/shell"
	"github.com/pinch/pinch/internal/lang/source"
	"github.com/pinch/pinch/internal/lang/value"
)

// maxIncludeDepth is OpenSSH's own limit.
const maxIncludeDepth = 16

var (
	sshDirective = lazy.Regexp(`(?i)^\s*(host|match|include)(?:\s*=|\s|$)(.*)`)
	sshComment   = lazy.Regexp(`(?:^|\s)#.*`)
)

// readSSHConfig only lists the names. The transport asks ssh what the configuration says of each.
func readSSHConfig(_ context.Context, from Source) (*Inventory, error) {
	path := from.path("ssh_config_file", "~/.ssh/config")
	text, err := readOpenSSH(path, "ssh_config_file")
	if err != nil {
		return nil, err
	}
	c := sshConfig{dir: from.Config.Path("~/.ssh"), listed: map[string]bool{}}
	c.Files = []string{path}
	return &c.Inventory, c.parse(path, text, nil)
}

type sshConfig struct {
	Inventory
	dir    string // where a relative Include starts
	listed map[string]bool
}

// parse reads one file. outer holds the patterns of the Host block around each Include that led to it.
func (c *sshConfig) parse(path, text string, outer [][]string) error {
	block := []string{"*"}
	for i, line := range strings.Split(text, "\n") {
		parts, pos := sshDirective().FindStringSubmatch(line), source.Pos{File: path, Line: i + 1}
		if parts == nil {
			continue
		}
		keyword := strings.ToLower(parts[1])
		if keyword == "match" {
			block = []string{"*"}
			continue
		}
		words, err := shell.Split(sshComment().ReplaceAllString(parts[2], ""))
		switch {
		case err != nil:
			return source.Errorf(pos, "%w", err)
		case len(words) == 0:
			return source.Errorf(pos, "nothing follows '%s'", parts[1])
		case keyword == "host":
			block = words
			c.list(pos, words, slices.Concat(outer, [][]string{block}))
		default:
			if err := c.include(pos, words, slices.Concat(outer, [][]string{block})); err != nil {
				return err
			}
		}
	}
	return nil
}

func (c *sshConfig) list(pos source.Pos, names []string, blocks [][]string) {
	for _, name := range names {
		ruledOut := func(patterns []string) bool { return !blockApplies(patterns, name) }
		if isPlainName(name) && !c.listed[name] && !slices.ContainsFunc(blocks, ruledOut) {
			c.listed[name] = true
			c.Hosts = append(c.Hosts, Host{ID: name, Pos: pos, Fallback: value.NewDict()})
		}
	}
}

func blockApplies(patterns []string, name string) (applies bool) {
	for _, pattern := range patterns {
		pattern, negated := strings.CutPrefix(pattern, "!")
		if pyre.Fnmatch(strings.ReplaceAll(pattern, "[", "[[]"), name) {
			if negated {
				return false
			}
			applies = true
		}
	}
	return applies
}

func (c *sshConfig) include(pos source.Pos, globs []string, outer [][]string) error {
	if len(outer) > maxIncludeDepth {
		return source.Errorf(pos, "Include is nested more than %d deep: does a file include itself?", maxIncludeDepth)
	}
	for _, glob := range globs {
		paths, err := filepath.Glob(config.Resolve(c.dir, os.ExpandEnv(glob)))
		if err != nil {
			return source.Errorf(pos, "Include %s: %w", glob, err)
		}
		for _, path := range paths {
			hidden := strings.HasPrefix(filepath.Base(path), ".") && !strings.HasPrefix(filepath.Base(glob), ".")
			if info, err := os.Stat(path); hidden || err != nil || !info.Mode().IsRegular() {
				continue // as ssh does
			}
			data, err := os.ReadFile(path)
			if err != nil {
				return source.Errorf(pos, "%w", err)
			}
			c.Files = append(c.Files, path)
			if err := c.parse(path, source.Text(data), outer); err != nil {
				return err
			}
		}
	}
	return nil
}
