// Package npm is Salt's npm module: Node's packages.
package npm

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"strings"

	"github.com/pinch/pinch/internal/engine"
	"github.com/pinch/pinch/internal/host"
	"github.com/pinch/pinch/internal/lang/value"
	"github.com/pinch/pinch/internal/modules/cmd"
	"github.com/pinch/pinch/internal/modules/internal/tool"
)

// Module returns the npm states and functions.
func Module() engine.Module {
	return engine.Module{
		Name: "npm",
		States: []engine.StateFunction{
			engine.State[Installed]("installed"),
			engine.State[Removed]("removed"),
			engine.State[Bootstrap]("bootstrap").Ignores("silent"),
		},
		Functions: tool.OfferedWith([]string{"npm"},
			engine.Func("list", list),
			engine.Func("install", install).Ignores("silent"),
			engine.Func("uninstall", uninstall),
		),
	}
}

// Project says where packages go, and how npm runs.
type Project struct {
	// The project's folder. Without one, packages are global.
	Dir string `arg:"dir"`
	// The user who runs npm.
	User string `arg:"user|runas"`
	// The registry's URL.
	Registry string `arg:"registry"`
	// More environment variables.
	Env cmd.Variables `arg:"env"`
}

// run returns npm's JSON, which it also prints when it fails.
func (p Project) run(ctx context.Context, job *engine.Job, words tool.Words, packages ...string) (*value.Dict, error) {
	if err := tool.Operands(packages...); err != nil {
		return nil, err
	}
	env := map[string]string{"npm_config_update_notifier": "false", "npm_config_audit": "false"}
	if p.Registry != "" {
		env["npm_config_registry"] = p.Registry
	}
	maps.Copy(env, p.Env)
	words.Flag("--global", p.Dir == "")
	argv := append(append([]string{"npm", "--json"}, words...), packages...)
	result, err := job.Host.Run(ctx, host.Command{Argv: argv, User: p.User, Dir: cmp.Or(p.Dir, "/"), Env: env})
	// Packages' scripts, and a dry run, print lines of their own first.
	parsed, _ := value.ParseJSON([]byte(result.Stdout[strings.LastIndex(result.Stdout, "\n{")+1:]))
	report, _ := parsed.(*value.Dict)
	if err = tool.Succeeded("npm", result, err); err == nil && report == nil {
		err = fmt.Errorf("npm printed no JSON, but %q", result.Stdout)
	}
	return report, err
}

type listArgs struct {
	// List only this package, perhaps with a range of versions.
	Package string `arg:"pkg"`
	Project
	// How many levels of dependencies to list.
	Depth string `arg:"depth"`
}

// list returns the installed packages, each with its version.
func list(ctx context.Context, job *engine.Job, args listArgs) (*value.Dict, error) {
	words := tool.Words{"ls"}
	words.Option("--depth", args.Depth)
	var packages tool.Words
	packages.Flag(args.Package, args.Package != "")
	report, err := args.run(ctx, job, words, packages...)
	// npm also fails when nothing matches, when a dependency is missing, and before the first global package.
	if code := report.Dict("error").Text("code"); report != nil && (code == "" || code == "ELSPROBLEMS" || code == "ENOENT") {
		err = nil
	}
	return report.Dict("dependencies").Clone(), err
}

type installArgs struct {
	// The package. Without any, those of the project's package.json are installed.
	Package string `arg:"pkg"`
	// Several packages.
	Packages []string `arg:"pkgs"`
	Project
	// Only say what would be done.
	DryRun bool `arg:"dry_run"`
}

// install installs packages, and returns npm's report.
func install(ctx context.Context, job *engine.Job, args installArgs) (*value.Dict, error) {
	words := tool.Words{"install"}
	words.Flag("--dry-run", args.DryRun)
	if args.Package != "" {
		args.Packages = []string{args.Package}
	}
	if len(args.Packages) == 0 && args.Dir == "" {
		return nil, errors.New("name a package, or a project's folder")
	}
	return args.run(ctx, job, words, args.Packages...)
}

// Removed makes sure that a package is not installed.
type Removed struct {
	// The package.
	Name string `arg:"name|pkg,required"`
	Project
}

// uninstall removes a package.
func uninstall(ctx context.Context, job *engine.Job, args Removed) (bool, error) {
	_, err := args.run(ctx, job, tool.Words{"uninstall"}, args.Name)
	return true, err
}
