package yaml

import (
	"math"
	"math/rand/v2"
	"os"
	"strings"
	"testing"

	"github.com/pinch/pinch/internal/lang/value"
)

// testdata/dumps.json holds values, options, and what Salt 3007.1's safe_dump wrote for them.
func TestDumpMatchesSalt(t *testing.T) {
	recorded, err := os.ReadFile("testdata/dumps.json")
	if err != nil {
		t.Fatal(err)
	}
	cases, err := value.ParseJSON(recorded)
	if err != nil {
		t.Fatal(err)
	}
	for _, item := range cases.(*value.List).Items {
		c := item.(*value.Dict)
		v, err := Load(c.Text("value"))
		if err != nil {
			t.Fatal(err)
		}
		style, err := Style{Layout: Mixed, SortKeys: true}.With(c.Dict("options"))
		if err != nil {
			t.Fatal(err)
		}
		if got, err := Dump(v, style); err != nil || got != c.Text("want") {
			t.Errorf("%s with %+v:\ngot  %q, %v\nwant %q", c.Text("value"), style, got, err, c.Text("want"))
		}
	}
}

func TestDumpRefuses(t *testing.T) {
	cycle := value.NewList()
	cycle.Append(cycle, cycle)
	if _, err := Dump(cycle, Style{NoAliases: true}); err == nil || !strings.Contains(err.Error(), "contains itself") {
		t.Errorf("a cycle gave %v", err)
	}
	if _, err := (Style{}).With(value.NewDict("canonical", true)); err == nil || !strings.Contains(err.Error(), "canonical") {
		t.Errorf("an unknown option gave %v", err)
	}
}

func TestDumpKeepsStrayBytes(t *testing.T) {
	if got, err := Dump("a\xff", Style{}); err != nil || got != "!!binary |\n  Yf8=\n" {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestDumpThenLoadGivesTheSameValue(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for range 3000 {
		checkRoundTrip(t, randomValue(r, 3), Style{
			Layout: Layout(r.IntN(3)), Indent: r.IntN(6), Width: r.IntN(60) - 1,
			ASCII: r.IntN(4) == 0, ExplicitStart: r.IntN(4) == 0, ExplicitEnd: r.IntN(4) == 0,
		})
	}
}

func checkRoundTrip(t *testing.T, v any, style Style) {
	t.Helper()
	text, err := Dump(v, style)
	if err != nil {
		t.Fatal(err)
	}
	if back, err := Load(text); err != nil || value.Repr(back) != value.Repr(v) {
		t.Fatalf("%s with %+v\nwas written as %q\nand read as %s, %v", value.Repr(v), style, text, value.Repr(back), err)
	}
}

func randomValue(r *rand.Rand, depth int) any {
	if depth == 0 || r.IntN(3) == 0 {
		return randomScalar(r)
	}
	list, dict := value.NewList(), value.NewDict()
	for range r.IntN(4) {
		item := randomValue(r, depth-1)
		list.Append(item, item)
		dict.Set(randomScalar(r), item)
	}
	return []any{list, dict}[r.IntN(2)]
}

func randomScalar(r *rand.Rand) any {
	if r.IntN(3) == 0 {
		return []any{nil, true, r.Int64() - r.Int64(), r.NormFloat64(), 1e20, math.Inf(-1), value.Bytes("\x00\xff")}[r.IntN(7)]
	}
	pieces := append(strings.Split("a :-#,[]{}'\"\\?!&*|>%@`.01e+_~=\n\t\ré😀\u0085\u2028\ufeff\x7f", ""),
		"yes", "null", "---", "<<", "2020-01-02", "some words ", "\n", " ")
	var text strings.Builder
	for range r.IntN(1 << r.IntN(6)) {
		text.WriteString(pieces[r.IntN(len(pieces))])
	}
	return text.String()
}
