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
var shellInstaller string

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

// Installer is what an installer is made of. Each kind that it writes holds the token.
type Installer struct {
	dial.Enrolment
	System System
	// Arches, if any, are the only processors to carry agents for.
	Arches []string

	// A host that none of these fits downloads its own from a hub.
	carried []agents.Binary
}

// Carry picks the agents that the installer holds.
func (i *Installer) Carry(held []agents.Binary) error {
	for _, arch := range i.Arches {
		if platform := string(i.System) + "/" + arch; !slices.Contains(agents.Platforms(held), platform) {
			return agents.Missing(platform, held)
		}
	}
	i.carried = slices.DeleteFunc(slices.Clone(held), func(agent agents.Binary) bool {
		system, arch, _ := strings.Cut(agent.Platform, "/")
		if len(i.Arches) > 0 {
			return !slices.Contains(i.Arches, arch)
		}
		// The rarer processors would make every installer for these several times as large.
		return agent.Origin == agents.Beside && (System(system) == Linux || System(system) == Windows)
	})
	return nil
}

// Script writes a script that installs and starts the service: PowerShell for Windows, and else POSIX shell.
func (i Installer) Script(w io.Writer) error {
	settings, err := json.Marshal(i.Enrolment)
	if err != nil {
		return err
	}
	if i.System == Windows {
		fill := strings.NewReplacer("@ENROLMENT@", inertJSON(string(settings)), "@NAME@", dial.HubName, "@DIGEST@", dial.DigestHeader)
		return i.write(w, fill.Replace(powerShellInstaller), "'@\n", func(arch, digest string) string {
			return fmt.Sprintf("$carried['%s'] = '%s', @'\n", inertJSON(arch), digest)
		})
	}
	hubs := make([]string, len(i.Hubs))
	for n, hub := range i.Hubs {
		hubs[n] = shell.Quote(hub)
	}
	fill := strings.NewReplacer(
		"@ENROLMENT@", shell.Quote(string(settings)), "@CA@", shell.Quote(i.CA), "@HUBS@", strings.Join(hubs, " "), "@NAME@", dial.HubName,
	)
	return i.write(w, fill.Replace(shellInstaller), "END-OF-AGENT\n", func(arch, _ string) string {
		return fmt.Sprintf("    %s) unpack <<'END-OF-AGENT' ;;\n", shell.Quote(string(i.System)+"-"+arch))
	})
}

// write puts each agent into a script, as base64 between an opening and a closing.
func (i Installer) write(w io.Writer, script, closing string, opening func(arch, digest string) string) error {
	head, tail, _ := strings.Cut(script, "@AGENTS@\n")
	out := bufio.NewWriter(w) // which keeps the first error for Flush
	_, _ = out.WriteString(head)
	for _, agent := range i.carried {
		if arch, ok := strings.CutPrefix(agent.Platform, string(i.System)+"/"); ok {
			packed, err := agent.Gzip()
			if err != nil {
				return err
			}
			_, _ = out.WriteString(opening(arch, agent.SHA256))
			const lineBytes = 57 * 12 // FreeBSD's decoder reads lines of up to 1,024 characters
			for line := range slices.Chunk(packed, lineBytes) {
				fmt.Fprintln(out, base64.StdEncoding.EncodeToString(line))
			}
			_, _ = out.WriteString(closing)
		}
	}
	_, _ = out.WriteString(tail)
	return out.Flush()
}
