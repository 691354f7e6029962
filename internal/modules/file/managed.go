package file

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/pinch/pinch/internal/engine"
	"github.com/pinch/pinch/internal/host"
	"github.com/pinch/pinch/internal/lang/data"
	"github.com/pinch/pinch/internal/lang/value"
	"github.com/pinch/pinch/internal/modules/internal/fetch"
)

// Managed makes sure that a file has the given content, owner and mode. The content comes from
// a source or is given inline; with neither, a missing file is created empty and an existing one keeps its content.
type Managed struct {
	// Name is the file's absolute path.
	Name string `arg:"name,required"`
	fetch.Spec
	// UseEtag accepts a download that has no source_hash. Pinch compares the content itself on every run.
	UseEtag bool `arg:"use_etag"`
	fetch.Templating
	Inline
	Encoding
	Ownership
	// Mode is the permissions in octal, or `keep` for those of the source.
	Mode sourceMode `arg:"mode"`
	// DirMode is the mode of the folders that makedirs makes. It defaults to mode, with leave to search added.
	DirMode *host.Mode `arg:"dir_mode"`
	Access
	// Replace, when False, leaves the content of an existing file alone. Its owner and mode are still set.
	Replace bool `arg:"replace" default:"true"`
	// Create, when False, does nothing if the file does not exist.
	Create bool `arg:"create" default:"true"`
	// FollowSymlinks, when False, replaces a symlink at this path, rather than the file that it leads to.
	FollowSymlinks bool `arg:"follow_symlinks" default:"true"`
	Writing
	Labels
	// Extra holds any other arguments, which a source's template sees as variables.
	Extra *value.Dict `arg:"**"`
}

// Inline holds the arguments that give a file's content without a source.
type Inline struct {
	// Contents is the content: text, or a list of lines.
	Contents any `arg:"contents"`
	// ContentsPillar is the pillar key that holds the content, or a list of keys whose values are joined.
	ContentsPillar any `arg:"contents_pillar"`
	// ContentsGrains is like contents_pillar, for grains.
	ContentsGrains any `arg:"contents_grains"`
	// ContentsDelimiter separates the parts of a key in contents_pillar and contents_grains.
	ContentsDelimiter string `arg:"contents_delimiter" default:":"`
	// ContentsNewline, when False, leaves the content without a final newline.
	ContentsNewline bool `arg:"contents_newline" default:"true"`
	// AllowEmpty, when False, fails if the content is empty.
	AllowEmpty bool `arg:"allow_empty" default:"true"`
}

// Check implements engine.Checker.
func (s Managed) Check(ctx context.Context, job *engine.Job) (engine.Plan, error) {
	path, err := absolute(ctx, job, s.Name)
	if err != nil {
		return engine.Plan{}, err
	}
	if err := s.validate(); err != nil {
		return engine.Plan{}, err
	}
	if !s.Create && !isFile(path) {
		return engine.Satisfied("%s does not exist, and create is False", path), nil
	}
	file := wholeFile{Writing: s.Writing, path: path, sourced: value.Truth(s.Source), dirMode: s.DirMode, follow: s.FollowSymlinks}
	if file.perms, err = s.resolveFor(ctx, job, s.Ownership, s.Mode.mode); err != nil {
		return engine.Plan{}, err
	}
	if s.Replace || !isFile(path) {
		if file.sourced {
			file.content, err = s.fromSource(ctx, job, path)
		} else {
			file.content, err = s.fromInline(ctx, job)
		}
		if err != nil {
			return engine.Plan{}, err
		}
	}
	if s.Mode.keep && file.content != nil {
		file.perms.mode = file.content.Mode
	}
	plan, err := file.plan(ctx, job)
	if err != nil {
		return engine.Plan{}, err
	}
	plan, err = s.Labels.extend(ctx, job, path, plan)
	if s.Extra.Has("file_mode") {
		plan.Warnings = append(plan.Warnings, "file.managed has no argument file_mode; use mode")
	}
	return plan, err
}

func (s Managed) validate() error {
	inline := len(slices.DeleteFunc([]any{s.Contents, s.ContentsPillar, s.ContentsGrains}, func(v any) bool { return v == nil }))
	switch sources, isList := value.Items(s.Source); {
	case isList && len(sources) == 0 && inline == 0:
		return errors.New("source is an empty list")
	case inline > 1 || inline == 1 && value.Truth(s.Source):
		return errors.New("give only one of source, contents, contents_pillar and contents_grains")
	case inline == 1 && s.Mode.keep:
		return errors.New("mode: keep needs a source to take the mode from")
	case host.Windows && (s.Attrs != nil || s.SELinux.Len() > 0):
		return errors.New("attrs and selinux are not for Windows")
	}
	return refuseModes(s.Mode.keep, s.Mode.mode)
}

func (s Managed) fromSource(ctx context.Context, job *engine.Job, path string) (*fetch.File, error) {
	s.SkipVerify = s.SkipVerify || s.UseEtag && s.SourceHash == ""
	source, err := s.Find(ctx, job, path)
	if err != nil || s.Template == "" {
		return source, err
	}
	vars := s.Extra.Clone()
	vars.Update(value.NewDict("name", path, "user", s.User, "group", s.Group, "mode", nil, "attrs", s.Attrs))
	if s.Mode.mode != nil {
		vars.Set("mode", s.Mode.mode.String())
	}
	if gathered := accumulatorsOf(job).forTemplate(path); gathered != nil {
		s.Context = s.Context.Clone()
		s.Context.Set("accumulator", gathered)
	}
	return s.Render(ctx, job, source, vars)
}

// fromInline returns nil if no content is given.
func (s Managed) fromInline(ctx context.Context, job *engine.Job) (*fetch.File, error) {
	given, err := s.lookUp(ctx, job)
	if err != nil || given == nil {
		return nil, err
	}
	if !s.AllowEmpty && !value.Truth(given) {
		return nil, errors.New("the content is empty, and allow_empty is False")
	}
	parts := textList(given)
	if len(parts) == 0 {
		return nil, errors.New("the content is an empty list; for an empty file, use ''")
	}
	if len(parts) == 1 && !utf8.ValidString(parts[0]) {
		if s.Template != "" {
			return nil, errors.New("the content is binary, so it cannot be a template")
		}
		return fetch.Bytes([]byte(parts[0])), nil
	}
	var lines []string
	for _, part := range parts {
		lines = append(lines, splitLines(part)...)
	}
	text := joinLines(lines, host.LineEnd())
	if !s.ContentsNewline {
		text = strings.TrimRight(text, host.LineEnd())
	}
	content, err := s.Render(ctx, job, fetch.Bytes([]byte(text)), nil)
	if err != nil {
		return nil, err
	}
	return s.encode(ctx, content)
}

func (in Inline) lookUp(ctx context.Context, job *engine.Job) (any, error) {
	kind, keys, root := "grain", in.ContentsGrains, job.Grains
	if in.ContentsPillar != nil {
		pillar, err := job.Pillar(ctx)
		if err != nil {
			return nil, err
		}
		kind, keys, root = "pillar key", in.ContentsPillar, pillar
	}
	if keys == nil {
		return in.Contents, nil
	}
	var texts []string
	for _, key := range textList(keys) {
		found, ok := data.Traverse(root, key, in.ContentsDelimiter)
		if !ok {
			return nil, fmt.Errorf("the %s '%s' does not exist", kind, key)
		}
		if _, several := value.Items(keys); !several {
			if found == nil && !in.AllowEmpty {
				return "", nil
			}
			return found, nil
		}
		texts = append(texts, value.Raw(found))
	}
	return strings.Join(texts, "\n"), nil
}
