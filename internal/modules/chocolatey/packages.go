package chocolatey

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/pinch/pinch/internal/engine"
	"github.com/pinch/pinch/internal/modules/internal/tool"
)

type named struct {
	// Name is the package.
	Name string `arg:"name,required"`
}

// single refuses what choco would take for an option, or for more than one package.
func (n named) single() error {
	if n.Name == "" || strings.EqualFold(n.Name, "all") || strings.ContainsAny(n.Name, "; ") {
		return fmt.Errorf("'%s' is not the name of one package", n.Name)
	}
	return tool.Operands(n.Name)
}

type versioned struct {
	named
	// Version is the package's. Put it in quotes, or YAML reads 1.10 as 1.1.
	Version string `arg:"version,off"`
}

type installerArgs struct {
	// Arguments are added to those of the package's own installer.
	Arguments string `arg:"install_args"`
	// Override has install_args replace the package's, rather than add to them.
	Override bool `arg:"override_args"`
}

type request struct {
	versioned
	// Source is the name or URL of the source to take it from.
	Source string `arg:"source"`
	// Force installs it again if it is there already.
	Force bool `arg:"force"`
	// Pre takes in prereleases.
	Pre bool `arg:"pre_versions"`
	installerArgs
	// X86 installs the 32-bit build.
	X86 bool `arg:"force_x86"`
	// Parameters go to the package's script.
	Parameters string `arg:"package_args"`
}

func (r request) words(verb string) tool.Words {
	words := tool.Words{verb, r.Name, "--yes", "--no-progress"}
	words.Option("--version", r.Version)
	words.Option("--source", r.Source)
	words.Flag("--force", r.Force)
	words.Flag("--prerelease", r.Pre)
	words.Option("--install-arguments", r.Arguments)
	words.Flag("--override-arguments", r.Override)
	words.Flag("--forcex86", r.X86)
	words.Option("--package-parameters", r.Parameters)
	return words
}

// Installed makes sure that a package is installed, in the given version if there is one.
type Installed struct {
	request
	// Multiple installs it beside other versions, which only Chocolatey 1 can do.
	Multiple bool `arg:"allow_multiple"`
	// Timeout is how many seconds choco gives the installer.
	Timeout string `arg:"execution_timeout"`
}

func (s Installed) validate() error {
	if s.Force && s.Multiple {
		return errors.New("force cannot go with allow_multiple")
	}
	return tool.Operands(s.Name)
}

func (s Installed) command() tool.Words {
	words := s.words("install")
	words.Flag("--allow-multiple", s.Multiple)
	words.Option("--execution-timeout", s.Timeout)
	return words
}

// Check implements engine.Checker.
func (s Installed) Check(ctx context.Context, job *engine.Job) (engine.Plan, error) {
	if err := cmp.Or(s.single(), s.validate()); err != nil {
		return engine.Plan{}, err
	}
	c, before, err := installed(ctx, job)
	switch {
	case err != nil:
		return unread(err)
	case before.has(s.Name, s.Version) && !s.Force:
		return engine.Satisfied("%s is already installed", s.versioned), nil
	case before.has(s.Name, ""):
		s.Version, s.Force = cmp.Or(s.Version, before.newest(s.Name)), !s.Multiple
	}
	return s.plan(c, before, "installed", s.command(), s.isListed()), nil
}

// isListed reports whether choco will list the package: it keeps no record of what other managers install for it.
func (r request) isListed() func(packages) bool {
	return func(after packages) bool {
		switch strings.ToLower(r.Source) {
		case "windowsfeatures", "windowsfeature", "cygwin", "python", "ruby", "webpi":
			return true
		}
		return after.has(r.Name, r.Version)
	}
}

func (v versioned) String() string { return strings.TrimSpace(v.Name + " " + v.Version) }

// plan reports what choco's list shows afterwards, dependencies included.
func (v versioned) plan(c choco, before packages, phrase string, words []string, reached func(packages) bool) engine.Plan {
	apply := func(ctx context.Context) (engine.Outcome, error) {
		result, failure := c.run(ctx, words...)
		c.job.Forget(installedKey{})
		_, after, err := installed(ctx, c.job)
		if err != nil {
			return engine.Outcome{}, errors.Join(failure, err)
		}
		outcome := engine.Outcome{Changes: differences(before.dict(), after.dict())}
		if needsReboot(result) {
			outcome.Warnings = []string{fmt.Sprintf("The host must be restarted to finish with %s (exit code %d)", v.Name, result.Code)}
		}
		if failure == nil && !reached(after) {
			failure = fmt.Errorf("%s was not %s, though choco reported no error:\n%s", v, phrase, result.Stdout)
		}
		if failure == nil {
			outcome.Comment = fmt.Sprintf("%s was %s", v, phrase)
		}
		return outcome, failure
	}
	return engine.Plan{Comment: fmt.Sprintf("%s would be %s", v, phrase), Apply: apply}
}

// Upgraded makes sure that a package is installed, and no older than the given version or else the sources' newest.
type Upgraded struct{ request }

// Check implements engine.Checker.
func (s Upgraded) Check(ctx context.Context, job *engine.Job) (engine.Plan, error) {
	if err := s.single(); err != nil {
		return engine.Plan{}, err
	}
	c, before, err := installed(ctx, job)
	if err != nil {
		return unread(err)
	}
	current := before.newest(s.Name)
	if current == "" {
		return s.plan(c, before, "installed", s.words("upgrade"), s.isListed()), nil
	}
	if s.Version == "" {
		offered, err := c.list(ctx, listArgs{Narrow: s.Name, Exact: true, Pre: s.Pre, Source: s.Source})
		if s.Version = offered.newest(s.Name); s.Version == "" {
			plan := engine.Satisfied("%s %s is installed", s.Name, current)
			plan.Warnings = []string{"No source offers " + s.Name + ", so whether it is the newest is unknown"}
			return plan, err
		}
	}
	if order := compare(current, s.Version); order > 0 || order == 0 && !s.Force {
		return engine.Satisfied("%s %s is already installed", s.Name, current), nil
	}
	return s.plan(c, before, "installed over "+current, s.words("upgrade"), s.isListed()), nil
}

// Uninstalled makes sure that a package, or the given version of it, is not installed.
type Uninstalled struct {
	versioned
	// Arguments are added to those of the package's own uninstaller.
	Arguments string `arg:"uninstall_args"`
	// Override has uninstall_args replace the package's, rather than add to them.
	Override bool `arg:"override_args"`
}

func (s Uninstalled) command() tool.Words {
	words := tool.Words{"uninstall", s.Name, "--yes"}
	words.Option("--version", s.Version)
	words.Option("--uninstall-arguments", s.Arguments)
	words.Flag("--override-arguments", s.Override)
	return words
}

// Check implements engine.Checker.
func (s Uninstalled) Check(ctx context.Context, job *engine.Job) (engine.Plan, error) {
	if err := s.single(); err != nil {
		return engine.Plan{}, err
	}
	c, before, err := installed(ctx, job)
	if err != nil {
		return unread(err)
	} else if !before.has(s.Name, s.Version) {
		return engine.Satisfied("%s is not installed", s.versioned), nil
	}
	return s.plan(c, before, "removed", s.command(), func(after packages) bool { return !after.has(s.Name, s.Version) }), nil
}

// install installs a package, and returns what choco printed.
func install(ctx context.Context, job *engine.Job, args Installed) (string, error) {
	if err := args.validate(); err != nil {
		return "", err
	}
	return output(ctx, job, args.command()...)
}

// upgrade upgrades or installs a package, or with the name `all` upgrades each. It returns what choco printed.
func upgrade(ctx context.Context, job *engine.Job, args request) (string, error) {
	if err := tool.Operands(args.Name); err != nil {
		return "", err
	}
	return output(ctx, job, args.words("upgrade")...)
}

type updateArgs struct {
	named
	// Source is the name or URL of the source to take it from.
	Source string `arg:"source"`
	// Pre takes in prereleases.
	Pre bool `arg:"pre_versions"`
}

// update is an older name of upgrade.
func update(ctx context.Context, job *engine.Job, args updateArgs) (string, error) {
	return upgrade(ctx, job, request{versioned: versioned{named: args.named}, Source: args.Source, Pre: args.Pre})
}

type uninstallArgs struct {
	Uninstalled
	// Force removes it even if others depend on it.
	Force bool `arg:"force"`
}

// uninstall removes a package, and returns what choco printed. One that is not installed is no error.
func uninstall(ctx context.Context, job *engine.Job, args uninstallArgs) (string, error) {
	if _, before, err := installed(ctx, job); err != nil || args.single() == nil && !before.has(args.Name, args.Version) {
		return args.versioned.String() + " is not installed", err
	} else if err := tool.Operands(args.Name); err != nil {
		return "", err
	}
	words := args.command()
	words.Flag("--force", args.Force)
	return output(ctx, job, words...)
}

type otherArgs struct {
	versioned
	installerArgs
}

func (a otherArgs) installFrom(ctx context.Context, job *engine.Job, source string) (string, error) {
	return install(ctx, job, Installed{request: request{versioned: a.versioned, Source: source, installerArgs: a.installerArgs}})
}

// installFeature turns on one of Windows' optional features.
func installFeature(ctx context.Context, job *engine.Job, args named) (string, error) {
	return otherArgs{versioned: versioned{named: args}}.installFrom(ctx, job, "windowsfeatures")
}

type cygwinArgs struct {
	named
	installerArgs
}

// installCygwin installs a package of Cygwin's.
func installCygwin(ctx context.Context, job *engine.Job, args cygwinArgs) (string, error) {
	return otherArgs{versioned{named: args.named}, args.installerArgs}.installFrom(ctx, job, "cygwin")
}

// installGem installs a Ruby gem.
func installGem(ctx context.Context, job *engine.Job, args otherArgs) (string, error) {
	return args.installFrom(ctx, job, "ruby")
}

// installPython installs a Python package.
func installPython(ctx context.Context, job *engine.Job, args otherArgs) (string, error) {
	return args.installFrom(ctx, job, "python")
}
