// Package iptables is Salt's iptables module: the chains and rules of the Linux packet filter.
package iptables

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/pinch/pinch/internal/engine"
	"github.com/pinch/pinch/internal/host"
	"github.com/pinch/pinch/internal/lang/shell"
	"github.com/pinch/pinch/internal/modules/internal/tool"
)

// Module returns the iptables states and functions.
func Module() engine.Module {
	return engine.Module{
		Name: "iptables",
		States: []engine.StateFunction{
			engine.State[Append]("append"),
			engine.State[Insert]("insert"),
			engine.State[Delete]("delete"),
			engine.State[ChainPresent]("chain_present"),
			engine.State[ChainAbsent]("chain_absent"),
			engine.State[SetPolicy]("set_policy"),
			engine.State[Flush]("flush"),
		},
		Functions: tool.OfferedWith([]string{"iptables"},
			engine.Func("version", version),
			engine.Func("build_rule", buildRule),
			engine.Func("get_rules", getRules),
			engine.Func("get_saved_rules", getSavedRules),
			engine.Func("get_policy", getPolicy),
			engine.Func("get_saved_policy", getSavedPolicy),
			engine.Func("set_policy", setPolicy),
			engine.Func("save", save),
			engine.Func("check", check),
			engine.Func("check_chain", checkChain),
			engine.Func("new_chain", newChain),
			engine.Func("delete_chain", deleteChain),
			engine.Func("append", appendRule),
			engine.Func("insert", insertRule),
			engine.Func("delete", deleteRule),
			engine.Func("flush", flush),
		),
	}
}

// Stack picks iptables or ip6tables.
type Stack struct {
	// ipv4 or ipv6.
	Family string `arg:"family" default:"ipv4"`
}

func (s Stack) program() string {
	if s.Family == "ipv6" {
		return "ip6tables"
	}
	return "iptables"
}

// Place names a chain.
type Place struct {
	// The table, such as filter or nat.
	Table string `arg:"table" default:"filter"`
	// The chain, such as INPUT.
	Chain string `arg:"chain"`
}

type chainArgs struct {
	Place
	Stack
}

func (c chainArgs) String() string {
	return strings.TrimSpace(c.program() + " " + c.Table + " " + c.Chain)
}

// run gives a command, such as -A, for the chain. Only -F and -S go without one.
func (c chainArgs) run(ctx context.Context, job *engine.Job, command string, words ...string) (string, error) {
	if err := tool.Operands(c.Chain); err != nil {
		return "", err
	}
	if c.Chain == "" && command != "-F" && command != "-S" {
		return "", errors.New("the argument 'chain' is missing")
	}
	argv := tool.Words{c.program(), "--wait", "-t", c.Table, command}
	argv.Flag(c.Chain, c.Chain != "")
	return job.Host.Output(ctx, append(argv, words...)...)
}

func (c chainArgs) do(ctx context.Context, job *engine.Job, command string, words ...string) error {
	_, err := c.run(ctx, job, command, words...)
	return err
}

// onRule gives a command for a rule, after any words that precede it.
func (c chainArgs) onRule(ctx context.Context, job *engine.Job, command, rule string, before ...string) error {
	words, err := shell.Split(rule)
	if err != nil {
		return fmt.Errorf("the rule %q: %w", rule, err)
	}
	if len(words) == 0 {
		return errors.New("the rule is empty")
	}
	return c.do(ctx, job, command, append(before, words...)...)
}

func (c chainArgs) has(ctx context.Context, job *engine.Job, rule string) (bool, error) {
	err := c.onRule(ctx, job, "-C", rule)
	// Status 2 is for a rule that cannot exist yet, such as a jump to a missing chain.
	if code := tool.ExitCode(err); code == 1 || code == 2 {
		return false, nil
	}
	return err == nil, err
}

// contents is what a chain, or a whole table, holds.
type contents struct {
	exists bool
	policy string
	rules  int
}

func (c chainArgs) read(ctx context.Context, job *engine.Job) (contents, error) {
	listing, err := chainArgs{Place{Table: c.Table}, c.Stack}.run(ctx, job, "-S")
	var found contents
	for line := range strings.Lines(listing) {
		words := strings.Fields(line)
		if len(words) < 2 || c.Chain != "" && words[1] != c.Chain {
			continue
		}
		found.exists = true
		switch {
		case words[0] == "-A":
			found.rules++
		case words[0] == "-P" && len(words) > 2:
			found.policy = words[2]
		}
	}
	return found, err
}

// insert counts a negative position from the end, where -1 is before the last rule.
func (c chainArgs) insert(ctx context.Context, job *engine.Job, position int, rule string) error {
	if position < 0 {
		found, err := c.read(ctx, job)
		if err != nil {
			return err
		}
		position = max(found.rules+position+1, 1)
	}
	return c.onRule(ctx, job, "-I", rule, strconv.Itoa(position))
}

// complaint returns what iptables said of its failure, or the value that stands for success.
func complaint(success any, err error) (engine.Return, error) {
	if exit, ok := errors.AsType[*host.ExitError](err); ok {
		return engine.Return{Value: strings.TrimSpace(exit.Stderr), Code: exit.Code}, nil
	}
	return engine.Return{Value: success}, err
}

// version returns the version of iptables, such as v1.8.9.
func version(ctx context.Context, job *engine.Job, args Stack) (string, error) {
	out, err := job.Host.Output(ctx, args.program(), "--version")
	_, rest, _ := strings.Cut(strings.TrimSpace(out), " ")
	number, _, _ := strings.Cut(rest, " ")
	return number, err
}

type policyArgs struct {
	Place
	// ACCEPT or DROP.
	Policy string `arg:"policy,required"`
	Stack
}

// setPolicy sets what becomes of packets that no rule matches. It returns empty text, or the error.
func setPolicy(ctx context.Context, job *engine.Job, args policyArgs) (engine.Return, error) {
	return complaint("", chainArgs{args.Place, args.Stack}.do(ctx, job, "-P", args.Policy))
}

type ruleArgs struct {
	Place
	// The rule, as it would follow the chain on the command line.
	Rule string `arg:"rule,required"`
	Stack
}

// check reports whether a chain has a rule.
func check(ctx context.Context, job *engine.Job, args ruleArgs) (bool, error) {
	return chainArgs{args.Place, args.Stack}.has(ctx, job, args.Rule)
}

// checkChain reports whether a chain exists.
func checkChain(ctx context.Context, job *engine.Job, args chainArgs) (bool, error) {
	found, err := args.read(ctx, job)
	return found.exists && args.Chain != "", err
}

// newChain creates a chain. It returns True, or the error.
func newChain(ctx context.Context, job *engine.Job, args chainArgs) (engine.Return, error) {
	return complaint(true, args.do(ctx, job, "-N"))
}

// deleteChain deletes an empty chain. It returns True, or the error.
func deleteChain(ctx context.Context, job *engine.Job, args chainArgs) (engine.Return, error) {
	return complaint(true, args.do(ctx, job, "-X"))
}

// appendRule adds a rule to the end of a chain. It returns False if the chain has it already.
func appendRule(ctx context.Context, job *engine.Job, args ruleArgs) (bool, error) {
	if there, err := check(ctx, job, args); there || err != nil {
		return false, err
	}
	return true, chainArgs{args.Place, args.Stack}.onRule(ctx, job, "-A", args.Rule)
}

type positionArgs struct {
	Place
	// The rule's number, from 1.
	Position int `arg:"position"`
	// The rule, as it would follow the chain on the command line.
	Rule string `arg:"rule"`
	Stack
}

// insertRule adds a rule at a position. It returns empty text, False if the chain has it already, or the error.
func insertRule(ctx context.Context, job *engine.Job, args positionArgs) (engine.Return, error) {
	chain := chainArgs{args.Place, args.Stack}
	if there, err := chain.has(ctx, job, args.Rule); there || err != nil {
		return engine.Return{Value: false}, err
	}
	return complaint("", chain.insert(ctx, job, args.Position, args.Rule))
}

// deleteRule deletes a rule, given either whole or by position. It returns empty text, or the error.
func deleteRule(ctx context.Context, job *engine.Job, args positionArgs) (engine.Return, error) {
	if args.Position != 0 {
		if args.Rule != "" {
			return engine.Return{}, errors.New("give a position or a rule, not both")
		}
		args.Rule = strconv.Itoa(args.Position)
	}
	return complaint("", chainArgs{args.Place, args.Stack}.onRule(ctx, job, "-D", args.Rule))
}

// flush deletes the rules of a chain, or of a whole table. It returns empty text, or the error.
func flush(ctx context.Context, job *engine.Job, args chainArgs) (engine.Return, error) {
	return complaint("", args.do(ctx, job, "-F"))
}
