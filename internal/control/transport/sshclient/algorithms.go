package sshclient

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"golang.org/x/crypto/ssh"

	"github.com/pinch/pinch/internal/control/transport/settings"
)

// chooseAlgorithms fills in the algorithms to offer. Of the host key types, those in knownTypes come first,
// or a server with several keys would show one that is not on record.
func chooseAlgorithms(config *ssh.ClientConfig, server *settings.Endpoint, knownTypes []string) error {
	secure, weak := ssh.SupportedAlgorithms(), ssh.InsecureAlgorithms()
	// These cost a fraction of the NIST curves, which the library would put first.
	exchanges := slices.Concat([]string{ssh.KeyExchangeMLKEM768X25519, ssh.KeyExchangeCurve25519}, secure.KeyExchanges)
	plainKeys := slices.DeleteFunc(slices.Clone(secure.HostKeys), isCertificateType)
	hostKeys := slices.Concat(knownTypes, []string{ssh.KeyAlgoED25519}, plainKeys, secure.HostKeys)
	hostKeys = slices.DeleteFunc(hostKeys, func(name string) bool { return slices.Contains(weak.HostKeys, name) })

	for _, choice := range []struct {
		option, text string
		usual, weak  []string
		chosen       *[]string
	}{
		{"Ciphers", server.Ciphers, secure.Ciphers, weak.Ciphers, &config.Ciphers},
		{"MACs", server.MACs, secure.MACs, weak.MACs, &config.MACs},
		{"KexAlgorithms", server.KeyExchanges, exchanges, weak.KeyExchanges, &config.KeyExchanges},
		{"HostKeyAlgorithms", server.HostKeyAlgorithms, hostKeys, weak.HostKeys, &config.HostKeyAlgorithms},
	} {
		if *choice.chosen = enabled(choice.text, choice.usual, choice.weak); len(*choice.chosen) == 0 {
			return fmt.Errorf("Pinch supports none of %s=%s; 'type: command' can run ssh itself", choice.option, choice.text)
		}
	}
	return nil
}

func isCertificateType(name string) bool {
	return strings.Contains(name, "-cert-")
}

// enabled applies an OpenSSH list, which replaces the usual algorithms, or with +, ^ or - changes them.
// The order of preference stays Pinch's own.
func enabled(list string, usual, weak []string) []string {
	patterns := strings.Split(strings.TrimLeft(list, "+^-"), ",")
	var chosen []string
	for _, name := range slices.Concat(usual, weak) {
		on := slices.ContainsFunc(patterns, func(pattern string) bool {
			matched, _ := path.Match(pattern, name)
			return matched
		})
		switch {
		case strings.HasPrefix(list, "-"):
			on = !on && slices.Contains(usual, name)
		case list == "", list[0] == '+', list[0] == '^':
			on = on || slices.Contains(usual, name)
		}
		if on && !slices.Contains(chosen, name) {
			chosen = append(chosen, name)
		}
	}
	return chosen
}
