package cron

import (
	"cmp"
	"context"
	"strings"

	"github.com/pinch/pinch/internal/engine"
	"github.com/pinch/pinch/internal/lang/value"
	"github.com/pinch/pinch/internal/modules/internal/diff"
	"github.com/pinch/pinch/internal/modules/internal/fetch"
)

// File makes sure that a user's whole crontab is a given file.
type File struct {
	// Name is the source: a salt:// or HTTP URL, or a path on the host.
	Name string `arg:"name,required"`
	// SourceHash is what a download must match: a hash, TYPE=HASH, or the URL of a file of hashes.
	SourceHash string `arg:"source_hash,off"`
	// SourceHashName picks the line of a file of hashes.
	SourceHashName string `arg:"source_hash_name"`
	Owner
	fetch.Templating
	// Replace, when False, leaves a crontab that is not empty alone.
	Replace bool `arg:"replace" default:"true"`
	// Extra arguments are variables for the template.
	Extra *value.Dict `arg:"**"`
}

// Check implements engine.Checker.
func (s File) Check(ctx context.Context, job *engine.Job) (engine.Plan, error) {
	current, err := read(ctx, job, s.User)
	if unready(err) {
		return engine.Blocked(nil, err), nil
	} else if err != nil || !s.Replace && current != "" {
		return engine.Satisfied("%s already has a crontab", s.User), err
	}
	wanted, err := s.text(ctx, job)
	if err != nil || wanted == current {
		return engine.Satisfied("The crontab of %s is up to date", s.User), err
	}
	// Salt shows a missing crontab as one blank line.
	difference := diff.Unified(cmp.Or(current, "\n"), wanted)
	return engine.Plan{
		Comment: "Would replace the crontab of " + s.User + ":\n" + difference,
		Apply: func(ctx context.Context) (engine.Outcome, error) {
			if err := install(ctx, job, s.User, wanted); err != nil {
				return engine.Outcome{}, err
			}
			return engine.Outcome{Comment: "Replaced the crontab of " + s.User, Changes: value.NewDict("diff", difference)}, nil
		},
	}, nil
}

func (s File) text(ctx context.Context, job *engine.Job) (string, error) {
	file, err := fetch.Spec{Source: s.Name, SourceHash: s.SourceHash, SourceHashName: s.SourceHashName}.Find(ctx, job, "")
	if err != nil {
		return "", err
	}
	vars := s.Extra.Clone()
	vars.Set("user", s.User)
	if file, err = s.Render(ctx, job, file, vars); err != nil {
		return "", err
	}
	content, err := file.Read(ctx)
	// cron would take a carriage return as part of a command, and refuses a last line without its end.
	text := strings.ReplaceAll(strings.TrimPrefix(string(content), "\ufeff"), "\r\n", "\n")
	if text != "" && !strings.HasSuffix(text, "\n") {
		text += "\n"
	}
	return text, err
}
