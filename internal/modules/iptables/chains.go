package iptables

import (
	"context"
	"errors"

	"github.com/pinch/pinch/internal/engine"
	"github.com/pinch/pinch/internal/lang/value"
	"github.com/pinch/pinch/internal/modules/internal/tool"
)

// changed returns the changes of every iptables state, under Salt's key.
func changed(name any) *value.Dict { return value.NewDict("locale", name) }

// OwnChain names a chain that is not built in.
type OwnChain struct {
	// The chain.
	Name string `arg:"name,required"`
	// The table, such as filter or nat.
	Table string `arg:"table" default:"filter"`
	Stack
}

func (o OwnChain) chain() chainArgs { return chainArgs{Place{o.Table, o.Name}, o.Stack} }

// ChainPresent makes sure that a chain exists.
type ChainPresent struct{ OwnChain }

// Check implements engine.Checker.
func (c ChainPresent) Check(ctx context.Context, job *engine.Job) (engine.Plan, error) {
	chain := c.chain()
	found, err := chain.read(ctx, job)
	if err != nil {
		return tool.Unread(err)
	}
	if found.exists {
		return engine.Satisfied("%s already exists", chain), nil
	}
	return tool.Change(chain.String(), "created", changed(c.Name), func(ctx context.Context) error {
		return chain.do(ctx, job, "-N")
	}), nil
}

// ChainAbsent deletes a chain, with its rules. While a rule jumps to the chain, it fails and changes nothing.
type ChainAbsent struct{ OwnChain }

// Check implements engine.Checker.
func (c ChainAbsent) Check(ctx context.Context, job *engine.Job) (engine.Plan, error) {
	chain := c.chain()
	found, err := chain.read(ctx, job)
	switch {
	case err != nil:
		return tool.Unread(err)
	case !found.exists:
		return engine.Satisfied("%s is already absent", chain), nil
	case found.policy != "":
		return engine.Plan{}, errors.New("a built-in chain cannot be deleted; iptables.flush empties it")
	}
	return tool.Change(chain.String(), "deleted", changed(c.Name), func(ctx context.Context) error {
		if err := c.unused(ctx, job); err != nil {
			return err
		}
		if err := chain.do(ctx, job, "-F"); err != nil {
			return err
		}
		return chain.do(ctx, job, "-X")
	}), nil
}

// unused keeps a chain that cannot be deleted from being emptied first.
func (c ChainAbsent) unused(ctx context.Context, job *engine.Job) error {
	tables, err := getRules(ctx, job, c.Stack)
	for name, chain := range tables.Dict(c.Table).All() {
		rules, _ := value.Items(chain.(*value.Dict).Get("rules"))
		for _, rule := range rules {
			for _, option := range []string{"jump", "goto"} {
				if targets, _ := value.Items(rule.(*value.Dict).Get(option)); value.Contains(targets, c.Name) {
					return errors.New("a rule of " + value.Str(name) + " leads to " + c.Name + "; delete that rule first")
				}
			}
		}
	}
	return err
}

// SetPolicy sets what becomes of the packets that no rule of a built-in chain matches.
type SetPolicy struct {
	Subject
	// ACCEPT or DROP.
	Policy string `arg:"policy,required"`
}

// Check implements engine.Checker.
func (s SetPolicy) Check(ctx context.Context, job *engine.Job) (engine.Plan, error) {
	if s.Chain == "" {
		return engine.Plan{}, errors.New("the argument 'chain' is missing")
	}
	found, err := s.read(ctx, job)
	if err != nil {
		return tool.Unread(err)
	}
	plan := engine.Satisfied("The policy of %s is already %s", s.chainArgs, s.Policy)
	if found.policy != s.Policy {
		plan = tool.Change("The policy of "+s.String(), "set to "+s.Policy, changed(s.Name), func(ctx context.Context) error {
			return s.do(ctx, job, "-P", s.Policy)
		})
	}
	return s.saving(ctx, job, plan)
}

// Flush deletes the rules of a chain or, without one, of a whole table.
type Flush struct{ Subject }

// Check implements engine.Checker.
func (f Flush) Check(ctx context.Context, job *engine.Job) (engine.Plan, error) {
	found, err := f.read(ctx, job)
	if err != nil {
		return tool.Unread(err)
	}
	if !found.exists {
		return engine.Blocked(nil, errors.New(f.String()+" does not exist")), nil
	}
	plan := engine.Satisfied("%s has no rules", f.chainArgs)
	if found.rules > 0 {
		plan = tool.Change(f.String(), "flushed", changed(f.Name), func(ctx context.Context) error { return f.do(ctx, job, "-F") })
	}
	return f.saving(ctx, job, plan)
}
