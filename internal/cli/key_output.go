package cli

import (
	"fmt"
	"slices"
	"strings"

	"github.com/pinch/pinch/internal/control/config"
	"github.com/pinch/pinch/internal/control/fleet"
	"github.com/pinch/pinch/internal/control/hubclient"
	"github.com/pinch/pinch/internal/lang/value"
)

// keySection is one of salt-key's lists. That of denied keys has no state.
type keySection struct {
	name, title string
	state       hubclient.KeyState
	// words are how the states that --list takes may start.
	words []string
}

var keySections = []keySection{
	{"minions", "Accepted Keys:", hubclient.Accepted, []string{"acc"}},
	{"minions_denied", "Denied Keys:", "", []string{"den"}},
	{"minions_pre", "Unaccepted Keys:", hubclient.Pending, []string{"pre", "un", "pend"}},
	{"minions_rejected", "Rejected Keys:", hubclient.Rejected, []string{"rej"}},
}

// of maps the IDs in the section to their fingerprints.
func (s keySection) of(keys []hubclient.Key) *value.Dict {
	listed := value.NewDict()
	for _, key := range keys {
		if key.State == s.state {
			listed.Set(key.ID, key.Fingerprint)
		} else if s.state == "" && key.Denied != "" {
			listed.Set(key.ID, key.Denied)
		}
	}
	return listed
}

// keyPrinter prints keys for people, or in salt-key's shapes for --out.
type keyPrinter struct {
	*report
	forPeople, quiet bool
}

func (a *app) newKeyPrinter(c *config.Config, quiet bool) (*keyPrinter, error) {
	if c.Options.Text("output") == "key" {
		c.Options.Delete("output")
	}
	report, err := a.newReport(c, fleet.Call{})
	return &keyPrinter{report, c.Options.Text("output") == "", quiet}, err
}

func (p *keyPrinter) say(line string) {
	if p.forPeople && !p.quiet {
		p.printText(line + "\n")
	}
}

func (p *keyPrinter) list(keys []hubclient.Key, state string) error {
	sections := slices.DeleteFunc(slices.Clone(keySections), func(s keySection) bool {
		return !slices.Contains([]string{"", "*", "all"}, state) &&
			!slices.ContainsFunc(s.words, func(word string) bool { return strings.HasPrefix(strings.ToLower(state), word) })
	})
	if len(sections) == 0 {
		return fmt.Errorf("keys are accepted, denied, unaccepted or rejected, not '%s'", state)
	}
	data := value.NewDict()
	for _, section := range sections {
		listed := section.of(keys)
		data.Set(section.name, value.ListOf(listed.Keys()))
		// Scripts read salt-key's list as an ID a line.
		p.section(section, listed, p.program != "salt-key")
	}
	p.data(data)
	return nil
}

func (p *keyPrinter) fingerprints(keys []hubclient.Key) {
	data := value.NewDict()
	for _, section := range keySections {
		if listed := section.of(keys); listed.Len() > 0 {
			data.Set(section.name, listed)
			p.section(section, listed, true)
		}
	}
	p.data(data)
}

func (p *keyPrinter) section(section keySection, listed *value.Dict, withFingerprints bool) {
	p.say(section.title)
	for _, id := range listed.Names() {
		if withFingerprints {
			id += ":  " + listed.Text(id)
		}
		p.say(id)
	}
}

func (p *keyPrinter) data(data *value.Dict) {
	if !p.forPeople && !p.quiet {
		p.printValue(data)
	}
}
