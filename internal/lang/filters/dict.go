package filters

import (
	"errors"
	"fmt"
	"strings"

	"github.com/pinch/pinch/internal/lang/data"
	"github.com/pinch/pinch/internal/lang/jmespath"
	"github.com/pinch/pinch/internal/lang/value"
)

func dictFilters() map[string]Filter {
	return map[string]Filter{
		"traverse":              total(traverse),
		"json_query":            typed(func(a queryArgs) (any, error) { return jmespath.Search(string(a.Expr), a.Data) }),
		"set_dict_key_value":    changingKey(func(_, v any) (any, error) { return v, nil }),
		"update_dict_key_value": changingKey(updated),
		"append_dict_key_value": changingKey(func(old, v any) (any, error) { return extended(old, value.Tuple{v}) }),
		"extend_dict_key_value": changingKey(extended),
		"compare_dicts":         total(compareDicts),
		"to_entries":            unary(toEntries),
		"from_entries":          unary(fromEntries),
	}
}

type queryArgs struct {
	Data any  `arg:"data,required"`
	Expr text `arg:"expr,required"`
}

type traverseArgs struct {
	Data      any    `arg:"data,required"`
	Key       any    `arg:"key,required"`
	Default   any    `arg:"default"`
	Delimiter string `arg:"delimiter"`
}

func traverse(a traverseArgs) any {
	if v, found := data.TraverseKey(a.Data, a.Key, a.Delimiter); found {
		return v
	}
	return a.Default
}

type keyArgs struct {
	Dict      *value.Dict `arg:"in_dict,required"`
	Key       text        `arg:"keys,required"`
	Value     any         `arg:"value,required"`
	Delimiter string      `arg:"delimiter"`
	Ordered   bool        `arg:"ordered_dict"` // every mapping is
}

// changingKey makes a filter that changes a nested key in place, and returns the whole mapping.
func changingKey(change func(old, v any) (any, error)) Filter {
	return typed(func(a keyArgs) (*value.Dict, error) {
		if a.Dict == nil {
			return nil, errors.New("needs a mapping, not None")
		}
		parent, last := data.Parent(a.Dict, string(a.Key), a.Delimiter)
		changed, err := change(parent.Get(last), a.Value)
		if err != nil {
			return nil, fmt.Errorf("at '%s': %w", a.Key, err)
		}
		parent.Set(last, changed)
		return a.Dict, nil
	})
}

func updated(old, v any) (any, error) {
	if old == nil {
		old = value.NewDict()
	}
	dict, ok := old.(*value.Dict)
	more, isDict := v.(*value.Dict)
	pairs, isPairs := value.Items(v)
	if !ok || !isDict && !isPairs {
		return nil, fmt.Errorf("cannot update this %s with this %s", value.TypeName(old), value.TypeName(v))
	}
	dict.Update(more)
	for _, item := range pairs {
		pair, _ := value.Items(item)
		if len(pair) != 2 || !value.Hashable(pair[0]) {
			return nil, errors.New("cannot update a mapping with a list that is not of keys and values")
		}
		dict.Set(pair[0], pair[1])
	}
	return dict, nil
}

func extended(old, v any) (any, error) {
	if old == nil {
		old = value.NewList()
	}
	list, ok := old.(*value.List)
	items, iterable := iterate(v)
	if !ok {
		return nil, fmt.Errorf("cannot add to this %s, which is not a list", value.TypeName(old))
	} else if !iterable {
		return nil, fmt.Errorf("cannot extend a list with this %s", value.TypeName(v))
	}
	list.Append(items...)
	return list, nil
}

type compareArgs struct {
	Old *value.Dict `arg:"old"`
	New *value.Dict `arg:"new"`
}

func compareDicts(a compareArgs) *value.Dict {
	changes := value.NewDict()
	for key, now := range a.New.All() {
		if before, had := a.Old.Lookup(key); !had {
			changes.Set(key, value.NewDict("old", "", "new", now))
		} else if !value.Equal(before, now) {
			changes.Set(key, value.NewDict("old", before, "new", now))
		}
	}
	for key, before := range a.Old.All() {
		if !a.New.Has(key) {
			changes.Set(key, value.NewDict("new", "", "old", before))
		}
	}
	return changes
}

func toEntries(v any) (*value.List, error) {
	entries := value.NewList()
	switch v := v.(type) {
	case *value.Dict:
		for key, item := range v.All() {
			entries.Append(value.NewDict("key", key, "value", item))
		}
	case *value.List:
		for i, item := range v.Items {
			entries.Append(value.NewDict("key", i, "value", item))
		}
	default:
		return nil, fmt.Errorf("needs a mapping or a list, not this %s", value.TypeName(v))
	}
	return entries, nil
}

func fromEntries(entries []*value.Dict) (*value.Dict, error) {
	dict := value.NewDict()
	for _, entry := range entries {
		fields := map[string]any{}
		for name, v := range entry.All() {
			fields[strings.ToLower(value.Str(name))] = v
		}
		key := fields["key"]
		if key == nil {
			key = fields["name"]
		}
		if !value.Hashable(key) {
			return nil, fmt.Errorf("a %s cannot be a key", value.TypeName(key))
		} else if key != nil {
			dict.Set(key, fields["value"])
		}
	}
	return dict, nil
}
