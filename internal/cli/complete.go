package cli

import (
	"context"
	"log/slog"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/spf13/cobra"

	"github.com/pinch/pinch/internal/cli/output"
	"github.com/pinch/pinch/internal/cli/reference"
	"github.com/pinch/pinch/internal/control/config"
	"github.com/pinch/pinch/internal/control/files"
	"github.com/pinch/pinch/internal/control/fleet"
	"github.com/pinch/pinch/internal/control/roster"
	"github.com/pinch/pinch/internal/modules/custom"
)

// completionTime bounds a slow roster, since the operator is waiting at the prompt.
const completionTime = 5 * time.Second

// completer offers words for one press of Tab. It reports no fault: a folder that is broken offers nothing.
type completer struct {
	cmd   *cobra.Command
	typed string // the start of the word
}

// addCompletions teaches the commands their words, and their flags' values.
func addCompletions(root *cobra.Command) {
	byCommand := map[string]func(completer, []string) []string{
		"pinch": completer.targetAndCall, "ssh": completer.targetAndCall,
		"call":  func(c completer, words []string) []string { return c.call(reference.Function, words) },
		"run":   func(c completer, words []string) []string { return c.call(reference.Runner, words) },
		"hosts": onlyWord(completer.hosts), "lint": onlyWord(completer.hosts), "doc": onlyWord(completer.topics),
	}
	for _, cmd := range append(root.Commands(), root) {
		if offer, ok := byCommand[cmd.Name()]; ok {
			cmd.ValidArgsFunction = completion(offer)
		}
		for name, offer := range map[string]func(completer) []string{
			"out": completer.formats, "sls": completer.sls,
			"state-output": func(completer) []string { return output.StateOutputs() },
			"log-level":    func(completer) []string { return []string{"debug", "info", "warning", "error", "quiet"} },
		} {
			// It fails only for a flag that the command does not have.
			_ = cmd.RegisterFlagCompletionFunc(name, completion(func(c completer, _ []string) []string { return offer(c) }))
		}
	}
}

func onlyWord(offer func(completer) []string) func(completer, []string) []string {
	return func(c completer, words []string) []string {
		if len(words) > 0 {
			return nil
		}
		return offer(c)
	}
}

// completion keeps the offers that fit. An offer is a word and, after a tab, perhaps what it means.
func completion(offer func(completer, []string) []string) cobra.CompletionFunc {
	return func(cmd *cobra.Command, words []string, typed string) ([]string, cobra.ShellCompDirective) {
		fitting := slices.DeleteFunc(offer(completer{cmd, typed}, words), func(word string) bool { return !strings.HasPrefix(word, typed) })
		directive := cobra.ShellCompDirectiveNoFileComp
		if len(fitting) > 0 && !slices.ContainsFunc(fitting, func(word string) bool { return !strings.Contains(word, "=\t") }) {
			directive |= cobra.ShellCompDirectiveNoSpace
		}
		return fitting, directive
	}
}

func (c completer) targetAndCall(words []string) []string {
	switch {
	case len(words) == 0:
		return c.hosts()
	case c.cmd.Flags().Changed("raw-shell"):
		return nil
	}
	return c.call(reference.Function, words[1:])
}

// call offers a function, and then its arguments.
func (c completer) call(kind reference.Kind, words []string) []string {
	entries := reference.Load().Entries(kind)
	if len(words) == 0 && kind == reference.Function {
		return append(namesOf(entries), c.ownFunctions()...)
	} else if len(words) == 0 {
		return namesOf(entries)
	}
	i := slices.IndexFunc(entries, func(entry reference.Entry) bool { return entry.Name == words[0] })
	if i < 0 {
		return nil
	}
	if topic, ok := docFunctions[words[0]]; ok {
		return namesOf(reference.Load().Entries(topic))
	}
	arguments := entries[i].Arguments
	place := len(slices.DeleteFunc(slices.Clone(words[1:]), func(word string) bool { return strings.Contains(word, "=") }))
	var offers []string
	switch {
	case place >= len(arguments):
	case arguments[place].Name == "mods", place == 0 && strings.HasPrefix(words[0], "saltcheck.run_state_tests"):
		offers = c.sls()
	case words[0] == "state.single" && place == 0:
		return namesOf(reference.Load().Entries(reference.State))
	}
	if c.typed == "" && len(offers) > 0 {
		return offers
	}
	for _, arg := range arguments {
		if arg.Type == "boolean" && strings.HasPrefix(c.typed, arg.Name+"=") {
			offers = append(offers, arg.Name+"=True", arg.Name+"=False")
		} else if !strings.HasPrefix(arg.Name, "*") {
			offers = append(offers, arg.Name+"=\t"+arg.Summary())
		}
	}
	return offers
}

func namesOf(entries []reference.Entry) (offers []string) {
	offered := map[string]bool{} // Windows has its own version of some
	for _, entry := range entries {
		if !entry.Orchestration && !offered[entry.Name] {
			offered[entry.Name] = true
			offers = append(offers, entry.Name+"\t"+entry.Summary())
		}
	}
	return offers
}

func (c completer) topics() (offers []string) {
	for _, module := range reference.Load() {
		offers = append(offers, module.Name+"\t"+module.Summary())
		for _, entry := range module.Entries {
			if strings.HasPrefix(c.typed, module.Name) {
				offers = append(offers, entry.Name)
			}
		}
	}
	slices.Sort(offers)
	return slices.Compact(offers)
}

func (c completer) formats() []string {
	if c.cmd.Name() == "lint" {
		return []string{"text", "json", "yaml"}
	}
	return output.Formats()
}

// config returns the folder's configuration without its git remotes, which Tab must not fetch.
func (c completer) config() (*config.Config, error) {
	overrides, err := givenOptions(c.cmd)
	if err != nil {
		return nil, err
	}
	for _, option := range []string{"gitfs_remotes", "ext_pillar", "fileserver_backend"} {
		overrides.Set(option, nil)
	}
	program := "salt-ssh"
	if name := c.cmd.Name(); name == "call" || name == "run" {
		program = "salt-" + name
	}
	return config.Load(config.Request{Command: program, Overrides: overrides})
}

func (c completer) hosts() []string {
	folder, err := c.config()
	if err != nil {
		return nil
	}
	if c.cmd.Flags().Changed("nodegroup") {
		return c.listed(folder.Options.Dict("nodegroups").Names())
	}
	ctx, cancel := context.WithTimeout(c.cmd.Context(), completionTime)
	defer cancel()
	f, err := fleet.Open(ctx, folder, fleet.Options{Log: slog.New(slog.DiscardHandler)})
	if err != nil {
		return nil
	}
	defer f.Close()
	picked, err := f.Select(ctx, roster.Target{Expr: "*"})
	if err != nil {
		return nil
	}
	var ids []string
	for _, host := range picked.Hosts {
		ids = append(ids, host.ID)
	}
	return c.listed(ids)
}

func (c completer) ownFunctions() []string {
	folder, err := c.config()
	if err != nil {
		return nil
	}
	outline, _ := custom.ReadOutline(c.cmd.Context(), files.New(folder.FileRoots), nil)
	return outline.Functions()
}

func (c completer) sls() []string {
	folder, err := c.config()
	if err != nil {
		return nil
	}
	var names []string
	for _, root := range folder.FileRoots {
		listing, _ := files.New(config.Roots{root}).List(c.cmd.Context(), root.Env, "")
		names = append(names, listing.States()...)
	}
	slices.Sort(names)
	return c.listed(slices.DeleteFunc(slices.Compact(names), func(name string) bool { return name == "top" }))
}

// listed offers names as the next item of a list with commas. It drops any that a shell could take for more than a word.
func (c completer) listed(names []string) (offers []string) {
	before := c.typed[:strings.LastIndex(c.typed, ",")+1]
	for _, name := range names {
		odd := strings.ContainsFunc(name, func(r rune) bool {
			return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("-_.@:+/", r)
		})
		if !odd && !slices.Contains(strings.Split(before, ","), name) {
			offers = append(offers, before+name)
		}
	}
	return offers
}
