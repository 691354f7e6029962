// Package enroll writes the installers that put a host under a hub.
package enroll

import (
	"bufio"
	_ "embed"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/pinch/pinch/internal/control/agents"
	"github.com/pinch/pinch/internal/control/hubclient"
	"github.com/pinch/pinch/internal/lang/shell"
	"github.com/pinch/pinch/internal/wire/dial"
)

//go:embed install.sh
var installer string

// Hubs returns hubs' addresses in full, or an error for one that no host could dial.
func Hubs(given []string) ([]string, error) {
	if len(given) == 0 {
		return nil, errors.New("the address that the host will dial is needed, as in --hub https://hub.example.com:4506")
	}
	hubs := make([]string, len(given))
	for i, hub := range given {
		address, err := dial.ParseURL(strings.TrimSpace(hub))
		if err != nil {
			return nil, err
		}
		hubs[i] = address.String()
	}
	return hubs, nil
}

// Enrolment returns what a host needs to redeem a ticket.
func Enrolment(id string, hubs []string, ticket hubclient.Ticket) dial.Enrolment {
	return dial.Enrolment{ID: id, Hubs: hubs, CA: ticket.CA, Token: ticket.Secret}
}

// Script writes a POSIX shell script, for root, that installs and starts the service. It holds the token.
// It carries the Linux agents among those given. A host that none of them fits downloads its own from a hub, with curl.
func Script(w io.Writer, enrolment dial.Enrolment, carried []agents.Binary) error {
	settings, err := json.Marshal(enrolment)
	if err != nil {
		return err
	}
	hubs := make([]string, len(enrolment.Hubs))
	for i, hub := range enrolment.Hubs {
		hubs[i] = shell.Quote(hub)
	}
	head, tail, _ := strings.Cut(strings.NewReplacer(
		"@ENROLMENT@", shell.Quote(string(settings)), "@CA@", shell.Quote(enrolment.CA), "@HUBS@", strings.Join(hubs, " "),
		"@NAME@", dial.HubName,
	).Replace(installer), "@AGENTS@\n")
	out := bufio.NewWriter(w) // which keeps the first error for Flush
	_, _ = out.WriteString(head)
	for _, agent := range carried {
		if arch, ok := strings.CutPrefix(agent.Platform, "linux/"); ok {
			packed, err := agent.Gzip()
			if err != nil {
				return err
			}
			fmt.Fprintf(out, "    %s) base64 -d <<'END-OF-AGENT' | gzip -d ;;\n", shell.Quote(arch))
			const lineBytes = 57 * 16
			for line := range slices.Chunk(packed, lineBytes) {
				fmt.Fprintln(out, base64.StdEncoding.EncodeToString(line))
			}
			fmt.Fprintln(out, "END-OF-AGENT")
		}
	}
	_, _ = out.WriteString(tail)
	return out.Flush()
}
