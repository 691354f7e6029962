package file

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/pinch/pinch/internal/engine"
	"github.com/pinch/pinch/internal/host"
	"github.com/pinch/pinch/internal/lang/lazy"
	"github.com/pinch/pinch/internal/lang/shell"
	"github.com/pinch/pinch/internal/lang/value"
	"github.com/pinch/pinch/internal/modules/internal/fetch"
)

// Patch applies a patch to a file or a folder, with the host's `patch`. One that does not fit whole changes nothing.
type Patch struct {
	// Name is the absolute path of the file or folder.
	Name string `arg:"name,required"`
	fetch.Spec
	fetch.Templating
	// Options are more arguments for `patch`, other than -N, -o, -r and --dry-run.
	Options string `arg:"options"`
	// Strip is how many leading folders to drop from the names in a folder's patch.
	Strip int `arg:"strip"`
	// RejectFile is where to save the hunks that do not fit.
	RejectFile string `arg:"reject_file"`
	// Env is the environment of a salt:// source.
	Env string `arg:"saltenv"`
}

var reservedPatchOption = lazy.Regexp(`^(-[Nro]|--(forward|reject-file|output|dry-run))`)

// patcher is one patch, aimed at one path.
type patcher struct {
	host    host.Runner
	path    string
	content []byte
	options []string
}

// Check implements engine.Checker.
func (s Patch) Check(ctx context.Context, job *engine.Job) (engine.Plan, error) {
	p, err := s.patcher(ctx, job)
	if err != nil {
		return engine.Plan{}, err
	}
	if _, err := os.Stat(p.path); err != nil {
		return engine.Blocked(nil, err), nil
	}
	if job.Host.Which("patch") == "" {
		return engine.Blocked(nil, errors.New("the program 'patch' is not installed")), nil
	}
	preview, misfit := p.run(ctx, "--forward", "--dry-run")
	if misfit == nil {
		return engine.Plan{Comment: p.path + " would be patched", Preview: preview, Apply: p.apply}, nil
	}
	if _, err := p.reversed().run(ctx, "--force", "--dry-run"); err == nil {
		return engine.Satisfied("%s is already patched", p.path), nil
	}
	misfit = fmt.Errorf("the patch does not fit, so nothing was changed: %w", misfit)
	if s.RejectFile == "" {
		return engine.Plan{}, misfit
	}
	return engine.Plan{
		Rehearse: func(context.Context) (engine.Outcome, error) { return engine.Outcome{}, misfit },
		Apply: func(ctx context.Context) (engine.Outcome, error) {
			_, err := p.run(ctx, "--forward", "--output="+os.DevNull, "--reject-file="+s.RejectFile)
			return engine.Outcome{}, errors.Join(errors.New("the patch does not fit, so only its rejects were written"), err)
		},
	}, nil
}

func (s Patch) patcher(ctx context.Context, job *engine.Job) (p patcher, err error) {
	p.host = job.Host
	if p.path, err = absolute(ctx, job, s.Name); err != nil {
		return p, err
	}
	if p.options, err = shell.Split(s.Options); err != nil {
		return p, fmt.Errorf("options: %w", err)
	}
	if i := slices.IndexFunc(p.options, reservedPatchOption().MatchString); i >= 0 {
		return p, fmt.Errorf("options cannot hold '%s'", p.options[i])
	}
	p.options = append([]string{"--strip=" + strconv.Itoa(s.Strip)}, p.options...)
	if url, ok := s.Source.(string); ok && s.Env != "" && strings.HasPrefix(url, "salt://") && !strings.Contains(url, "?") {
		s.Source = url + "?saltenv=" + s.Env
	}
	file, err := s.Find(ctx, job, "")
	if err == nil {
		file, err = s.Render(ctx, job, file, nil)
	}
	if err == nil {
		p.content, err = file.Read(ctx)
	}
	return p, err
}

// reversed returns the patch that undoes this one.
func (p patcher) reversed() patcher {
	forward := slices.DeleteFunc(slices.Clone(p.options), func(option string) bool { return option == "-R" || option == "--reverse" })
	if len(forward) == len(p.options) {
		forward = append(forward, "--reverse")
	}
	p.options = forward
	return p
}

func (p patcher) apply(ctx context.Context) (engine.Outcome, error) {
	report, err := p.run(ctx, "--forward", "--reject-file=-")
	return engine.Outcome{Comment: p.path + " was patched", Changes: report}, err
}

func (p patcher) run(ctx context.Context, mode ...string) (*value.Dict, error) {
	target := p.path
	if isDir(target) {
		target = "--directory=" + target
	}
	argv := slices.Concat([]string{"patch", "--batch"}, p.options, mode, []string{target})
	result, err := p.host.Run(ctx, host.Command{Argv: argv, Stdin: bytes.NewReader(p.content), Env: map[string]string{"LC_ALL": "C"}})
	stdout, stderr := strings.TrimSpace(result.Stdout), strings.TrimSpace(result.Stderr)
	if err == nil && result.Code != 0 {
		err = errors.New(strings.TrimSpace(stdout + "\n" + stderr))
	}
	return value.NewDict("pid", int64(result.PID), "retcode", int64(result.Code), "stdout", stdout, "stderr", stderr), err
}
