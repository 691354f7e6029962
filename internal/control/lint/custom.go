package lint

import (
	"context"
	"path"
	"regexp"
	"strings"

	"github.com/pinch/pinch/internal/engine"
	"github.com/pinch/pinch/internal/lang/tree"
)

const (
	customFunctions = "_modules"
	customStates    = "_states"
)

// customCode holds the text of the tree's own modules, none of which is run.
type customCode map[customModule]string

type customModule struct{ folder, name string }

var virtualName = regexp.MustCompile(`(?m)^__virtualname__\s*=\s*['"](\w+)|def __virtual__\(\):(?:\n(?:[ \t].*)?)*?\n\s+return ['"](\w+)['"]`)

func findCustomCode(ctx context.Context, files tree.Files) (customCode, error) {
	envs, err := files.Envs(ctx)
	if err != nil {
		return nil, err
	}
	code := customCode{}
	for _, env := range envs {
		for _, folder := range []string{customFunctions, customStates} {
			listing, err := files.List(ctx, env, folder)
			if err != nil {
				return nil, err
			}
			for _, file := range listing.Files {
				text, err := files.Read(ctx, env, file)
				if err != nil {
					return nil, err
				}
				code.add(folder, file, strings.ReplaceAll(string(text), "\r", ""))
			}
		}
	}
	return code, nil
}

func (c customCode) add(folder, file, text string) {
	name, _, _ := strings.Cut(strings.TrimPrefix(file, folder+"/"), "/")
	c[customModule{folder, strings.TrimSuffix(name, path.Ext(name))}] += text
	if found := virtualName.FindStringSubmatch(text); found != nil {
		c[customModule{folder, found[1] + found[2]}] += text
	}
}

// provides reports whether the tree's code may define a function. Where Pinch has it too, only a definition counts.
func (c customCode) provides(folder, function string, builtIn bool) bool {
	module, name, _ := strings.Cut(function, ".")
	text, exists := c[customModule{folder, module}]
	return exists && (!builtIn || strings.Contains(text, "\ndef "+name+"("))
}

func customNeed(function string) need {
	return need(function + ", which is the tree's own code, and lint does not run that")
}

// functions is what templates know as `salt`.
type functions struct {
	*engine.Job
	checker *checker
}

func (f functions) Has(ctx context.Context, name string) bool {
	builtIn := f.Job.Has(ctx, name)
	if f.checker.custom.provides(customFunctions, name, builtIn) {
		f.checker.offline.raise(customNeed(name))
	}
	return builtIn
}
