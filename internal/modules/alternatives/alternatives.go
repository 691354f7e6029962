// Package alternatives is Salt's alternatives module: which program a generic name, such as editor, stands for.
package alternatives

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/pinch/pinch/internal/engine"
	"github.com/pinch/pinch/internal/host"
)

// Module returns the alternatives states and functions.
func Module() engine.Module {
	return engine.Module{
		Name: "alternatives",
		States: []engine.StateFunction{
			engine.State[Install]("install"),
			engine.State[Remove]("remove"),
			engine.State[Set]("set"),
			engine.State[Auto]("auto"),
		},
		Functions: []engine.Function{
			engine.Func("display", display),
			engine.Func("show_current", showCurrent),
			engine.Func("show_link", showLink),
			engine.Func("check_exists", checkExists),
			engine.Func("check_installed", checkInstalled),
			engine.Func("install", install),
			engine.Func("remove", remove),
			engine.Func("set", set),
			engine.Func("auto", auto),
		},
	}
}

// Group names a group of alternatives.
type Group struct {
	// The group, such as editor.
	Name string `arg:"name,required"`
}

// Choice names one alternative.
type Choice struct {
	Group
	// The program or file that the group can stand for.
	Path string `arg:"path,required"`
}

// record is what the system knows of a group. It is zero for a group that does not exist.
type record struct {
	auto    bool
	link    string
	current string
	paths   []string
}

func (g Group) validate() error {
	if g.Name == "" || g.Name[0] == '-' || strings.Trim(g.Name, ".") == "" || strings.ContainsAny(g.Name, "/ \t\n") {
		return fmt.Errorf("%q is not a valid name for a group of alternatives", g.Name)
	}
	return nil
}

// read reads the group's file, whose format Debian's, Red Hat's and SUSE's tools share.
func (g Group) read() (record, error) {
	if err := g.validate(); err != nil {
		return record{}, err
	}
	for _, dir := range []string{"/var/lib/dpkg/alternatives/", "/var/lib/alternatives/", "/etc/alternatives.admindir/", "/var/lib/rpm/alternatives/"} {
		data, err := os.ReadFile(dir + g.Name)
		if errors.Is(err, fs.ErrNotExist) {
			continue
		}
		found := parseRecord(string(data))
		// A link that is missing leaves the group without a current choice.
		found.current, _ = os.Readlink("/etc/alternatives/" + g.Name)
		return found, err
	}
	return record{}, nil
}

// parseRecord reads the mode, the link, a name and link for each follower and a blank line,
// and then for each alternative its path, its priority and a line for each follower.
func parseRecord(text string) record {
	lines := strings.Split(text, "\n")
	blank := slices.Index(lines, "")
	if blank < 2 {
		return record{}
	}
	found := record{auto: lines[0] == "auto", link: lines[1]}
	followers := (blank - 2) / 2
	for i := blank + 1; i < len(lines) && lines[i] != ""; i += 2 + followers {
		found.paths = append(found.paths, lines[i])
	}
	return found
}

func (g Group) run(ctx context.Context, job *engine.Job, words ...string) (string, error) {
	if err := g.validate(); err != nil {
		return "", err
	}
	program := "update-alternatives"
	if job.Host.Which(program) == "" {
		program = "alternatives"
	}
	out, err := job.Host.Output(ctx, append([]string{program}, words...)...)
	return strings.TrimRight(out, "\n"), err
}

func orFalse(text string) any {
	if text == "" {
		return false
	}
	return text
}

// display describes a group in the words of update-alternatives.
func display(ctx context.Context, job *engine.Job, args Group) (string, error) {
	out, err := args.run(ctx, job, "--display", args.Name)
	if exit, ok := errors.AsType[*host.ExitError](err); ok {
		return strings.TrimSpace(exit.Stderr), nil
	}
	return out, err
}

// showCurrent returns the path that a group stands for, or False.
func showCurrent(_ context.Context, _ *engine.Job, args Group) (any, error) {
	found, err := args.read()
	return orFalse(found.current), err
}

// showLink returns a group's generic path, such as /usr/bin/editor, or False.
func showLink(_ context.Context, _ *engine.Job, args Group) (any, error) {
	found, err := args.read()
	return orFalse(found.link), err
}

// checkExists reports whether a path is one of a group's alternatives.
func checkExists(_ context.Context, _ *engine.Job, args Choice) (bool, error) {
	found, err := args.read()
	return slices.Contains(found.paths, args.Path), err
}

// checkInstalled reports whether a group stands for a path.
func checkInstalled(_ context.Context, _ *engine.Job, args Choice) (bool, error) {
	found, err := args.read()
	return found.current == args.Path, err
}

// install registers an alternative.
func install(ctx context.Context, job *engine.Job, args Install) (string, error) {
	return args.run(ctx, job, "--install", args.Link, args.Name, args.Path, strconv.Itoa(args.Priority))
}

// remove takes an alternative out of its group.
func remove(ctx context.Context, job *engine.Job, args Choice) (string, error) {
	return args.run(ctx, job, "--remove", args.Name, args.Path)
}

// set makes a group stand for a path, whatever the priorities.
func set(ctx context.Context, job *engine.Job, args Choice) (string, error) {
	return args.run(ctx, job, "--set", args.Name, args.Path)
}

// auto makes a group stand for its alternative of the highest priority.
func auto(ctx context.Context, job *engine.Job, args Group) (string, error) {
	return args.run(ctx, job, "--auto", args.Name)
}
