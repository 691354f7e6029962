package syntax

import (
	"errors"
	"testing"

	"github.com/pinch/pinch/internal/lang/source"
)

var fuzzedOptions = []Options{
	{},
	{TrimBlocks: true, LstripBlocks: true, Newline: "\r\n", KeepTrailingNewline: true},
	{LineStatement: "%", LineComment: "##", VariableStart: "${", VariableEnd: "}", CommentEnd: "-"},
}

func seed(f *testing.F) {
	for _, text := range []string{
		"a {{- b.c[1:2]|d(e, f=1.5e3) is not g 'h\\x41' -}} {# i #}\r\n",
		"  {%+ raw -%} {{ {% endraw %}{% for a, b in c if d recursive %}{% break %}{% else %}{% endfor %}",
		"{% macro m(a=0x1f) %}{% call(x) m(*a, **b) %}{% endcall %}{% endmacro %}{% set a.b|c %}{% endset %}",
		"{% from 'a' import b as c with context %}{% block d scoped %}{% endblock d %}{% load_yaml as e %}{% endload %}",
		"% if {1: (2,)}:\n ${ a if b else c } ## note\n% endif",
	} {
		f.Add(text)
	}
}

// FuzzLex checks that tokens come in order, and that literal text is where its token says.
func FuzzLex(f *testing.F) {
	seed(f)
	f.Fuzz(func(t *testing.T, text string) {
		defer func() {
			if thrown := recover(); thrown != nil {
				if _, ok := thrown.(fault); !ok {
					panic(thrown)
				}
			}
		}()
		options, _ := Options{LineStatement: "%", LineComment: "##"}.withDefaults()
		var last Offset
		for _, token := range lex(text, options) {
			if token.at < last || token.kind == tokenText && text[token.at:][:len(token.text)] != token.text {
				t.Fatalf("%+v is misplaced", token)
			}
			last = token.at
		}
	})
}

// FuzzParse checks that any text either parses or is refused at a place within it.
func FuzzParse(f *testing.F) {
	seed(f)
	f.Fuzz(func(t *testing.T, text string) {
		for _, options := range fuzzedOptions {
			_, err := Parse("t", text, options)
			if fault, ok := errors.AsType[*source.Error](err); err != nil && (!ok || fault.Pos.Line == 0 || fault.Excerpt == "") {
				t.Fatalf("%#v has no place", err)
			}
		}
	})
}
