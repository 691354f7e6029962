package cli

import (
	"bufio"
	"errors"
	"io"
	"strings"

	"github.com/pinch/pinch/internal/control/config"
	"github.com/pinch/pinch/internal/lang/value"
)

var loginFlags = []flag{
	{"user", "", textFlag, "ssh_user", "log in as `USER` where the roster names none"},
	{"priv", "", pathFlag, "ssh_priv", "log in with the private key in `FILE`"},
	{"priv-passwd", "", textFlag, "ssh_priv_passwd", "the `PASSPHRASE` of that key"},
	{"passwd", "", textFlag, "ssh_passwd", "log in with this `PASSWORD`"},
	{"askpass", "", switchFlag, "ssh_askpass", "ask for the password, or read it from standard input"},
	{"key-deploy", "", switchFlag, "ssh_key_deploy", "install this folder's key on hosts that only take the password"},
	{"identities-only", "", switchFlag, "ssh_identities_only", "offer only the configured key, not those of ssh-agent"},
	{"sudo", "", switchFlag, "ssh_sudo", "run as root through sudo"},
	{"ignore-host-keys", "i", switchFlag, "ignore_host_keys", "record unknown host keys without asking; changed ones are still refused"},
	{"no-host-keys", "", switchFlag, "no_host_keys", "do not check host keys at all"},
	{"ssh-option", "", listFlag, "ssh_options", "an `OPTION` as for ssh -o; may be repeated"},
	{"remote-port-forwards", "", textFlag, "ssh_remote_port_forwards", "forward these `PORTS` of the host, as for ssh -R, separated by commas"},
	{"timeout", "", textFlag, "ssh_timeout", "give up connecting after `SECONDS`; a duration such as 5m keeps trying"},
	{"pre-flight", "", switchFlag, "ssh_run_pre_flight", "run the bootstrap steps even on hosts that were reached before"},
	{"wipe", "w", switchFlag, "ssh_wipe", "remove the agent from the host afterwards"},
	{"rand-thin-dir", "W", switchFlag, "rand_thin_dir", "keep the agent in a random folder, and remove it afterwards"},
}

// askPassword turns --askpass into the password for hosts that have none of their own.
func (a *app) askPassword(c *config.Config) (err error) {
	if !value.Truth(c.Options.Get("ssh_askpass")) {
		return nil
	}
	var password string
	if isTerminal(a.console.stdin) {
		password, err = a.console.ask("Password:", true, a.stopping)
	} else {
		password, err = bufio.NewReader(a.console.stdin).ReadString('\n')
	}
	if err != nil && !errors.Is(err, io.EOF) {
		return err
	}
	if password = strings.TrimRight(password, "\r\n"); password == "" {
		return errors.New("--askpass got no password")
	}
	c.Options.Set("ssh_passwd", password)
	return nil
}
