// Package debconf is Salt's debconf module: answers to the questions that Debian packages ask.
package debconf

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/pinch/pinch/internal/engine"
	"github.com/pinch/pinch/internal/host"
	"github.com/pinch/pinch/internal/lang/value"
	"github.com/pinch/pinch/internal/modules/internal/fetch"
)

// Module returns the debconf states and functions.
func Module() engine.Module {
	return engine.Module{
		Name:   "debconf",
		States: []engine.StateFunction{engine.State[Set]("set"), engine.State[SetFile]("set_file")},
		Functions: []engine.Function{
			engine.Func("get_selections", getSelections),
			engine.Func("show", show),
			engine.Func("set", set),
			engine.Func("set_file", setFile),
			engine.Func("set_template", setFile),
		},
	}
}

// answer is one line of debconf-set-selections.
type answer struct{ owner, question, kind, value string }

func (a answer) validate() error {
	for _, word := range []string{a.owner, a.question, a.kind} {
		if word == "" || word[0] == '#' || strings.ContainsFunc(word, unicode.IsSpace) {
			return fmt.Errorf("%q is not a valid package, question or type", word)
		}
	}
	if strings.ContainsAny(a.value, "\r\n") || strings.HasSuffix(a.value, `\`) {
		return fmt.Errorf("the answer to %s must be one line, and must not end in a backslash", a.question)
	}
	return nil
}

// load passes selections on standard input, which keeps passwords off the disk and the command line.
func load(ctx context.Context, job *engine.Job, selections string) error {
	result, err := job.Host.Run(ctx, host.Command{Argv: []string{"debconf-set-selections"}, Stdin: strings.NewReader(selections)})
	// A line that it cannot use only earns a warning, which may quote a password.
	if err == nil && result.Code == 0 && strings.Contains(result.Stderr, "skipping line") {
		return fmt.Errorf("debconf skipped a line whose type it does not know; each must be PACKAGE QUESTION TYPE VALUE")
	}
	if err == nil && result.Code != 0 {
		return &host.ExitError{Program: "debconf-set-selections", Result: result}
	}
	return err
}

func store(ctx context.Context, job *engine.Job, answers []answer) error {
	var selections strings.Builder
	for _, a := range answers {
		if err := a.validate(); err != nil {
			return err
		}
		fmt.Fprintln(&selections, a.owner, a.question, a.kind, a.value)
	}
	return load(ctx, job, selections.String())
}

type getSelectionsArgs struct {
	// Include the questions that have no answer.
	FetchEmpty bool `arg:"fetchempty" default:"true"`
}

// getSelections returns each package's answers, as lists of question, type and value. Passwords are left blank.
func getSelections(_ context.Context, _ *engine.Job, args getSelectionsArgs) (map[string][][]string, error) {
	answers, err := readAnswers()
	byOwner := map[string][][]string{}
	for _, a := range answers {
		if a.kind == "password" {
			a.value = ""
		}
		if (args.FetchEmpty || a.value != "") && !slices.Contains([]string{"", "title", "text"}, a.kind) {
			byOwner[a.owner] = append(byOwner[a.owner], []string{a.question, a.kind, a.value})
		}
	}
	return byOwner, err
}

type showArgs struct {
	// The package.
	Name string `arg:"name,required"`
}

// show returns one package's answers, as lists of question, type and value, or None if it has none.
func show(ctx context.Context, job *engine.Job, args showArgs) (any, error) {
	all, err := getSelections(ctx, job, getSelectionsArgs{FetchEmpty: true})
	if answers, found := all[args.Name]; found {
		return answers, err
	}
	return nil, err
}

type setArgs struct {
	// The package that owns the question.
	Package string `arg:"package,required"`
	// The question.
	Question string `arg:"question,required"`
	// Its type, such as string, boolean or select.
	Type string `arg:"type,required"`
	// The answer.
	Value any `arg:"value"`
	// More words of the answer.
	Extra []string `arg:"*"`
}

// set stores the answer to a question.
func set(ctx context.Context, job *engine.Job, args setArgs) (bool, error) {
	text := strings.Join(append([]string{answerText(args.Type, args.Value)}, args.Extra...), " ")
	err := store(ctx, job, []answer{{args.Package, args.Question, args.Type, text}})
	return err == nil, err
}

type setFileArgs struct {
	// The file, in the format of debconf-set-selections: a salt:// or HTTP(S) URL, or a path.
	Path string `arg:"path,required"`
	fetch.Templating
	Extra *value.Dict `arg:"**"`
}

// setFile stores the answers in a file, which may be a template.
func setFile(ctx context.Context, job *engine.Job, args setFileArgs) (bool, error) {
	source := args.Path
	if env := args.Extra.Text("saltenv"); env != "" && strings.HasPrefix(source, "salt://") && !strings.Contains(source, "?") {
		source += "?saltenv=" + env
	}
	err := SetFile{Source: source, Templating: args.Templating, Extra: args.Extra}.apply(ctx, job)
	return err == nil, err
}
