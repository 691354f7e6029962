package conformance

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"slices"
	"testing"

	"github.com/pinch/pinch/internal/lang/value"
)

// exactChanges are the keys of `changes` whose values are compared too.
var exactChanges = []string{"diff", "retcode", "stdout", "stderr"}

// essentials reduces a state run to its order, results and changes. It is nil for any other return.
func essentials(returned any) []*value.Dict {
	run, _ := returned.(*value.Dict)
	keys := run.Keys()
	if slices.ContainsFunc(keys, func(key any) bool { return !run.Dict(key).Has("__run_num__") }) {
		return nil
	}
	slices.SortStableFunc(keys, func(a, b any) int {
		return cmp.Compare(run.Dict(a).Get("__run_num__").(int64), run.Dict(b).Get("__run_num__").(int64))
	})
	var states []*value.Dict
	for _, key := range keys {
		changes := run.Dict(key).Dict("changes").Clone()
		for _, name := range changes.Keys() {
			if !slices.Contains(exactChanges, value.Str(name)) {
				changes.Set(name, "...")
			}
		}
		states = append(states, value.NewDict("state", key, "result", run.Dict(key).Get("result"), "changes", changes))
	}
	return states
}

func withoutBookkeeping(v any) any {
	items, _ := value.Items(v)
	for _, item := range items {
		withoutBookkeeping(item)
	}
	if dict, ok := v.(*value.Dict); ok {
		dict.Delete("__sls_included_from__")
		for _, item := range dict.All() {
			withoutBookkeeping(item)
		}
	}
	return v
}

// compare reports each difference between two outcomes, and whether there was none.
func compare(t *testing.T, want any, got *value.Dict) bool {
	t.Helper()
	if want.(*value.Dict).Has("sha256") {
		text := must(value.JSON(got, value.JSONStyle{SortKeys: true, ASCII: true}))(t)
		got = value.NewDict("sha256", fmt.Sprintf("%x", sha256.Sum256([]byte(text))))
	}
	found := differences(want, got, "")
	for _, difference := range found {
		t.Error(difference)
	}
	return len(found) == 0
}

func differences(want, got any, where string) (found []string) {
	wantDict, _ := want.(*value.Dict)
	gotDict, _ := got.(*value.Dict)
	wantItems, wantList := value.Items(want)
	gotItems, gotList := value.Items(got)
	switch {
	case wantDict != nil && gotDict != nil:
		for _, key := range value.NewSet(append(wantDict.Keys(), gotDict.Keys()...)...).Items() {
			found = append(found, differences(orAbsent(wantDict, key), orAbsent(gotDict, key), where+"/"+value.Str(key))...)
		}
	case wantList && gotList && len(wantItems) == len(gotItems):
		for i := range wantItems {
			found = append(found, differences(wantItems[i], gotItems[i], fmt.Sprint(where, "/", i))...)
		}
	case value.Repr(want) != value.Repr(got):
		found = append(found, fmt.Sprintf("%s: want %s, got %s", where, value.Repr(want), value.Repr(got)))
	}
	return found
}

func orAbsent(dict *value.Dict, key any) any {
	if v, ok := dict.Lookup(key); ok {
		return v
	}
	return "<absent>"
}

func TestDifferencesSeeTypesKeysAndOrder(t *testing.T) {
	want := value.NewDict("n", 1, "items", value.NewList("a", "b"), "gone", nil)
	got := value.NewDict("items", value.NewList("b", "a"), "n", true, "extra", nil)
	if found := differences(want, got, ""); len(found) != 5 {
		t.Errorf("want 5 differences, got %q", found)
	}
	if found := differences(want, value.DeepCopy(want), ""); len(found) != 0 {
		t.Errorf("a copy differs: %q", found)
	}
}
