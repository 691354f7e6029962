package roster

import (
	"context"
	"net"
	"strings"

	"github.com/pinch/pinch/internal/lang/lazy"
	"github.com/pinch/pinch/internal/lang/source"
	"github.com/pinch/pinch/internal/lang/value"
)

// keyType matches the second word of a line. In the oldest files that is a number of bits.
var keyType = lazy.Regexp(`^(?:(?:ssh|ecdsa|sk|rsa|x509v3|webauthn)-\S+|\d+)$`)

func readKnownHosts(_ context.Context, from Source) (*Inventory, error) {
	path := from.path("ssh_known_hosts_file", "~/.ssh/known_hosts")
	text, err := readOpenSSH(path, "ssh_known_hosts_file")
	if err != nil {
		return nil, err
	}
	hosts, err := parseKnownHosts(path, text)
	return &Inventory{Hosts: hosts, Files: []string{path}}, err
}

func parseKnownHosts(path, text string) ([]Host, error) {
	var hosts []Host
	listed := map[string]bool{}
	for i, line := range strings.Split(text, "\n") {
		pos, words := source.Pos{File: path, Line: i + 1}, strings.Fields(line)
		if len(words) == 0 || strings.ContainsAny(words[0][:1], "#@|") { // a comment, a marker or a hashed name
			continue
		}
		if len(words) < 3 || !keyType().MatchString(words[1]) {
			return nil, source.Errorf(pos, "expected a host's names, a type of key and the key, with spaces between them")
		}
		for name := range strings.SplitSeq(words[0], ",") {
			if !isPlainName(name) || listed[name] {
				continue
			}
			listed[name] = true
			host := Host{ID: name, Pos: pos}
			if address, port, err := net.SplitHostPort(name); err == nil {
				host.Fields = value.NewDict("host", address, "port", port)
			}
			hosts = append(hosts, host)
		}
	}
	return hosts, nil
}

// isPlainName reports whether one of OpenSSH's patterns names a single host.
func isPlainName(pattern string) bool { return pattern != "" && !strings.ContainsAny(pattern, "*?!") }
