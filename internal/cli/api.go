package cli

import (
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/pinch/pinch/internal/control/hubclient"
	"github.com/pinch/pinch/internal/lang/bind"
	"github.com/pinch/pinch/internal/lang/shell"
)

// remoteFlags lead a command to a hub on another machine.
var remoteFlags = []flag{
	{"api-url", "", textFlag, "api_url", "reach the hub through its API at `URL` (default: $PINCH_API_URL, else this machine's hub)"},
	{"api-token-file", "", pathFlag, "api_token_file", "read the API token from `FILE` (default: $PINCH_API_TOKEN)"},
	{"api-ca", "", pathFlag, "api_ca", "verify the API with the CA in `FILE` (default: $PINCH_API_CA, else the system's)"},
}

func (a *app) apiCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "api", Short: "Make and remove the users of the hub's API and page, on the hub's machine"}
	cmd.AddCommand(
		a.addUserCommand(),
		a.usersCommand("remove NAME", "Remove a user, and end its sessions", 1, func(cmd *cobra.Command, users hubclient.Users) (string, error) {
			return "", users.RemoveUser(cmd.Context(), cmd.Flags().Arg(0))
		}),
		a.usersCommand("list", "List the users, and what each may do", 0, func(cmd *cobra.Command, users hubclient.Users) (string, error) {
			all, err := users.Users(cmd.Context())
			lines := make([]string, len(all))
			for i, user := range all {
				lines[i] = describeUser(user)
			}
			return strings.Join(lines, "\n"), err
		}),
		a.usersCommand("ca", "Print the CA that clients verify the hub with", 0, func(cmd *cobra.Command, users hubclient.Users) (string, error) {
			return users.CA(cmd.Context())
		}),
	)
	return cmd
}

// usersCommand returns a command that takes so many words, and prints what run returns.
func (a *app) usersCommand(use, short string, words int, run func(*cobra.Command, hubclient.Users) (string, error)) *cobra.Command {
	cmd := &cobra.Command{Use: use, Short: short, Args: cobra.ExactArgs(words)}
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		c, err := loadConfig(cmd)
		if err != nil {
			return err
		}
		text, err := run(cmd, hubclient.Local(c))
		if err != nil || text == "" {
			return err
		}
		return a.console.write(a.console.stdout, []byte(strings.TrimSpace(text)+"\n"))
	}
	declare(cmd, configFlags)
	return cmd
}

func (a *app) addUserCommand() *cobra.Command {
	var user hubclient.User
	var rules []string
	var admin bool
	cmd := a.usersCommand("add NAME", "Make a user, and print its secret", 1, func(cmd *cobra.Command, users hubclient.Users) (string, error) {
		if user.Name = cmd.Flags().Arg(0); admin {
			rules, user.Keys, user.Orchestrations = []string{"*:*"}, []string{"*"}, []string{"*"}
		}
		if len(rules)+len(user.Keys)+len(user.Orchestrations) == 0 {
			return "", errors.New("say what the user may do, with --allow, --keys, --orchestrate or --admin")
		}
		for _, text := range rules {
			cut := strings.LastIndex(text, ":")
			hosts, functions := text[:max(cut, 0)], text[cut+1:]
			if strings.TrimSpace(hosts) == "" || strings.TrimSpace(functions) == "" || strings.Contains(hosts, "@") {
				return "", fmt.Errorf("--allow takes globs of IDs and of functions, as in 'web*:test.*,state.apply', not '%s'", text)
			}
			user.Rules = append(user.Rules, hubclient.Rule{Hosts: bind.SplitCommas(hosts), Functions: bind.SplitCommas(functions)})
		}
		secret, err := users.AddUser(cmd.Context(), user)
		if err == nil {
			a.console.notice("pinch: this is the password and the API token of " + user.Name + "; it cannot be shown again")
		}
		return secret, err
	})
	cmd.Example = "  pinch api add ann --admin\n  pinch api add deploy --allow 'web*:test.ping,state.apply' >deploy.token"
	set := cmd.Flags()
	set.StringArrayVar(&rules, "allow", nil, "let it call `HOSTS:FUNCTIONS`, both globs with commas between, and read those results; may be repeated")
	set.StringSliceVar(&user.Keys, "keys", nil, "let it enrol the hosts whose IDs match `GLOBS`, and manage their keys")
	set.StringSliceVar(&user.Orchestrations, "orchestrate", nil, "let it run the SLS files that match `GLOBS` as orchestrations, on the hub")
	set.BoolVar(&admin, "admin", false, "let it do all of those, everywhere")
	return cmd
}

// describeUser returns the arguments of `pinch api add` that would make the user.
func describeUser(user hubclient.User) string {
	words := []string{user.Name}
	for _, rule := range user.Rules {
		words = append(words, "--allow", shell.Quote(strings.Join(rule.Hosts, ",")+":"+strings.Join(rule.Functions, ",")))
	}
	if len(user.Keys) > 0 {
		words = append(words, "--keys", shell.Quote(strings.Join(user.Keys, ",")))
	}
	if len(user.Orchestrations) > 0 {
		words = append(words, "--orchestrate", shell.Quote(strings.Join(user.Orchestrations, ",")))
	}
	return strings.Join(words, " ")
}
