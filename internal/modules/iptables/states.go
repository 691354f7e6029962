package iptables

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/pinch/pinch/internal/engine"
	"github.com/pinch/pinch/internal/lang/bind"
	"github.com/pinch/pinch/internal/lang/value"
	"github.com/pinch/pinch/internal/modules/internal/tool"
)

// Subject holds what the states that change a chain's rules share.
type Subject struct {
	// A label, which is not part of the rule.
	Name string `arg:"name"`
	chainArgs
	// True saves the running rules to the file that the system loads at boot, and a path to that file.
	Save any `arg:"save"`
}

// saving extends a plan to save the rules, even if it has nothing else to do.
func (s Subject) saving(ctx context.Context, job *engine.Job, plan engine.Plan) (engine.Plan, error) {
	if !value.Truth(s.Save) {
		return plan, nil
	}
	file := saveArgs{Stack: s.Stack}
	file.Filename, _ = s.Save.(string)
	write := func(ctx context.Context) error {
		_, err := save(ctx, job, file)
		return err
	}
	stale, err := file.stale(ctx, job)
	if apply := plan.Apply; apply != nil {
		plan.Apply = func(ctx context.Context) (engine.Outcome, error) {
			outcome, err := apply(ctx)
			if err != nil {
				return outcome, err
			}
			return outcome, write(ctx)
		}
	} else if stale {
		plan = tool.Change(plan.Comment+". The rule set", "saved", nil, write)
	}
	return plan, err
}

// Rule describes a rule, or several.
type Rule struct {
	Subject
	// The rule's number in its chain, from 1. For insert, a negative number counts from the end.
	Position string `arg:"position"`
	// Several rules, each a mapping of these arguments. They inherit none.
	Rules []*value.Dict `arg:"rules"`
	// Every other argument is an option of iptables, such as source, dport or jump. A value that starts with
	// "!" or "not " is negated. connstate stands for --state, name_ for --name, and if and of for -i and -o.
	Options *value.Dict `arg:"**"`
}

// planner plans for one rule, given its text.
type planner func(Rule, context.Context, *engine.Job, string) (engine.Plan, error)

func (r Rule) plan(ctx context.Context, job *engine.Job, planOne planner) (engine.Plan, error) {
	if r.Rules != nil {
		return r.planAll(ctx, job, planOne)
	}
	text, err := build(r.Options)
	if err != nil {
		return engine.Plan{}, err
	}
	plan, err := planOne(r, ctx, job, text)
	if err != nil {
		return tool.Unread(err)
	}
	return r.saving(ctx, job, plan)
}

func (r Rule) planAll(ctx context.Context, job *engine.Job, planOne planner) (engine.Plan, error) {
	var rules []Rule
	var comments []string
	pending := false
	for i, fields := range r.Rules {
		rule, err := bind.Fields[Rule](fields)
		var plan engine.Plan
		if err == nil {
			plan, err = rule.plan(ctx, job, planOne)
		}
		if err != nil {
			return plan, fmt.Errorf("rule %d: %w", i+1, err)
		}
		rules, comments, pending = append(rules, rule), append(comments, plan.Comment), pending || plan.Apply != nil
	}
	all := engine.Plan{Comment: strings.Join(comments, "\n")}
	if pending {
		all.Apply = func(ctx context.Context) (engine.Outcome, error) { return applyAll(ctx, job, rules, planOne) }
	}
	return r.saving(ctx, job, all)
}

// applyAll plans each rule again, since those before it may have changed its chain.
func applyAll(ctx context.Context, job *engine.Job, rules []Rule, planOne planner) (engine.Outcome, error) {
	var all engine.Outcome
	var names []string
	for _, rule := range rules {
		plan, err := rule.plan(ctx, job, planOne)
		outcome := engine.Outcome{Comment: plan.Comment}
		if err == nil && plan.Apply != nil {
			outcome, err = plan.Apply(ctx)
		}
		if outcome.Changes.Len() > 0 {
			names = append(names, rule.Name)
			all.Changes = changed(names)
		}
		all.Comment = strings.TrimSpace(all.Comment + "\n" + outcome.Comment)
		if err != nil {
			return all, err
		}
	}
	return all, nil
}

func (r Rule) add(ctx context.Context, job *engine.Job, text string, apply func(context.Context) error) (engine.Plan, error) {
	if there, err := r.has(ctx, job, text); there || err != nil {
		return engine.Satisfied("%s already has the rule %s", r.chainArgs, text), err
	}
	return tool.Change("The rule "+text, "added to "+r.String(), changed(r.Name), apply), nil
}

func (r Rule) append(ctx context.Context, job *engine.Job, text string) (engine.Plan, error) {
	return r.add(ctx, job, text, func(ctx context.Context) error { return r.onRule(ctx, job, "-A", text) })
}

func (r Rule) insertAtPosition(ctx context.Context, job *engine.Job, text string) (engine.Plan, error) {
	position, err := strconv.Atoi(cmp.Or(r.Position, "1"))
	if err != nil || position == 0 {
		return engine.Plan{}, fmt.Errorf("position must be a number other than 0, not %q", r.Position)
	}
	return r.add(ctx, job, text, func(ctx context.Context) error { return r.insert(ctx, job, position, text) })
}

func (r Rule) delete(ctx context.Context, job *engine.Job, text string) (engine.Plan, error) {
	var there bool
	var err error
	if text != "" {
		there, err = r.has(ctx, job, text)
	} else {
		position, _ := strconv.Atoi(r.Position)
		if position < 1 {
			return engine.Plan{}, errors.New("describe the rule, or give its position as a number from 1")
		}
		var found contents
		found, err = r.read(ctx, job)
		there, text = position <= found.rules, r.Position
	}
	if !there || err != nil {
		return engine.Satisfied("%s has no rule %s", r.chainArgs, text), err
	}
	return tool.Change("The rule "+text, "deleted from "+r.String(), changed(r.Name), func(ctx context.Context) error {
		return r.onRule(ctx, job, "-D", text)
	}), nil
}

// Append adds a rule to the end of a chain, unless the chain has it anywhere.
type Append struct{ Rule }

// Check implements engine.Checker.
func (a Append) Check(ctx context.Context, job *engine.Job) (engine.Plan, error) {
	return a.plan(ctx, job, Rule.append)
}

// Insert adds a rule at a position, by default the first, unless the chain has it anywhere.
type Insert struct{ Rule }

// Check implements engine.Checker.
func (i Insert) Check(ctx context.Context, job *engine.Job) (engine.Plan, error) {
	return i.plan(ctx, job, Rule.insertAtPosition)
}

// Delete deletes a rule. Given only a position, it deletes whichever rule is there, on every run.
type Delete struct{ Rule }

// Check implements engine.Checker.
func (d Delete) Check(ctx context.Context, job *engine.Job) (engine.Plan, error) {
	return d.plan(ctx, job, Rule.delete)
}
