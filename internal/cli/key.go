package cli

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/pinch/pinch/internal/control/hubclient"
	"github.com/pinch/pinch/internal/lang/bind"
	"github.com/pinch/pinch/internal/lang/pyre"
)

// keyActions are salt-key's actions. Each has a flag that takes a pattern, and a capital one for all keys.
var keyActions = []struct{ name, short, help string }{
	{"list", "l", "list the keys of a `STATE`: accepted, denied, unaccepted, rejected or all"},
	{"accept", "a", "accept the pending keys that match `GLOB`"},
	{"reject", "r", "reject the pending keys that match `GLOB`"},
	{"delete", "d", "delete the keys that match `GLOB`, and cut their connections"},
	{"finger", "f", "show the fingerprints of the keys that match `GLOB`"},
	{"print", "p", "the same as --finger `GLOB`"},
}

func (a *app) keyCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:                   "key [list [STATE] | accept GLOB | reject GLOB | delete GLOB | finger GLOB] [flags]",
		Short:                 "List, accept, reject and delete hosts' keys on the hub, as salt-key does",
		Example:               "  pinch key list\n  pinch key accept 'web*'\n  salt-key -d db1 -y",
		Args:                  cobra.MaximumNArgs(2),
		Version:               version(),
		DisableFlagsInUseLine: true,
		RunE:                  a.runKey,
	}
	set := cmd.Flags()
	for _, action := range keyActions {
		set.StringP(action.name, action.short, "", action.help)
		set.BoolP(action.name+"-all", strings.ToUpper(action.short), false, "as --"+action.name+", for every key")
	}
	set.BoolP("yes", "y", false, "do not ask")
	set.BoolP("quiet", "q", false, "print nothing")
	set.Bool("include-rejected", false, "accept rejected keys too")
	set.Bool("include-accepted", false, "reject accepted keys too")
	set.Bool("include-all", false, "both of those")
	set.Bool("include-denied", false, "")
	set.Lookup("include-denied").Hidden = true
	shared := slices.Clone(configFlags)
	shared[slices.IndexFunc(shared, func(f flag) bool { return f.short == "l" })].short = "" // which lists here
	declare(cmd, outputFlags, remoteFlags, shared)
	return cmd
}

// keyAction returns what the words or the flags ask for, and its pattern or state.
func keyAction(cmd *cobra.Command, words []string) (action, argument string, err error) {
	var asked [][2]string
	for _, known := range keyActions {
		if given := cmd.Flags().Lookup(known.name); given.Changed {
			asked = append(asked, [2]string{known.name, given.Value.String()})
		}
		if isOn(cmd, known.name+"-all") {
			asked = append(asked, [2]string{known.name, "*"})
		}
		if len(words) > 0 && words[0] == known.name {
			asked, words = append(asked, [2]string{known.name, strings.Join(words[1:], "")}), nil
		}
	}
	switch {
	case len(words) > 0:
		return "", "", fmt.Errorf("'%s' is not list, accept, reject, delete or finger; quote a pattern like '*' so that the shell leaves it alone", words[0])
	case isOn(cmd, "include-denied"):
		return "", "", errors.New("a denied key cannot replace the one that holds its ID: delete that one, and the host will be pending")
	case len(asked) == 0:
		return "list", "", nil
	case len(asked) > 1:
		return "", "", fmt.Errorf("ask for one thing at a time, not both %s and %s", asked[0][0], asked[1][0])
	case asked[0][1] == "" && asked[0][0] != "list":
		return "", "", fmt.Errorf("say which keys to %s, by an ID or a pattern such as 'web*'", asked[0][0])
	}
	return asked[0][0], asked[0][1], nil
}

func isOn(cmd *cobra.Command, name string) bool {
	return cmd.Flags().Lookup(name).Value.String() == "true"
}

func (a *app) runKey(cmd *cobra.Command, words []string) error {
	action, argument, err := keyAction(cmd, words)
	if err != nil {
		return err
	}
	c, hub, err := openHub(cmd)
	if err != nil {
		return err
	}
	keys, err := hub.Keys(cmd.Context())
	if err != nil {
		return err
	}
	printer, err := a.newKeyPrinter(c, isOn(cmd, "quiet"))
	if err != nil {
		return err
	}
	if action == "list" {
		return cmp.Or(printer.list(keys, argument), printer.close())
	}
	states := eligibleStates(cmd, action)
	keys = slices.DeleteFunc(keys, func(key hubclient.Key) bool {
		return !slices.Contains(states, key.State) || !slices.ContainsFunc(bind.SplitCommas(argument), func(glob string) bool { return pyre.Fnmatch(glob, key.ID) })
	})
	switch {
	case len(keys) == 0 && cmd.Flags().Changed(action+"-all"):
		printer.say("There is no key to " + action + ".")
	case len(keys) == 0:
		err = fmt.Errorf("'%s' matches no key that is %s", argument, strings.ReplaceAll(strings.Trim(fmt.Sprint(states), "[]"), " ", " or "))
	case action == "finger" || action == "print":
		printer.fingerprints(keys)
	default:
		err = a.decideKeys(cmd, hub, printer, action, keys)
	}
	return cmp.Or(err, printer.close())
}

func eligibleStates(cmd *cobra.Command, action string) []hubclient.KeyState {
	states, everything := []hubclient.KeyState{hubclient.Pending}, action != "accept" && action != "reject"
	if everything || action == "reject" && (isOn(cmd, "include-accepted") || isOn(cmd, "include-all")) {
		states = append(states, hubclient.Accepted)
	}
	if everything || action == "accept" && (isOn(cmd, "include-rejected") || isOn(cmd, "include-all")) {
		states = append(states, hubclient.Rejected)
	}
	return states
}

// decideKeys acts on the very keys that the operator is shown.
func (a *app) decideKeys(cmd *cobra.Command, hub hubclient.Hub, printer *keyPrinter, action string, keys []hubclient.Key) (err error) {
	state := hubclient.KeyState(strings.TrimSuffix(action, "e") + "ed")
	printer.say(fmt.Sprintf("These keys will be %s:", state))
	printer.fingerprints(keys)
	if state == hubclient.Accepted {
		a.warnOfRosterIDs(cmd.Context(), hub, keys)
	}
	if !isOn(cmd, "yes") && !a.confirm() {
		return exitError{1, errors.New("nothing was changed; -y goes ahead without asking")}
	}
	for _, key := range keys {
		if failed := hub.Decide(cmd.Context(), hubclient.Decision{ID: key.ID, Fingerprint: key.Fingerprint, State: state}); failed != nil {
			err = errors.Join(err, failed)
		} else {
			printer.say(fmt.Sprintf("Key for minion %s %s.", key.ID, state))
		}
	}
	if err != nil {
		return exitError{1, err}
	}
	return nil
}

// warnOfRosterIDs tells of keys that look familiar because they claim the ID of a host that is reached another way.
func (a *app) warnOfRosterIDs(ctx context.Context, hub hubclient.Hub, keys []hubclient.Key) {
	hosts, _ := hub.Hosts(ctx) // a broken roster must not keep hosts out
	for _, host := range hosts {
		if !host.Enrolled && slices.ContainsFunc(keys, func(key hubclient.Key) bool { return key.ID == host.ID }) {
			a.console.notice("pinch: warning: " + host.ID + " is a host of the roster; this key would get its jobs and its pillar instead")
		}
	}
}

// confirm also takes the answer from a pipe, as scripts give it to salt-key.
func (a *app) confirm() bool {
	var answer string
	if a.console.interactive() {
		answer, _ = a.console.ask("Proceed? [y/N]", false, a.stopping) // no answer is a no
	} else {
		answer, _ = bufio.NewReader(a.console.stdin).ReadString('\n')
	}
	return strings.HasPrefix(strings.ToLower(strings.TrimSpace(answer)), "y")
}
