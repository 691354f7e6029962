package roster

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pinch/pinch/internal/control/config"
	"github.com/pinch/pinch/internal/lang/bind"
	"github.com/pinch/pinch/internal/lang/render"
	"github.com/pinch/pinch/internal/lang/source"
	"github.com/pinch/pinch/internal/modules/custom"
)

// Source is what a roster is read with.
type Source struct {
	Config   *config.Config
	Renderer *render.Renderer
	Python   *custom.Loader // runs roster modules
	Log      *slog.Logger
	// Target matters to the rosters that make their hosts from it, such as scan.
	Target Target
}

// Inventory is every host of a roster.
type Inventory struct {
	Hosts []Host
	// Files are the files and folders that it was read from.
	Files []string
	// Reserved are more keys of grains that no host may claim.
	Reserved []any

	// groups are the roster's own nodegroups, with their hosts' IDs.
	groups map[string][]string
	// faulty are the hosts that cannot be used, which is an error only for a target that may mean them.
	faulty []Host
}

// A reader returns a roster's entries as they are written, before any default.
type reader func(context.Context, Source) (*Inventory, error)

var readers = map[string]reader{
	"ansible":       readAnsible,
	"cache":         readCache,
	"cloud":         readCloud,
	"clustershell":  readNodeSet,
	"dir":           readDir,
	"flat":          readFlat,
	"range":         readRange,
	"scan":          readScan,
	"sshconfig":     readSSHConfig,
	"sshknownhosts": readKnownHosts,
	"terraform":     readTerraform,
}

// Load reads the configured roster. An error matches fs.ErrNotExist if there is none.
func Load(ctx context.Context, from Source) (*Inventory, error) {
	settings, err := config.Settings[struct {
		Kinds []string `arg:"roster,csv"`
	}](from.Config)
	if err != nil {
		return nil, err
	}
	if len(settings.Kinds) == 0 {
		settings.Kinds = []string{"flat"}
	}
	all := &Inventory{groups: map[string][]string{}}
	for _, kind := range settings.Kinds {
		read, err := readerOf(from.Config, kind)
		if err != nil {
			return nil, err
		}
		inventory, err := read(ctx, from)
		if err != nil {
			return nil, err
		}
		all.add(inventory)
	}
	return all, all.complete(from.Config)
}

func readerOf(c *config.Config, kind string) (reader, error) {
	if read, ok := readers[kind]; ok {
		return read, nil
	}
	if kind == "hub" {
		return nil, errors.New("the roster hub stands alone, and only for commands that a hub can run: name another kind with --roster")
	}
	programs, err := findPrograms(c)
	if err != nil {
		return nil, err
	}
	if path, ok := programs[kind]; ok {
		if module, ok := asPythonModule(path); ok {
			return module.read, nil
		}
		return program(path).read, nil
	}
	kinds := slices.Concat(slices.Sorted(maps.Keys(readers)), slices.Sorted(maps.Keys(programs)))
	return nil, fmt.Errorf("unknown kind of roster '%s'%s", kind,
		cmp.Or(source.DidYouMean(kind, kinds), "; it is not built in, nor a program in _roster or roster_dirs"))
}

// add lays another roster over this one.
func (i *Inventory) add(other *Inventory) {
	if len(i.Hosts) > 0 {
		replaced := setOf(idsOf(other.Hosts))
		i.Hosts = slices.DeleteFunc(i.Hosts, func(host Host) bool { return replaced[host.ID] })
	}
	i.Hosts, i.Files = append(i.Hosts, other.Hosts...), append(i.Files, other.Files...)
	maps.Copy(i.groups, other.groups)
}

// complete lays each entry over the defaults, and sets the faulty ones aside.
func (i *Inventory) complete(c *config.Config) error {
	defaults, err := defaultsOf(c)
	if err != nil {
		return err
	}
	usable := i.Hosts[:0]
	for _, host := range i.Hosts {
		if host, err = defaults.complete(host); err != nil && host.fault == nil && !host.apart {
			return err
		}
		if host.fault = cmp.Or(host.fault, err); host.fault != nil {
			i.faulty = append(i.faulty, host)
		} else {
			usable = append(usable, host)
		}
	}
	i.Hosts = usable
	return nil
}

// path returns the path that an option names, else the usual one.
func (s Source) path(option, usual string) string {
	return s.Config.Path(cmp.Or(s.Config.Options.Text(option), usual))
}

// rosterFile is where the flat and ansible rosters are.
func (s Source) rosterFile() string {
	return s.path("roster_file", filepath.Join(s.Config.Dir, "roster"))
}

// readOpenSSH returns the text of the file that an option names.
func readOpenSSH(path, option string) (string, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return "", unreadable(err, option)
	}
	text := source.Text(data)
	if before, _, found := strings.Cut(text, "\r"); found {
		pos := source.Pos{File: path, Line: 1 + strings.Count(before, "\n")}
		return "", source.Errorf(pos, "a line ends in CR alone, which OpenSSH does not read as its end: save the file with LF")
	}
	return text, nil
}

func unreadable(err error, option string) error {
	return fmt.Errorf("no roster: %w; name one with %s", err, option)
}

// expression returns the target of a roster that makes its hosts from it.
func (s Source) expression(example string, kinds ...string) (string, error) {
	if s.Target.Expr == "*" || s.Target.Expr == "" || !slices.Contains(kinds, cmp.Or(s.Target.Kind, "glob")) {
		return "", fmt.Errorf("this roster makes its hosts from the target, which must be %s", example)
	}
	return s.Target.Expr, nil
}

// named returns an inventory of the hosts that a target stood for.
func named(ids []string) *Inventory {
	inventory := &Inventory{}
	for _, id := range ids {
		inventory.Hosts = append(inventory.Hosts, Host{ID: id, picked: true})
	}
	return inventory
}

// commaList reads a list, or text with commas.
func commaList(v any) ([]string, error) {
	if text, ok := v.(string); ok {
		return bind.SplitCommas(text), nil
	}
	return bind.As[[]string](v)
}
