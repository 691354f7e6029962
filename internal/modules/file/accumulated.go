package file

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/pinch/pinch/internal/engine"
	"github.com/pinch/pinch/internal/lang/value"
)

// Accumulated gathers text for a later state of the same file, which it names in require_in or watch_in.
// A template of file.managed finds the text in `accumulator[NAME]`, and file.blockreplace adds it to its block.
type Accumulated struct {
	// Name is the accumulator's name.
	Name string `arg:"name,required"`
	// Filename is the path of the file that the text is for.
	Filename string `arg:"filename,required"`
	// Text is an item, or a list of them. One that is there already is not added again.
	Text any `arg:"text,required"`
}

// Check implements engine.Checker. It only takes note of the text, which a preview needs too.
func (s Accumulated) Check(_ context.Context, job *engine.Job) (engine.Plan, error) {
	if s.Text == nil {
		return engine.Plan{}, errors.New("there is no text to accumulate")
	}
	var readers []string
	for _, target := range slices.Concat(requisitesOf(job, "require_in"), requisitesOf(job, "watch_in")) {
		if target.kind == "file" || target.kind == "id" {
			readers = append(readers, target.name)
		}
	}
	if len(readers) == 0 {
		return engine.Plan{}, fmt.Errorf("nothing would read the accumulator %s: name a file state in require_in", s.Name)
	}
	items, ok := value.Items(s.Text)
	if !ok {
		items = []any{s.Text}
	}
	accumulatorsOf(job).add(s.Filename, s.Name, items, readers)
	return engine.Satisfied("The text was added to the accumulator %s for %s", s.Name, s.Filename), nil
}

type accumulator struct {
	name    string
	items   []any
	readers []string // the IDs of the states that it is meant for
}

type accumulators struct {
	mutex  sync.Mutex
	byFile map[string][]*accumulator
}

type accumulatorsKey struct{}

func accumulatorsOf(job *engine.Job) *accumulators {
	return engine.Shared[accumulators](job, accumulatorsKey{})
}

func (a *accumulators) add(path, name string, items []any, readers []string) {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	if a.byFile == nil {
		a.byFile = map[string][]*accumulator{}
	}
	i := slices.IndexFunc(a.byFile[path], func(known *accumulator) bool { return known.name == name })
	if i < 0 {
		i, a.byFile[path] = len(a.byFile[path]), append(a.byFile[path], &accumulator{name: name})
	}
	target := a.byFile[path][i]
	target.readers = append(target.readers, readers...)
	for _, item := range items {
		if !value.Contains(target.items, item) {
			target.items = append(target.items, item)
		}
	}
}

// forTemplate returns a file's accumulators by name, or nil.
func (a *accumulators) forTemplate(path string) *value.Dict {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	if len(a.byFile[path]) == 0 {
		return nil
	}
	all := value.NewDict()
	for _, gathered := range a.byFile[path] {
		all.Set(gathered.name, value.ListOf(gathered.items))
	}
	return all
}

// forBlock returns the lines that are meant for one state, or else all of the file's.
func (a *accumulators) forBlock(path, id string) []string {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	var all, own []string
	for _, gathered := range a.byFile[path] {
		all = append(all, value.Strings(gathered.items)...)
		if slices.Contains(gathered.readers, id) {
			own = append(own, value.Strings(gathered.items)...)
		}
	}
	if len(own) > 0 {
		return own
	}
	return all
}
