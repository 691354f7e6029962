package custom

import (
	"context"
	"errors"
	"log/slog"
	"strings"

	"github.com/pinch/pinch/internal/engine"
	"github.com/pinch/pinch/internal/lang/render"
	"github.com/pinch/pinch/internal/lang/value"
	"github.com/pinch/pinch/internal/modules/custom/python"
)

// Python's logging levels are Go's, in steps of ten and from twenty.
func pythonLevel(level slog.Level) int { return max(1, 20+int(level)*10/4) }
func goLevel(level int64) slog.Level   { return slog.Level((level - 20) * 4 / 10) }

// python returns the job's helper, which it starts if there is none, or if a module has crashed it.
func (l *Loader) python(ctx context.Context, job *engine.Job) (*python.Helper, error) {
	l.starting.Lock()
	defer l.starting.Unlock()
	if l.helper != nil && !l.helper.Ended() {
		return l.helper, nil
	}
	helper, err := python.Start(l.ctx, l.job.Host)
	if err != nil {
		return nil, err
	}
	l.job.AtEnd(func() {
		if printed := strings.TrimSpace(helper.Close()); printed != "" {
			l.job.Log.Info("Python printed: " + printed)
		}
	})
	level := slog.LevelDebug - 4
	for level < slog.LevelError && !job.Log.Enabled(ctx, level) {
		level += 4
	}
	if _, err := helper.Ask(ctx, l.serve(ctx, job), "start", pythonLevel(level)); err != nil {
		return nil, err
	}
	l.helper = helper
	return helper, nil
}

func (l *Loader) loadPython(ctx context.Context, job *engine.Job, m *module) (err error) {
	if m.helper, err = l.python(ctx, job); err != nil {
		return err
	}
	folder, _, _ := strings.Cut(m.path[1:], "/")
	answer, err := m.helper.Ask(ctx, l.serve(ctx, job), "load", m.key, folder, m.stem, m.url(), value.Bytes(m.source))
	loaded, _ := answer.(*value.Dict)
	if m.declined = loaded.Has("declined"); m.declined {
		return errors.New(loaded.Text("declined"))
	}
	m.names, m.functions = texts(loaded.Get("names")), map[string][]string{}
	for name, params := range loaded.Dict("functions").All() {
		m.functions[value.Str(name)] = append([]string{}, texts(params)...)
	}
	return err
}

func (l *Loader) callPython(ctx context.Context, job *engine.Job, m *module, function string, args value.Args) (any, error) {
	answer, err := m.helper.Ask(ctx, l.serve(ctx, job), "call", m.key, function, value.Tuple(args.Positional), args.Named.Clone())
	if err != nil {
		return nil, err
	}
	pair, _ := value.Items(answer)
	code, _ := pair[1].(int64)
	return engine.Return{Value: pair[0], Code: int(code)}, nil
}

// RunScript implements engine.Loader.
func (l *Loader) RunScript(ctx context.Context, job *engine.Job, script render.Script) (any, error) {
	helper, err := l.python(ctx, job)
	if err != nil {
		return nil, err
	}
	return helper.Ask(ctx, l.serve(ctx, job), "script", script.Path, script.Source, script.Vars)
}

// Targets runs a roster module. It returns the hosts, and whether the module has matched them against the target itself.
func (l *Loader) Targets(ctx context.Context, path string, source []byte, target, kind string) (hosts any, matched bool, err error) {
	helper, err := l.python(ctx, l.job)
	if err != nil {
		return nil, false, err
	}
	answer, err := helper.Ask(ctx, l.serve(ctx, l.job), "roster", path, value.Bytes(source), target, kind)
	fields, _ := answer.(*value.Dict)
	return fields.Get("hosts"), value.Truth(fields.Get("matched")), err
}
