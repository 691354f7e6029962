package jobs

import (
	"slices"
	"strings"

	"github.com/pinch/pinch/internal/lang/lazy"
	"github.com/pinch/pinch/internal/lang/value"
)

// storedArguments returns the arguments in Salt's form, without inline pillar.
func storedArguments(args value.Args) any {
	list := value.ListOf(args.Positional)
	if args.Named.Len() > 0 {
		named := args.Named.Clone()
		named.Set("__kwarg__", true)
		list.Append(named)
	}
	return withoutInlinePillar(list)
}

// withoutInlinePillar looks at every depth, and in text, since state.high, salt.cmd and publish pass arguments on.
func withoutInlinePillar(v any) any {
	switch v := v.(type) {
	case string:
		if strings.HasPrefix(strings.TrimLeft(v, `["' `), "pillar=") {
			return "pillar=" + LeftOut
		}
	case *value.List, value.Tuple:
		items, _ := value.Items(v)
		kept := value.NewList()
		for _, item := range items {
			kept.Append(withoutInlinePillar(item))
		}
		return kept
	case *value.Dict:
		kept := value.NewDict()
		for key, item := range v.All() {
			if key == "pillar" {
				item = LeftOut
			}
			kept.Set(key, withoutInlinePillar(item))
		}
		return kept
	}
	return v
}

// pillarReader finds the names of the functions that return pillar. Those of config look there after the options and grains.
var pillarReader = lazy.Regexp(`pillar\.|config\.(get|option|merge)\b`)

func isPillar(function string) bool {
	if !strings.HasPrefix(function, "pillar.") && !strings.HasPrefix(function, "config.") {
		return false // as most of the keys in a return do, without the cost of a search
	}
	found := pillarReader().FindStringIndex(function)
	return found != nil && found[0] == 0
}

// relays reports whether a function returns what another does, which one of its arguments names.
func relays(function string) bool {
	return slices.Contains([]string{"salt.cmd", "mine.get", "publish.publish", "publish.full_data"}, function)
}

// returnsPillar reports whether a job reads pillar, itself or through a function that relays.
func (job Job) returnsPillar() bool {
	function := strings.TrimPrefix(job.Function, "runner.")
	if !relays(function) {
		return isPillar(function)
	}
	return pillarReader().MatchString(value.Repr(value.Tuple{value.Tuple(job.Args.Positional), job.Args.Named.Get("fun")}))
}

// storedReturn returns what a record keeps of a host's return.
func (job Job) storedReturn(returned any) any {
	switch {
	case job.returnsPillar():
		return LeftOut
	case strings.Contains(job.Function, "state.") && strings.Contains(job.Function, "show_"):
		return withoutInlinePillar(returned) // which steps hand to their hosts
	}
	return withoutPillar(returned)
}

// withoutPillar leaves out what pillar.* returned to a step or a state.
func withoutPillar(returned any) any {
	dict, ok := returned.(*value.Dict)
	if !ok {
		return returned
	}
	kept := dict // and copied only if something is left out
	for key, original := range dict.All() {
		name, _ := key.(string)
		item := original
		switch state, _ := item.(*value.Dict); {
		case isPillar(name) && strings.Count(name, ".") == 1: // as in the changes of module.run
			item = LeftOut
		case mayCallPillar(name) && state.Has("__run_num__"):
			state = state.Clone()
			if state.Set("changes", value.NewDict("ret", LeftOut)); state.Get("result") == false {
				state.Set("comment", LeftOut) // which quotes the return
			}
			item = state
		case mayCallPillar(name): // as in the changes of salt.parallel_runners
			item = LeftOut
		}
		item = withoutPillar(item)
		if inner, isDict := item.(*value.Dict); item == LeftOut || isDict && inner != original {
			if kept == dict {
				kept = dict.Clone()
			}
			kept.Set(key, item)
		}
	}
	return kept
}

// mayCallPillar goes by a state's key, which has the name of the function that it calls but not the arguments.
func mayCallPillar(stateKey string) bool {
	if !strings.HasPrefix(stateKey, "salt_|-") && !strings.HasPrefix(stateKey, "module_|-") {
		return false
	}
	parts := strings.Split(stateKey, "_|-")
	return len(parts) == 4 && (isPillar(parts[2]) || relays(parts[2]))
}
