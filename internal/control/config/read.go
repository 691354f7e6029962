package config

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/pinch/pinch/internal/lang/bind"
	"github.com/pinch/pinch/internal/lang/data"
	"github.com/pinch/pinch/internal/lang/lazy"
	"github.com/pinch/pinch/internal/lang/source"
	"github.com/pinch/pinch/internal/lang/value"
	"github.com/pinch/pinch/internal/lang/yaml"
)

// saltfileAliases maps the other names that a Saltfile knows an option by.
var saltfileAliases = map[string]string{
	"max_procs": "ssh_max_procs", "wipe_ssh": "ssh_wipe", "wipe": "ssh_wipe",
	"user": "ssh_user", "priv": "ssh_priv", "sudo": "ssh_sudo", "out": "output",
}

// readSaltfile finds the Saltfile, moves BaseDir to its folder and returns its options.
func (c *Config) readSaltfile(request Request) (*value.Dict, error) {
	options := value.NewDict()
	path := cmp.Or(request.Overrides.Text("saltfile"), os.Getenv("SALT_SALTFILE"))
	if path == "" {
		for _, candidate := range []string{"~/.salt/Saltfile", "Saltfile"} {
			if _, err := os.Stat(c.Path(candidate)); err == nil {
				path = candidate
			}
		}
		if path == "" {
			return options, nil
		}
	}
	c.Saltfile = c.Path(path)
	c.BaseDir = filepath.Dir(c.Saltfile)
	sections, err := c.readMapping(c.Saltfile)
	if err != nil {
		return nil, err
	}
	for _, name := range []string{"salt-ssh", request.Command, "pinch"} {
		section, err := bind.As[*value.Dict](sections.Get(name))
		if err != nil {
			return nil, fmt.Errorf("%s: the section '%s' %w", c.Saltfile, name, err)
		}
		for key, v := range section.All() {
			options.Set(cmp.Or(saltfileAliases[value.Str(key)], value.Str(key)), v)
		}
	}
	return options, nil
}

// readWithIncludes reads master or minion, which need not exist, and then its .d folder and its includes.
func (c *Config) readWithIncludes(name string) error {
	options, err := c.readMapping(filepath.Join(c.Dir, name))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	c.Options.Update(options)
	included := value.NewDict()
	if err := c.include(included, cmp.Or(options.Get("default_include"), any(name+".d/*.conf"))); err != nil {
		return err
	}
	if err := c.include(included, options.Get("include")); err != nil {
		return err
	}
	c.Options.Update(included)
	return nil
}

// include merges files into options. As in Salt, included files merge with each other, but replace the main file's keys.
func (c *Config) include(options *value.Dict, patterns any) error {
	globs, err := bind.As[[]string](patterns)
	if err != nil {
		return fmt.Errorf("%s: the option 'include' %w", c.Dir, err)
	}
	for _, glob := range globs {
		paths, err := filepath.Glob(Resolve(c.Dir, glob))
		if err != nil {
			return fmt.Errorf("%s: include '%s': %w", c.Dir, glob, err)
		}
		for _, path := range paths {
			if slices.Contains(c.Files, path) {
				continue
			}
			more, err := c.readMapping(path)
			if err != nil {
				return err
			}
			if err := c.include(more, more.Get("include")); err != nil {
				return err
			}
			data.Update(options, more, true)
		}
	}
	return nil
}

func (c *Config) readMapping(path string) (*value.Dict, error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	c.Files = append(c.Files, path)
	loaded, err := yaml.LoadFile(path, text)
	if err != nil {
		return nil, Unquoted(err)
	}
	mapping, err := bind.As[*value.Dict](loaded)
	if err != nil {
		return nil, fmt.Errorf("%s %w", path, err)
	}
	return mapping.Clone(), nil
}

// misread finds, in a YAML error, a value that was taken for a tag or an alias because it starts with ! or *.
var misread = lazy.Regexp(`(the tag|unknown anchor) [!']\S*`)

// Unquoted drops from an error what it quotes of a file that may hold passwords.
func Unquoted(err error) error {
	located, ok := errors.AsType[*source.Error](err)
	if !ok {
		return err
	}
	cause := located.Err
	if text := cause.Error(); misread().MatchString(text) {
		cause = errors.New(misread().ReplaceAllString(text, "$1"))
	}
	return &source.Error{Pos: located.Pos, Err: cause, Chain: located.Chain}
}
