package engine

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"unicode"

	"github.com/pinch/pinch/internal/lang/data"
	"github.com/pinch/pinch/internal/lang/value"
)

const slotPrefix = "__slot__:salt:"

func isSlot(v any) bool {
	text, ok := v.(string)
	return ok && strings.HasPrefix(text, slotPrefix)
}

// fillSlots replaces each slot among some arguments with its function's return.
func fillSlots(ctx context.Context, job *Job, args *value.Dict) error {
	return replaceSlots(args, func(text string) (any, error) {
		s, err := parseSlot(strings.TrimPrefix(text, slotPrefix))
		if err != nil {
			return nil, err
		}
		return s.evaluate(ctx, job)
	})
}

// replaceSlots looks as deep as Salt does: at an argument, its items or values, and the values of mappings in a list.
// An orchestration's own slots, which Salt lacks, are filled at any depth. What a slot gives is never searched.
func replaceSlots(args *value.Dict, evaluate func(string) (any, error)) (err error) {
	var fill func(v any, depth int, saltLooks bool) any
	fill = func(v any, depth int, saltLooks bool) any {
		if err != nil || depth > value.MaxDepth {
			return v
		}
		switch held := v.(type) {
		case string:
			if saltLooks && isSlot(held) || strings.HasPrefix(held, slotPrefix+"orchestrate.") {
				v, err = evaluate(held)
			}
		case *value.List:
			for i, item := range held.Items {
				held.Items[i] = fill(item, depth+1, depth == 0)
			}
		case *value.Dict:
			for key, item := range held.All() {
				_, isText := item.(string)
				if filled := fill(item, depth+1, saltLooks && isText); isSlot(item) {
					held.Set(key, filled)
				}
			}
		}
		return v
	}
	for name, arg := range args.All() {
		if filled := fill(arg, 0, true); isSlot(arg) {
			args.Set(name, filled)
		}
		if err != nil {
			return fmt.Errorf("the slot in the argument '%s': %w", value.Str(name), err)
		}
	}
	return nil
}

// slot is FUNCTION(ARGUMENTS).KEY ~ SUFFIX, of which the last two are optional.
type slot struct {
	function    string
	args        value.Args
	key, suffix string
}

var errSlotSyntax = errors.New("write it as " + slotPrefix + "MODULE.FUNCTION(ARGUMENTS), and close each quote and bracket")

func parseSlot(text string) (slot, error) {
	function, rest, _ := strings.Cut(text, "(")
	s := slot{function: strings.TrimSpace(function)}
	for closed := false; !closed; {
		word, stop, after := slotWord(rest)
		if stop == '=' {
			var v string
			v, stop, after = slotWord(after)
			s.args = s.args.With(word, v)
		} else if word != "" {
			s.args.Positional = append(s.args.Positional, word)
		}
		if stop != ',' && stop != ')' {
			return s, errSlotSyntax
		}
		rest, closed = after, stop == ')'
	}
	key, suffix, _ := strings.Cut(rest, "~")
	s.key, s.suffix = strings.TrimPrefix(strings.TrimSpace(key), "."), strings.TrimSpace(suffix)
	return s, nil
}

// slotWord reads up to a comma, equals sign or parenthesis that is outside quotes and brackets, or else returns no stop.
// As in Salt, every argument is text, and spaces count only within quotes.
func slotWord(text string) (word string, stop rune, rest string) {
	var b strings.Builder
	var quote rune
	depth, escaped := 0, false
	for i, char := range text {
		switch {
		case escaped:
			if quote != 0 && char != quote && char != '\\' {
				b.WriteByte('\\')
			}
			b.WriteRune(char)
			escaped = false
		case char == '\\':
			escaped = true
		case quote != 0 && char == quote:
			quote = 0
		case quote != 0:
			b.WriteRune(char)
		case char == '"' || char == '\'':
			quote = char
		case depth == 0 && strings.ContainsRune(",=)", char):
			return b.String(), char, text[i+1:]
		case !unicode.IsSpace(char):
			if strings.ContainsRune("([{", char) {
				depth++
			} else if strings.ContainsRune(")]}", char) {
				depth--
			}
			b.WriteRune(char)
		}
	}
	return "", 0, ""
}

func (s slot) evaluate(ctx context.Context, job *Job) (any, error) {
	v, err := job.Call(ctx, s.function, s.args)
	if s.key != "" {
		v, _ = data.Traverse(v, s.key, ".")
	}
	if text, ok := v.(string); ok {
		v = text + s.suffix
	}
	return value.DeepCopy(v), err
}
