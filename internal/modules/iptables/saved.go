package iptables

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pinch/pinch/internal/engine"
	"github.com/pinch/pinch/internal/host"
	"github.com/pinch/pinch/internal/lang/bind"
	"github.com/pinch/pinch/internal/lang/pyre"
	"github.com/pinch/pinch/internal/lang/shell"
	"github.com/pinch/pinch/internal/lang/value"
	"github.com/pinch/pinch/internal/modules/internal/tool"
)

// path returns the given file, or else the one that the system loads its rules from.
func (s Stack) path(job *engine.Job, given string) (string, error) {
	if given != "" {
		return given, nil
	}
	paths, known := map[string][2]string{
		"Debian": {"/etc/iptables/rules.v4", "/etc/iptables/rules.v6"},
		"RedHat": {"/etc/sysconfig/iptables", "/etc/sysconfig/ip6tables"},
		"Arch":   {"/etc/iptables/iptables.rules", "/etc/iptables/ip6tables.rules"},
		"Void":   {"/etc/iptables/iptables.rules", "/etc/iptables/ip6tables.rules"},
		"Alpine": {"/etc/iptables/rules-save", "/etc/iptables/rules6-save"},
		"Gentoo": {"/var/lib/iptables/rules-save", "/var/lib/ip6tables/rules-save"},
	}[job.Grains.Text("os_family")]
	switch {
	case !known:
		return "", fmt.Errorf("%s has no usual file for iptables rules; name one", job.Grains.Text("os"))
	case s.Family == "ipv6":
		return paths[1], nil
	}
	return paths[0], nil
}

// dump returns the running rules, less the lines that match the option iptables.save_filters.
func (s Stack) dump(ctx context.Context, job *engine.Job) (string, error) {
	option, err := job.Call(ctx, "config.option", value.NewArgs("iptables.save_filters", value.NewList()))
	if err != nil {
		return "", err
	}
	filters, err := bind.As[[]string](option)
	if err != nil {
		return "", fmt.Errorf("iptables.save_filters %w", err)
	}
	out, err := job.Host.Output(ctx, s.program()+"-save")
	if err != nil {
		return "", err
	}
	lines := slices.Collect(strings.Lines(out))
	for _, filter := range filters {
		if lines, err = without(lines, filter); err != nil {
			return "", fmt.Errorf("iptables.save_filters: %w", err)
		}
	}
	return strings.Join(lines, ""), nil
}

func without(lines []string, filter string) (kept []string, err error) {
	pattern, err := pyre.Compile(filter, 0)
	if err != nil {
		return nil, err
	}
	for _, line := range lines {
		match, err := pattern.Search(line)
		if err != nil {
			return nil, err
		}
		if match == nil {
			kept = append(kept, line)
		}
	}
	return kept, nil
}

// essence drops the comments and counters from a dump.
func essence(dump string) (lines []string) {
	for _, line := range tool.Lines(dump) {
		if line[0] == ':' {
			line, _, _ = strings.Cut(line, " [")
		}
		if line[0] != '#' {
			lines = append(lines, line)
		}
	}
	return lines
}

type saveArgs struct {
	// The file, by default the one that the system loads at boot.
	Filename string `arg:"filename"`
	Stack
}

// stale reports whether the file differs from the running rules.
func (s saveArgs) stale(ctx context.Context, job *engine.Job) (bool, error) {
	path, err := s.path(job, s.Filename)
	if err != nil {
		return false, err
	}
	saved, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return false, err
	}
	running, err := s.dump(ctx, job)
	return !slices.Equal(essence(string(saved)), essence(running)), err
}

// save writes the running rules to a file.
func save(ctx context.Context, job *engine.Job, args saveArgs) (string, error) {
	path, err := args.path(job, args.Filename)
	if err != nil {
		return "", err
	}
	running, err := args.dump(ctx, job)
	if err != nil {
		return "", err
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return "", err
	}
	return fmt.Sprintf("Wrote 1 lines to %q", path), host.WriteBytes(path, []byte(running), host.WriteOptions{})
}

// parseDump reads the output of iptables-save into tables, chains and rules.
func parseDump(dump string) (*value.Dict, error) {
	tables, table := value.NewDict(), value.NewDict()
	for _, line := range tool.Lines(strings.TrimPrefix(dump, "\ufeff")) {
		switch words := strings.Fields(line[1:]); {
		case line[0] == '*':
			table = value.NewDict()
			tables.Set(line[1:], table)
		case line[0] == ':' && len(words) > 1:
			packets, bytes, _ := strings.Cut(strings.Trim(append(words, "[0:0]")[2], "[]"), ":")
			table.Set(words[0], value.NewDict("policy", words[1], "packet count", packets, "byte count", bytes,
				"rules", value.NewList(), "rules_comment", value.NewDict()))
		case strings.HasPrefix(line, "-A "):
			if err := addRule(table, line); err != nil {
				return nil, fmt.Errorf("%q: %w", line, err)
			}
		}
	}
	return tables, nil
}

func addRule(table *value.Dict, line string) error {
	words, err := shell.Split(line)
	if err != nil {
		return err
	}
	chain := table.Dict(words[1])
	rules, declared := chain.Get("rules").(*value.List)
	if !declared {
		return errors.New("the chain is not declared")
	}
	rule := parseRule(words[2:])
	rules.Append(rule)
	if comments, ok := value.Items(rule.Get("comment")); ok {
		chain.Dict("rules_comment").Set(comments[0], rule)
	}
	return nil
}

// parseRule lists each option's values under its long name. A negated value starts with "!".
func parseRule(words []string) *value.Dict {
	longNames := map[string]string{
		"p": "protocol", "s": "source", "d": "destination", "j": "jump", "g": "goto", "m": "match", "f": "fragment",
		"i": "in-interface", "o": "out-interface", "c": "set-counters",
		"sport": "source_port", "dport": "destination_port", "sports": "source-ports", "dports": "destination-ports",
	}
	rule := value.NewDict()
	for len(words) > 0 {
		var operands []string
		if words[0] == "!" && len(words) > 1 {
			operands, words = []string{"!"}, words[1:]
		}
		name := strings.TrimLeft(words[0], "-")
		if long, ok := longNames[name]; ok {
			name = long
		}
		for words = words[1:]; len(words) > 0; words = words[1:] {
			if isText := name == "comment" && operands == nil; !isText && (words[0] == "!" || strings.HasPrefix(words[0], "-")) {
				break
			}
			operands = append(operands, words[0])
		}
		earlier, _ := value.Items(rule.Get(name))
		rule.Set(name, value.NewList(append(earlier, strings.Join(operands, " "))...))
	}
	return rule
}

// getRules returns the running rules, by table and chain.
func getRules(ctx context.Context, job *engine.Job, args Stack) (*value.Dict, error) {
	out, err := job.Host.Output(ctx, args.program()+"-save")
	if err != nil {
		return nil, err
	}
	return parseDump(out)
}

type savedArgs struct {
	// The file, by default the one that the system loads at boot.
	File string `arg:"conf_file"`
	Stack
}

// getSavedRules returns the saved rules, by table and chain.
func getSavedRules(_ context.Context, job *engine.Job, args savedArgs) (*value.Dict, error) {
	path, err := args.path(job, args.File)
	if err != nil {
		return nil, err
	}
	saved, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	return parseDump(string(saved))
}

// getPolicy returns a chain's policy, or None.
func getPolicy(ctx context.Context, job *engine.Job, args chainArgs) (any, error) {
	tables, err := getRules(ctx, job, args.Stack)
	return tables.Dict(args.Table).Dict(args.Chain).Get("policy"), err
}

type savedPolicyArgs struct {
	Place
	savedArgs
}

// getSavedPolicy returns a chain's saved policy, or None.
func getSavedPolicy(ctx context.Context, job *engine.Job, args savedPolicyArgs) (any, error) {
	tables, err := getSavedRules(ctx, job, args.savedArgs)
	return tables.Dict(args.Table).Dict(args.Chain).Get("policy"), err
}
