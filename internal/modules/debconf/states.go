package debconf

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/pinch/pinch/internal/engine"
	"github.com/pinch/pinch/internal/lang/bind"
	"github.com/pinch/pinch/internal/lang/value"
	"github.com/pinch/pinch/internal/modules/internal/fetch"
)

// Set makes sure that debconf has these answers for a package.
type Set struct {
	// The package.
	Name string `arg:"name,required"`
	// A mapping of each question to its type and value.
	Data *value.Dict `arg:"data,required"`
}

// Check implements engine.Checker.
func (s Set) Check(_ context.Context, job *engine.Job) (engine.Plan, error) {
	stored, err := readAnswers()
	if err != nil {
		return engine.Plan{}, err
	}
	var missing []answer
	preview, changes := value.NewDict(), value.NewDict()
	for _, question := range s.Data.Names() {
		fields := s.Data.Dict(question)
		if !fields.Has("type") || !fields.Has("value") {
			return engine.Plan{}, fmt.Errorf("the question %s needs a type and a value", question)
		}
		wanted := answer{s.Name, question, fields.Text("type"), answerText(fields.Text("type"), fields.Get("value"))}
		if err := wanted.validate(); err != nil {
			return engine.Plan{}, err
		}
		if slices.Contains(stored, wanted) {
			continue
		}
		missing = append(missing, wanted)
		shown := map[bool]string{false: wanted.value, true: "(password hidden)"}[wanted.kind == "password"]
		preview.Set(question, "New value: "+shown)
		changes.Set(question, shown)
	}
	if len(missing) == 0 {
		return engine.Satisfied("The answers are already stored"), nil
	}
	apply := func(ctx context.Context) (engine.Outcome, error) {
		if err := store(ctx, job, missing); err != nil {
			return engine.Outcome{}, err
		}
		return engine.Outcome{Comment: "The answers were stored", Changes: changes}, nil
	}
	return engine.Plan{Comment: "The answers would be stored", Preview: preview, Apply: apply}, nil
}

// answerText writes a value as debconf stores it.
func answerText(kind string, v any) string {
	if kind == "boolean" {
		truth, _ := bind.As[bool](v) // any value has a truth
		return fmt.Sprint(truth)
	}
	if items, isList := value.Items(v); isList {
		return strings.Join(value.Strings(items), ", ")
	}
	if v == nil {
		return ""
	}
	return strings.TrimSpace(value.Str(v))
}

// SetFile stores the answers in a file. As in Salt, it does so on every run, and reports no changes.
type SetFile struct {
	// The file, in the format of debconf-set-selections: a salt:// or HTTP(S) URL, or a path.
	Source string `arg:"source,required"`
	fetch.Templating
	// Variables for the template.
	Extra *value.Dict `arg:"**"`
}

// Check implements engine.Checker.
func (s SetFile) Check(_ context.Context, job *engine.Job) (engine.Plan, error) {
	apply := func(ctx context.Context) (engine.Outcome, error) {
		if err := s.apply(ctx, job); err != nil {
			return engine.Outcome{}, err
		}
		return engine.Outcome{Comment: "The file's answers were stored"}, nil
	}
	return engine.Plan{Comment: "The file's answers would be stored", Apply: apply}, nil
}

func (s SetFile) apply(ctx context.Context, job *engine.Job) error {
	file, err := fetch.Locate(ctx, job, s.Source)
	if err != nil {
		return err
	}
	if file, err = s.Render(ctx, job, file, s.Extra); err != nil {
		return err
	}
	data, err := file.Read(ctx)
	if err != nil {
		return err
	}
	return load(ctx, job, strings.ReplaceAll(strings.TrimPrefix(string(data), "\ufeff"), "\r\n", "\n"))
}
