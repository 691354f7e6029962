package lint

import (
	"context"
	"slices"
	"strings"

	"github.com/agext/levenshtein"

	"github.com/pinch/pinch/internal/engine"
	"github.com/pinch/pinch/internal/lang/bind"
	"github.com/pinch/pinch/internal/lang/compile"
	"github.com/pinch/pinch/internal/lang/source"
	"github.com/pinch/pinch/internal/lang/value"
)

// state is one chunk being checked.
type state struct {
	*checker
	*compile.Chunk
	function  engine.StateFunction
	signature *bind.Signature
	file      *sls
}

func (c *checker) checkState(ctx context.Context, chunk *compile.Chunk) {
	s := state{checker: c, Chunk: chunk, file: c.sourceOf(&source.Error{Pos: chunk.Pos})}
	name := chunk.StateFunction()
	var builtIn bool
	s.function, builtIn = c.job.Registry.State(name)
	switch _, err := c.job.Registry.Resolve(chunk); {
	case c.custom.MayGiveState(name, builtIn):
		s.flag(Unknown, kindCustom, s.Pos, "this depends on %s", customNeed(name))
		return
	case !builtIn:
		s.lacks(s.Pos, "state function", name, c.job.Registry.StateNames())
		return
	case !s.fitsPlatform(s.Pos, name, s.function.Only):
		return
	case err != nil && !s.file.doubtful:
		c.report(Error, kindArgument, err)
	case !s.file.doubtful && !strings.Contains(value.Repr(chunk.Args), "__slot__:"):
		if _, err := s.function.Bind(value.DeepCopy(chunk.Args)); err != nil {
			s.flag(Error, kindArgument, s.paramPos(firstQuoted(err.Error())), "%s: %w", name, err)
		}
	}
	s.signature = bind.SignatureOf(s.function.Args)
	s.checkArguments(s.checkSources(ctx))
	s.checkCalls()
}

func (s state) flag(severity Severity, kind Kind, pos source.Pos, format string, args ...any) {
	s.reportIn(s.Config.FileRoots, s.Env, severity, kind, source.Errorf(pos, format, args...))
}

// paramPos returns where an argument was given, by any of its names.
func (s state) paramPos(name string) source.Pos {
	for _, param := range bind.SignatureOf(s.function.Args).Params {
		if i := slices.IndexFunc(param.Aliases, func(alias string) bool { return s.Args.Has(alias) }); param.Name == name && i >= 0 {
			return s.ArgPos(param.Aliases[i])
		}
	}
	return s.ArgPos(name)
}

// lacks reports a function that Pinch does not have.
func (s state) lacks(pos source.Pos, what, name string, known []string) {
	if !s.file.spellsOut(name[strings.LastIndex(name, ".")+1:]) {
		return
	}
	hint := source.DidYouMean(name, known)
	if s.file.doubtful && misspelling(name, known) == "" && branching().MatchString(s.file.text) {
		s.flag(Unknown, kindUnsupported, pos, "the %s '%s' is not available, and this host may or may not get it%s", what, name, hint)
	} else {
		s.flag(Error, kindUnsupported, pos, "the %s '%s' is not available%s", what, name, hint)
	}
}

// fitsPlatform reports a function that is for other platforms than the host's.
func (s state) fitsPlatform(pos source.Pos, name string, only engine.Platforms) bool {
	if only.Allows(s.offline.platform) {
		return true
	}
	severity := Error
	if s.file.doubtful && branching().MatchString(s.file.text) {
		severity = Unknown
	}
	s.flag(severity, kindUnsupported, pos, "'%s' is not available on %s: it works only on %s", name, s.offline.platform, only)
	return false
}

// checkArguments is given the text of the state's templates, in which any argument is a variable.
func (s state) checkArguments(templates string) {
	name := s.StateFunction()
	known := slices.Concat(s.signature.Names(), s.function.Refused, s.function.Ignored, compile.Keywords(), []string{"name", "names"})
	for _, arg := range s.Args.Names() {
		if err := s.function.Admit(value.NewDict(arg, s.Args.Get(arg))); err != nil {
			s.flag(Error, kindUnsupported, s.ArgPos(arg), "%s: %w", name, err)
		}
		if slices.Contains(known, arg) || strings.HasPrefix(arg, "_") || strings.Contains(templates, arg) || !s.file.spellsOut(arg) {
			continue
		}
		// Without a template, further arguments are options of what the state drives.
		passedOn := s.signature.Extra != nil && !s.signature.Has("template")
		switch meant := misspelling(arg, known); {
		case meant != "" && !s.isAnyArgument(arg) && (!passedOn || compile.IsKeyword(meant) || s.Module != "module"):
			severity := Error
			if inFormula(s.Config.FileRoots, s.Env, s.ArgPos(arg).File) {
				severity = Warning // the formula has always run without it, and is not the operator's to mend
			}
			s.flag(severity, kindArgument, s.ArgPos(arg), "%s has no argument '%s'; did you mean '%s'?", name, arg, meant)
		case !passedOn && !value.Truth(s.Args.Get("template")):
			s.flag(Warning, kindArgument, s.ArgPos(arg), "%s has no argument '%s', so it has no effect%s", name, arg, source.DidYouMean(arg, []string{meant}))
		}
	}
}

// isAnyArgument reports whether a word is rightly spelt, because some other state takes it.
func (c *checker) isAnyArgument(word string) bool {
	return slices.ContainsFunc(c.job.Registry.StateNames(), func(name string) bool {
		function, _ := c.job.Registry.State(name)
		return bind.SignatureOf(function.Args).Has(word)
	})
}

// misspelling returns the name that a word is one slip away from (two, for a long word), or "".
func misspelling(word string, names []string) string {
	const longWord = 8
	meant, least := "", 2
	if len(word) >= longWord {
		least = 3
	}
	for _, name := range names {
		slips := levenshtein.Distance(strings.ToLower(word), name, nil)
		if slips == 2 && sortedLetters(word) == sortedLetters(name) {
			slips = 1
		}
		if slips < least {
			meant, least = name, slips
		}
	}
	return meant
}

func sortedLetters(word string) string { return string(slices.Sorted(slices.Values([]byte(word)))) }

// checkCalls checks the execution functions that module.run, conditions and slots name.
func (s state) checkCalls() {
	named := s.Module == "module"
	for _, arg := range s.Args.Names() {
		given := s.Args.Get(arg)
		if function, _, _ := strings.Cut(arg, ":"); s.Module == "module" && strings.Contains(function, ".") {
			named = false
			s.checkCall(s.ArgPos(arg), function, given)
		}
		if text, ok := given.(string); ok && strings.HasPrefix(text, "__slot__:salt:") {
			function, _, _ := strings.Cut(strings.TrimPrefix(text, "__slot__:salt:"), "(")
			s.checkCall(s.ArgPos(arg), function, nil)
		}
		if arg == "onlyif" || arg == "unless" {
			conditions, _ := bind.As[[]any](given) // any value is a list of one
			for _, condition := range conditions {
				if call, _ := condition.(*value.Dict); call.Has("fun") {
					s.checkCall(s.ArgPos(arg), call.Text("fun"), nil)
				}
			}
		}
	}
	if named {
		s.checkCall(s.ArgPos("name"), s.Name, nil)
	}
}

func (s state) checkCall(pos source.Pos, name string, arguments any) {
	function, builtIn := s.job.Registry.Function(name)
	if s.custom.MayGiveFunction(name, builtIn) {
		s.flag(Unknown, kindCustom, pos, "this depends on %s", customNeed(name))
		return
	}
	if !builtIn {
		s.lacks(pos, "function", name, s.job.Names())
		return
	}
	if !s.fitsPlatform(pos, name, function.Only) {
		return
	}
	items, _ := bind.As[[]any](arguments) // any value is a list of one
	for _, item := range items {
		named, _ := item.(*value.Dict)
		if err := admit(function, named); err != nil {
			s.flag(Error, kindArgument, pos, "%s: %w", name, err)
		}
	}
}
