package data

import (
	"testing"

	"github.com/pinch/pinch/internal/lang/value"
	"github.com/pinch/pinch/internal/lang/yaml"
)

func dict(t *testing.T, text string) *value.Dict {
	t.Helper()
	v, err := yaml.Load(text)
	if err != nil {
		t.Fatal(err)
	}
	return v.(*value.Dict)
}

func TestTraverse(t *testing.T) {
	root := dict(t, "{a: {list: [10, {c: deep}, {0: zero}], none: ~}, ports: {80: http, true: t}, text: abc}")
	for key, want := range map[string]string{
		"a:list:c": "'deep'", "a:list:0": "'zero'", "a:list:-3": "10", "a:list:1:c": "'deep'", "a:none": "None",
		"ports:80": "'http'", "ports:yes": "'t'",
		"a:list:3": "", "a:list:x": "", "a:none:x": "", "text:0": "", "missing": "", "ports:[1]": "",
	} {
		if got, found := Traverse(root, key, ""); found != (want != "") || found && value.Repr(got) != want {
			t.Errorf("Traverse(%q) = %s, %v; want %q", key, value.Repr(got), found, want)
		}
	}
}

func TestSet(t *testing.T) {
	root := dict(t, "{a: {keep: 1, b: text}}")
	Set(root, "a/b/c", "/", 2)
	if got := value.Repr(root); got != "{'a': {'keep': 1, 'b': {'c': 2}}}" {
		t.Error(got)
	}
}

func TestMerge(t *testing.T) {
	const first, second = "{d: {x: 1, l: [1, 2]}, a: 1}", "{d: {y: 2, l: [2, 3]}, b: 2}"
	for _, c := range []struct {
		strategy string
		lists    bool
		want     string
	}{
		{"smart", false, "{d: {x: 1, l: [2, 3], y: 2}, a: 1, b: 2}"},
		{"recurse", true, "{d: {x: 1, l: [1, 2, 3], y: 2}, a: 1, b: 2}"},
		{"none", true, "{d: {x: 1, l: [2, 3], y: 2}, a: 1, b: 2}"},
		{"overwrite", true, "{d: {y: 2, l: [2, 3]}, a: 1, b: 2}"},
		{"list", false, "{d: [{x: 1, l: [1, 2]}, {y: 2, l: [2, 3]}], a: 1}"},
	} {
		a, b := dict(t, first), dict(t, second)
		if got, err := Merge(a, b, c.strategy, c.lists); err != nil || value.Repr(got) != value.Repr(dict(t, c.want)) {
			t.Errorf("%s gave %s, %v; want %s", c.strategy, value.Repr(got), err, c.want)
		}
		if !value.Equal(a, dict(t, first)) || !value.Equal(b, dict(t, second)) {
			t.Errorf("%s changed its arguments", c.strategy)
		}
	}
	if _, err := Merge(nil, nil, "recursive", false); err == nil {
		t.Error("an unknown strategy passed")
	}
}

func TestUpdateEndsOnCyclesAndLeavesLazyValuesUnread(t *testing.T) {
	dest, src := value.NewDict(), value.NewDict("new", 1)
	dest.Set("self", dest)
	src.Set("self", src)
	src.SetLazy("slow", func() any { t.Error("a lazy value was read"); return nil })
	if Update(dest, src, true); !dest.Has("new") || !dest.Has("slow") {
		t.Error(dest.Keys())
	}
}

func TestSubdictMatch(t *testing.T) {
	root := dict(t, "{os: Debian, roles: [web, {db: main}], url: 'http://h:80', disks: {sda: {ssd: true}}, star: '*'}")
	for _, c := range []struct {
		expr   string
		syntax Syntax
		want   bool
	}{
		{"os:deb*", Glob, true}, {"OS:Debian", Glob, false}, {"os", Glob, false},
		{"roles:web", Glob, true}, {"roles:db:m*", Glob, true}, {"url:http://h:80", Glob, true},
		{"disks:sda", Glob, true}, {"disks:*:ssd:True", Glob, true}, {"*:debian", Glob, true},
		{"star:web", Glob, false},
		{"os:deb*", Exact, false}, {"os:DEBIAN", Exact, true},
		{"os:(?:red|deb)", Regex, true}, {`os:\S+$`, Regex, true}, {"os:bian", Regex, false}, {"star:web", Regex, false},
	} {
		if got, err := SubdictMatch(root, c.expr, "", c.syntax); err != nil || got != c.want {
			t.Errorf("%+v gave %v, %v", c, got, err)
		}
	}
}
