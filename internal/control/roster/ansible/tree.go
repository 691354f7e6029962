package ansible

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/pinch/pinch/internal/control/roster/nodeset"
	"github.com/pinch/pinch/internal/lang/bind"
	"github.com/pinch/pinch/internal/lang/source"
	"github.com/pinch/pinch/internal/lang/value"
)

// tree is the groups and hosts of the sources read so far.
type tree struct {
	groups map[string]*group
	hosts  map[string]*member
	order  []*member
}

type group struct {
	name    string
	pos     source.Pos
	vars    *value.Dict
	parents []*group
	depth   int // the longest way up to all; 0 until measured
}

type member struct {
	Host
	groups []*group
}

func newTree() *tree {
	t := &tree{groups: map[string]*group{}, hosts: map[string]*member{}}
	t.group("all", source.Pos{})
	t.group("ungrouped", source.Pos{})
	return t
}

// group returns the group of a name, which it makes if that is new.
func (t *tree) group(name string, pos source.Pos) *group {
	if t.groups[name] == nil {
		t.groups[name] = &group{name: name, pos: pos, vars: value.NewDict()}
	}
	return t.groups[name]
}

func (g *group) adopt(child *group) {
	if !slices.Contains(child.parents, g) {
		child.parents = append(child.parents, g)
	}
}

// addHost puts a host in a group.
func (t *tree) addHost(g *group, name string, pos source.Pos) *member {
	host := t.hosts[name]
	if host == nil {
		host = &member{Host: Host{Name: name, Vars: value.NewDict(), Pos: pos}}
		t.hosts[name], t.order = host, append(t.order, host)
	}
	if g.name != "all" && g.name != "ungrouped" && !slices.Contains(host.groups, g) {
		host.groups = append(host.groups, g)
	}
	return host
}

// addPattern puts in a group the hosts of a pattern, such as web[1:3]:2222.
func (t *tree) addPattern(g *group, pattern string, vars *value.Dict, pos source.Pos) error {
	if name, _, found := strings.Cut(pattern, "="); found { // the rest may be a password
		return source.Errorf(pos, "the variable %s needs a host before it, or a section such as [%s:vars]", name, g.name)
	}
	names, port, err := expand(pattern)
	if err != nil {
		return source.Errorf(pos, "the host '%s': %w", pattern, err)
	}
	for _, name := range names {
		isNew := t.hosts[name] == nil
		host := t.addHost(g, name, pos)
		if isNew && port != 0 {
			host.Vars.Set("ansible_port", port)
		}
		host.Vars.Update(vars)
	}
	if len(t.order) > nodeset.Limit {
		return source.Errorf(pos, "the inventory has more than %d hosts", nodeset.Limit)
	}
	return nil
}

// measure sets a group's depth, and finds cycles.
func (g *group) measure() error {
	const measuring = -1
	switch {
	case g.depth == measuring:
		return source.Errorf(g.pos, "the group '%s' is among its own children", g.name)
	case g.name == "all" && len(g.parents) > 0:
		return source.Errorf(g.parents[0].pos, "'all' cannot be a child of '%s'", g.parents[0].name)
	case g.depth > 0 || g.name == "all":
		return nil
	}
	g.depth = measuring
	deepest := 0
	for _, parent := range g.parents {
		if err := parent.measure(); err != nil {
			return err
		}
		deepest = max(deepest, parent.depth)
	}
	g.depth = deepest + 1
	return nil
}

const priorityVar = "ansible_group_priority"

func (g *group) priority() int {
	if priority, err := bind.As[int](g.vars.Get(priorityVar)); err == nil && g.vars.Has(priorityVar) {
		return priority
	}
	return 1
}

// groupsOf returns every group that a host is in, with those whose variables win last.
func (t *tree) groupsOf(host *member) []*group {
	groups := append([]*group{t.groups["all"]}, host.groups...)
	if len(host.groups) == 0 {
		groups = append(groups, t.groups["ungrouped"])
	}
	for i := 0; i < len(groups); i++ {
		for _, parent := range groups[i].parents {
			if !slices.Contains(groups, parent) {
				groups = append(groups, parent)
			}
		}
	}
	slices.SortFunc(groups, func(a, b *group) int {
		return cmp.Or(cmp.Compare(a.depth, b.depth), cmp.Compare(a.priority(), b.priority()), cmp.Compare(a.name, b.name))
	})
	return groups
}

// resolve gives each host its variables: the inventory's for groups, then group_vars, then its own, then host_vars.
func (t *tree) resolve(beside varsFolders) (*Inventory, error) {
	names := slices.Sorted(maps.Keys(t.groups))
	inventory := &Inventory{Groups: map[string][]string{}}
	for _, name := range names {
		if err := t.groups[name].measure(); err != nil {
			return nil, err
		}
		inventory.Groups[name] = nil
	}
	groupVars, err := beside.read("group_vars", func(name string) bool { return t.groups[name] != nil })
	if err != nil {
		return nil, err
	}
	hostVars, err := beside.read("host_vars", func(name string) bool { return t.hosts[name] != nil })
	if err != nil {
		return nil, err
	}
	for _, host := range t.order {
		vars, groups := value.NewDict(), t.groupsOf(host)
		for _, g := range groups {
			vars.Update(g.vars)
			inventory.Groups[g.name] = append(inventory.Groups[g.name], host.Name)
		}
		vars.Delete(priorityVar)
		for _, g := range groups {
			vars.Update(groupVars[g.name])
		}
		vars.Update(host.Vars)
		vars.Update(hostVars[host.Name])
		inventory.Hosts = append(inventory.Hosts, Host{Name: host.Name, Vars: vars, Pos: host.Pos})
	}
	return inventory, nil
}

// mapping returns v if it is a mapping or nothing.
func mapping(v any, what string, pos source.Pos) (*value.Dict, error) {
	dict, ok := v.(*value.Dict)
	if !ok && v != nil {
		return nil, source.Errorf(pos, "%s must be a mapping, not this %s", what, value.TypeName(v))
	}
	return dict, nil
}
