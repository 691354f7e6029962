package jobs

import (
	"strings"

	"github.com/pinch/pinch/internal/lang/value"
)

// storedArguments returns the arguments in Salt's form, without inline pillar.
func storedArguments(args value.Args) *value.List {
	list := value.ListOf(args.Positional)
	if args.Named.Len() > 0 {
		named := args.Named.Clone()
		named.Set("__kwarg__", true)
		list.Append(named)
	}
	list = value.DeepCopy(list)
	dropInlinePillar(list)
	return list
}

// dropInlinePillar looks at every depth, since state.high and salt.cmd pass arguments on.
func dropInlinePillar(v any) {
	items, _ := value.Items(v)
	for _, item := range items {
		dropInlinePillar(item)
	}
	dict, _ := v.(*value.Dict)
	for key, item := range dict.All() {
		if key == "pillar" {
			dict.Set(key, LeftOut)
		} else {
			dropInlinePillar(item)
		}
	}
}

// withoutPillar leaves out what pillar.* returned: as the job itself, or as a step or state within it.
func withoutPillar(function string, returned any) any {
	if strings.HasPrefix(strings.TrimPrefix(function, "runner."), "pillar.") {
		return LeftOut
	}
	dict, ok := returned.(*value.Dict)
	if !ok {
		return returned
	}
	kept := value.NewDict()
	for key, item := range dict.All() {
		name, _ := key.(string)
		if state, ok := item.(*value.Dict); ok && state.Has("__run_num__") && callsPillar(name) {
			state = state.Clone()
			state.Set("changes", value.NewDict("ret", LeftOut))
			item = state
		}
		kept.Set(key, withoutPillar(calledFunction(name), item))
	}
	return kept
}

func callsPillar(stateKey string) bool {
	parts := strings.Split(stateKey, "_|-")
	return len(parts) == 4 && (parts[0] == "salt" || parts[0] == "module") && strings.HasPrefix(parts[2], "pillar.")
}

// calledFunction returns a key if it could name a function, as the changes of module.run do.
func calledFunction(key string) string {
	if strings.Count(key, ".") == 1 {
		return key
	}
	return ""
}
