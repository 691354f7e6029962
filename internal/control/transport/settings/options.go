package settings

import (
	"fmt"
	"slices"
	"strings"

	"github.com/pinch/pinch/internal/lang/source"
)

// options holds OpenSSH's options by their names in lower case. As in OpenSSH, the first value given wins.
type options map[string][]string

// The options that Pinch acts on, and those that make no difference to it.
const (
	supportedOptions = "AddressFamily BatchMode CertificateFile Ciphers ConnectTimeout ForwardAgent GlobalKnownHostsFile " +
		"HashKnownHosts HostKeyAlgorithms HostKeyAlias HostName IdentitiesOnly IdentityAgent IdentityFile " +
		"KbdInteractiveAuthentication KexAlgorithms MACs PasswordAuthentication Port PreferredAuthentications ProxyCommand " +
		"ProxyJump PubkeyAuthentication ServerAliveCountMax ServerAliveInterval StrictHostKeyChecking User UserKnownHostsFile"
	harmlessOptions = "CheckHostIP Compression ControlMaster ControlPath ControlPersist ExitOnForwardFailure ForwardX11 " +
		"LogLevel PubkeyAcceptedAlgorithms PubkeyAcceptedKeyTypes TCPKeepAlive UpdateHostKeys"
)

// splitOption reads Name=value or Name value. Salt hands options to a shell, so rosters may have them in quotes.
func splitOption(option string) (name, text string) {
	option = unquote(strings.TrimSpace(option))
	end := strings.IndexAny(option, "= \t")
	if end < 0 {
		return option, ""
	}
	return option[:end], strings.TrimSpace(strings.TrimPrefix(strings.TrimSpace(option[end:]), "="))
}

func unquote(text string) string {
	for _, quote := range []string{`"`, `'`} {
		if len(text) > 1 && strings.HasPrefix(text, quote) && strings.Index(text[1:], quote) == len(text)-2 {
			return text[1 : len(text)-1]
		}
	}
	return text
}

func parseOptions(given []string) (options, error) {
	parsed := options{}
	for _, option := range given {
		name, text := splitOption(option)
		if text == "" {
			return nil, fmt.Errorf("the SSH option '%s' has no value; write it as Name=value", name)
		}
		parsed.add(strings.ToLower(name), text)
	}
	return parsed, nil
}

func unsupportedOptions(given []string) []string {
	known := strings.Fields(supportedOptions + " " + harmlessOptions)
	var warnings []string
	for _, option := range given {
		name, text := splitOption(option)
		if slices.ContainsFunc(known, func(k string) bool { return strings.EqualFold(k, name) }) || text == "no" {
			continue
		}
		hint := source.DidYouMean(name, known)
		if hint == "" {
			hint = "; 'type: command' can run ssh itself"
		}
		warnings = append(warnings, fmt.Sprintf("the SSH option '%s' is ignored%s", name, hint))
	}
	return warnings
}

func (o options) add(name, text string) {
	// These two are one choice, and the first made stands.
	if (name == "proxyjump" || name == "proxycommand") && len(o["proxyjump"])+len(o["proxycommand"]) > 0 {
		return
	}
	o[name] = append(o[name], text)
}

// text returns an option's value, or "" if it is unset or "none".
func (o options) text(name string) string {
	if len(o[name]) == 0 || strings.EqualFold(o[name][0], "none") {
		return ""
	}
	return unquote(o[name][0])
}

// is reports whether an option is set to one of some words.
func (o options) is(name string, words ...string) bool {
	return len(o[name]) > 0 && slices.Contains(words, strings.ToLower(unquote(o[name][0])))
}

func (o options) on(name string) bool  { return o.is(name, "yes", "true") }
func (o options) off(name string) bool { return o.is(name, "no", "false", "off") }

// paths returns the words of an option that lists files, or the defaults if it is unset.
func (o options) paths(name string, defaults ...string) []string {
	if len(o[name]) == 0 {
		return defaults
	}
	if text := o[name][0]; unquote(text) != text {
		return []string{unquote(text)}
	}
	return strings.Fields(o.text(name))
}
