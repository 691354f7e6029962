package output

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/pinch/pinch/internal/lang/value"
)

func TestStaticIsTheWholeDocument(t *testing.T) {
	state := value.NewDict("result", false, "comment", "no", "changes", value.NewDict(), "__run_num__", 0, "name", "x")
	// A summary shows these two together, in the order of the first host's.
	run := func(first, second int) any {
		a, b := state.Clone(), state.Clone()
		a.Set("__run_num__", first)
		b.Set("__run_num__", second)
		return value.NewDict("cmd_|-a_|-a_|-run", a, "cmd_|-b_|-b_|-run", b)
	}
	samples := []any{
		run(0, 1), run(1, 0), run(0, 1), run(1, 0),
		nil, true, "", "\n", "two\nlines\n\n", "}", "...", "ends in ...\n", 1.5, value.NewList(), value.NewList("a", ""),
		"café", "\u202e", value.NewDict(), value.NewDict("k", value.NewDict("deep", "\n\n")), value.NewDict("cmd_|-x_|-x_|-run", state),
	}
	random := rand.New(rand.NewPCG(1, 2))
	for _, format := range Formats() {
		for _, indent := range []*int{nil, new(-1), new(0), new(2)} {
			for range 40 {
				options := Options{Format: format, Indent: indent, Color: random.IntN(2) == 0, StateRuns: random.IntN(2) == 0}
				static, all := options.Static(), value.NewDict()
				for i := range 1 + random.IntN(4) {
					all.Set(fmt.Sprint("h", i), samples[random.IntN(len(samples))])
				}
				for _, i := range random.Perm(all.Len()) {
					id := fmt.Sprint("h", i)
					if err := static.Add(id, all.Get(id), false); err != nil {
						t.Fatal(err)
					}
				}
				var got, want strings.Builder
				if err, wantErr := static.Write(&got), options.Write(&want, all); err != nil || wantErr != nil || got.String() != want.String() {
					t.Fatalf("%s of %s:\n%q, %v\nwant\n%q, %v", format, value.Repr(all), &got, err, &want, wantErr)
				}
			}
		}
	}
}
