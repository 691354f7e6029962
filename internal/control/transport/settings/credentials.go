package settings

import (
	"cmp"
	"os"
	"runtime"
	"slices"
	"strings"
)

// agentOnly is the value of priv that has Salt log in with ssh-agent. Despite its name, it forwards nothing.
const agentOnly = "agent-forwarding"

func (r *Resolver) credentials(f *Fields, opts options, tokens *strings.Replacer) Credentials {
	c := Credentials{
		Methods:          methods(opts),
		Password:         f.Password,
		PrivateKey:       f.PrivateKey,
		Certificate:      f.Certificate,
		Passphrase:       f.Passphrase,
		IdentityFiles:    r.optionPaths(opts["identityfile"], tokens),
		CertificateFiles: r.optionPaths(opts["certificatefile"], tokens),
		AgentSocket:      r.agentSocket(opts, tokens),
		IdentitiesOnly:   f.IdentitiesOnly || opts.on("identitiesonly"),
		Batch:            opts.on("batchmode"),
	}
	switch {
	case f.KeyFile == agentOnly:
		c.IdentitiesOnly = false
		return c
	case f.KeyFile != "" && r.Path(f.KeyFile) != r.Path(r.DefaultKey):
		c.KeyFile = r.Path(f.KeyFile)
	case r.DefaultKey != "":
		c.IdentityFiles = append(c.IdentityFiles, r.Path(r.DefaultKey))
	}
	chosen := c.KeyFile != "" || c.PrivateKey != ""
	if len(opts["identityfile"]) == 0 && (!c.IdentitiesOnly || !chosen) {
		c.UsualFiles = r.optionPaths([]string{"~/.ssh/id_ed25519", "~/.ssh/id_ecdsa", "~/.ssh/id_rsa"}, tokens)
	}
	return c
}

func methods(opts options) []string {
	switches := map[string]string{
		"publickey": "pubkeyauthentication", "password": "passwordauthentication", "keyboard-interactive": "kbdinteractiveauthentication",
	}
	names := []string{"publickey", "password", "keyboard-interactive"}
	if preferred := opts.text("preferredauthentications"); preferred != "" {
		names = strings.Split(preferred, ",")
	}
	return slices.DeleteFunc(names, func(name string) bool { return opts.off(switches[name]) })
}

func (r *Resolver) agentSocket(opts options, tokens *strings.Replacer) string {
	socket := opts.text("identityagent")
	switch {
	case len(opts["identityagent"]) == 0, socket == "SSH_AUTH_SOCK":
		if runtime.GOOS == "windows" {
			return cmp.Or(os.Getenv("SSH_AUTH_SOCK"), `\\.\pipe\openssh-ssh-agent`)
		}
		return os.Getenv("SSH_AUTH_SOCK")
	case socket == "":
		return ""
	case strings.HasPrefix(socket, "$"):
		return os.ExpandEnv(socket)
	}
	return r.optionPaths([]string{socket}, tokens)[0]
}
