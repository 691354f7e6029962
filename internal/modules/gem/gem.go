// Package gem is Salt's gem module: Ruby's packages.
package gem

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/pinch/pinch/internal/engine"
	"github.com/pinch/pinch/internal/host"
	"github.com/pinch/pinch/internal/lang/lazy"
	"github.com/pinch/pinch/internal/lang/value"
	"github.com/pinch/pinch/internal/modules/internal/tool"
)

// Module returns the gem states and functions.
func Module() engine.Module {
	module := engine.Module{
		Name: "gem",
		States: []engine.StateFunction{
			engine.State[Installed]("installed"),
			engine.State[Removed]("removed"),
			engine.State[SourcesAdd]("sources_add"),
			engine.State[SourcesRemove]("sources_remove"),
		},
		Functions: []engine.Function{
			engine.Func("version", version),
			engine.Func("list", list),
			engine.Func("install", install),
			engine.Func("uninstall", uninstall),
			engine.Func("update", update),
			engine.Func("sources_list", sourcesList),
			engine.Func("sources_add", sourcesAdd),
			engine.Func("sources_remove", sourcesRemove),
		},
	}
	// ruby picks one of RVM's or rbenv's Rubies, which gem_bin can name instead.
	for i, state := range module.States {
		module.States[i] = state.Refuses("ruby")
	}
	for i, function := range module.Functions {
		module.Functions[i] = function.Refuses("ruby")
	}
	return module
}

// Ruby picks the gem program to run.
type Ruby struct {
	// The user who runs it.
	User string `arg:"user|runas"`
	// The gem program.
	Program string `arg:"gem_bin"`
}

func (r Ruby) run(ctx context.Context, job *engine.Job, env map[string]string, words tool.Words, operands ...string) (string, error) {
	if err := tool.Operands(operands...); err != nil {
		return "", err
	}
	argv := slices.Concat([]string{cmp.Or(r.Program, "gem")}, words, operands)
	// Under the C locale, Ruby would read a gem's UTF-8 files as ASCII.
	result, err := job.Host.Run(ctx, host.Command{Argv: argv, User: r.User, Dir: "/", Env: env})
	return strings.TrimSpace(result.Stdout), tool.Succeeded("gem", result, err)
}

// version returns the version of RubyGems.
func version(ctx context.Context, job *engine.Job, args Ruby) (string, error) {
	return args.run(ctx, job, nil, tool.Words{"--version"})
}

type listArgs struct {
	// List only the gems whose names start with this.
	Prefix string `arg:"prefix"`
	Ruby
}

var listed = lazy.Regexp(`(?m)^(\S+) \((.+)\)$`)

// list returns each installed gem's versions.
func list(ctx context.Context, job *engine.Job, args listArgs) (*value.Dict, error) {
	out, err := args.run(ctx, job, nil, tool.Words{"list", "--local"})
	gems := value.NewDict()
	for _, line := range listed().FindAllStringSubmatch(out, -1) {
		if strings.HasPrefix(line[1], args.Prefix) {
			gems.Set(line[1], strings.Split(line[2], ", "))
		}
	}
	return gems, err
}

// Options say which version to install, and from where.
type Options struct {
	// The version, or a requirement such as ">= 1.2" or "~> 1.2".
	Version string `arg:"version"`
	// Generate RDoc documentation.
	RDoc bool `arg:"rdoc"`
	// Generate ri documentation.
	RI bool `arg:"ri"`
	// Accept pre-releases.
	PreReleases bool `arg:"pre_releases"`
	// The proxy's URL.
	Proxy string `arg:"proxy"`
	// One more server to look on.
	Source string `arg:"source"`
}

type gemsArgs struct {
	// The gems, as a list or parted by spaces.
	Gems []string `arg:"gems,required"`
	Ruby
}

func (g gemsArgs) names() []string { return strings.Fields(strings.Join(g.Gems, " ")) }

type installArgs struct {
	gemsArgs
	Options
}

// install installs gems, and returns what gem said.
func install(ctx context.Context, job *engine.Job, args installArgs) (string, error) {
	words := tool.Words{"install", "--no-document"}
	var documents tool.Words
	documents.Flag("rdoc", args.RDoc)
	documents.Flag("ri", args.RI)
	words.Option("--document", strings.Join(documents, ","))
	words.Option("--version", args.Version)
	words.Option("--source", args.Source)
	words.Flag("--prerelease", args.PreReleases)
	var env map[string]string
	if args.Proxy != "" {
		env = map[string]string{"http_proxy": args.Proxy, "https_proxy": args.Proxy}
	}
	return args.run(ctx, job, env, words, args.names()...)
}

// uninstall removes every version of some gems, with their programs.
func uninstall(ctx context.Context, job *engine.Job, args gemsArgs) (string, error) {
	return args.run(ctx, job, nil, tool.Words{"uninstall", "--all", "--executables"}, args.names()...)
}

// update installs the newest version of some gems.
func update(ctx context.Context, job *engine.Job, args gemsArgs) (string, error) {
	return args.run(ctx, job, nil, tool.Words{"update"}, args.names()...)
}

// sourcesList lists the servers that gems come from.
func sourcesList(ctx context.Context, job *engine.Job, args Ruby) ([]string, error) {
	out, err := args.run(ctx, job, nil, tool.Words{"sources"})
	return slices.DeleteFunc(tool.Lines(out), func(line string) bool { return strings.HasPrefix(line, "***") }), err
}

// Server names a server of gems.
type Server struct {
	// The server's URL.
	URL string `arg:"name|source_uri,required"`
	Ruby
}

// sourcesAdd adds a server of gems.
func sourcesAdd(ctx context.Context, job *engine.Job, args Server) (string, error) {
	return args.run(ctx, job, nil, tool.Words{"sources", "--add"}, args.URL)
}

// sourcesRemove removes a server of gems.
func sourcesRemove(ctx context.Context, job *engine.Job, args Server) (string, error) {
	return args.run(ctx, job, nil, tool.Words{"sources", "--remove"}, args.URL)
}
