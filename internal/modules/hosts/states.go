package hosts

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/pinch/pinch/internal/engine"
	"github.com/pinch/pinch/internal/lang/value"
)

// Pair is a name and its addresses.
type Pair struct {
	// Name is the host name.
	Name string `arg:"name,required"`
	// IP is an address, or a list of them.
	IP []string `arg:"ip,required"`
}

// Present makes sure that the hosts file gives a name for some addresses.
type Present struct {
	Pair
	// Comment goes at the end of each address's line.
	Comment string `arg:"comment"`
	// Clean removes the name from every other address.
	Clean bool `arg:"clean"`
}

// Check implements engine.Checker.
func (s Present) Check(ctx context.Context, job *engine.Job) (engine.Plan, error) {
	s.Comment = strings.TrimSpace(s.Comment)
	for _, address := range s.IP {
		if err := check(address, strings.Fields(s.Name), s.Comment); err != nil {
			return engine.Plan{}, err
		}
	}
	t, err := load(ctx, job)
	if err != nil {
		return engine.Plan{}, err
	}
	changes := s.edit(&t)
	plan := engine.Satisfied("The hosts file already has %s", s.Name)
	if changes.Len() > 0 {
		plan = planEdit(job, "the entries for "+s.Name, changes, func(t *table) { s.edit(t) })
		plan.Preview = changes
	}
	for _, address := range t.addressesOf(s.Name) {
		if !slices.Contains(s.IP, address) {
			plan.Warnings = append(plan.Warnings, fmt.Sprintf("%s also has the address %s; list it under ip, or set clean", s.Name, address))
		}
	}
	return plan, nil
}

func (s Present) edit(t *table) *value.Dict {
	changes := value.NewDict()
	note := func(kind, address, what string) {
		if !changes.Has(kind) {
			changes.Set(kind, value.NewDict())
		}
		changes.Dict(kind).Set(address, value.NewList(what))
	}
	names := strings.Fields(s.Name)
	for _, address := range s.IP {
		for _, name := range names {
			if !t.has(address, name) {
				t.add(address, name)
				note("added", address, s.Name)
			}
		}
		if _, comment := t.entry(address); s.Comment != "" && comment != s.Comment {
			t.annotate(address, s.Comment)
			note("comment_added", address, s.Comment)
		}
	}
	for _, name := range names {
		for _, address := range t.addressesOf(name) {
			if s.Clean && !slices.Contains(s.IP, address) {
				t.remove(address, name)
				note("removed", address, s.Name)
			}
		}
	}
	return changes
}

func planEdit(job *engine.Job, what string, changes *value.Dict, edit func(*table)) engine.Plan {
	return engine.Plan{
		Comment: "Would change " + what,
		Apply: func(ctx context.Context) (engine.Outcome, error) {
			if err := update(ctx, job, edit); err != nil {
				return engine.Outcome{}, err
			}
			return engine.Outcome{Comment: "Changed " + what, Changes: changes}, nil
		},
	}
}

// Absent makes sure that the hosts file does not give a name for some addresses.
type Absent struct{ Pair }

// Check implements engine.Checker.
func (s Absent) Check(ctx context.Context, job *engine.Job) (engine.Plan, error) {
	t, err := load(ctx, job)
	if !slices.ContainsFunc(s.IP, func(address string) bool { return t.has(address, s.Name) }) {
		return engine.Satisfied("The hosts file does not give %s for %s", s.Name, strings.Join(s.IP, ", ")), err
	}
	return planEdit(job, "the entries for "+s.Name, value.NewDict("host", s.Name), func(t *table) {
		for _, address := range s.IP {
			t.remove(address, s.Name)
		}
	}), nil
}

// Only makes sure that an address has exactly the given names in the hosts file.
type Only struct {
	// Name is the address.
	Name string `arg:"name,required"`
	// Hostnames lists the names. An empty list removes the address.
	Hostnames []string `arg:"hostnames,required"`
}

// Check implements engine.Checker.
func (s Only) Check(ctx context.Context, job *engine.Job) (engine.Plan, error) {
	names := strings.Fields(strings.Join(s.Hostnames, " "))
	if err := check(s.Name, names, ""); err != nil {
		return engine.Plan{}, err
	}
	t, err := load(ctx, job)
	current, _ := t.entry(s.Name)
	if slices.Equal(current, names) {
		return engine.Satisfied("%s already has just these names", s.Name), err
	}
	before, after := strings.Join(current, " "), strings.Join(names, " ")
	return planEdit(job, fmt.Sprintf("the names of %s from '%s' to '%s'", s.Name, before, after),
		value.NewDict(s.Name, value.NewDict("old", before, "new", after)), func(t *table) { t.set(s.Name, names, "") }), err
}
