package hosts

import (
	"context"
	"fmt"
	"net/netip"
	"slices"
	"strings"

	"github.com/pinch/pinch/internal/engine"
	"github.com/pinch/pinch/internal/host"
	"github.com/pinch/pinch/internal/modules/internal/sysfile"
)

const file = sysfile.Option("hosts.file")

// line is a line of the hosts file. A blank line or a comment has no address.
type line struct {
	text    string
	address string
	names   []string
	comment string
}

type table []line

func parseTable(text string) table {
	var t table
	if host.Windows {
		text = strings.TrimPrefix(text, "\ufeff") // which Notepad used to add
	}
	for text := range strings.Lines(text) {
		l := line{text: strings.TrimSuffix(strings.TrimSuffix(text, host.LineEnd()), "\n")}
		entry, comment, _ := strings.Cut(text, "#")
		if fields := strings.Fields(entry); len(fields) > 0 {
			l.address, l.names, l.comment = fields[0], fields[1:], strings.TrimSpace(comment)
		}
		t = append(t, l)
	}
	return t
}

func load(ctx context.Context, job *engine.Job) (table, error) {
	_, text, err := file.Read(ctx, job)
	return parseTable(text), err
}

func update(ctx context.Context, job *engine.Job, change func(*table)) error {
	_, err := file.Edit(ctx, job, func(text string) string {
		t := parseTable(text)
		change(&t)
		var edited strings.Builder
		for _, l := range t {
			edited.WriteString(l.text + host.LineEnd())
		}
		return edited.String()
	})
	return err
}

// layOut gives the line the form that Salt writes.
func (l *line) layOut() {
	if l.text = l.address + "\t\t" + strings.Join(l.names, " "); l.comment != "" {
		l.text += "\t\t# " + l.comment
	}
}

// layOut lays out every entry, as Salt does when it adds to the file, so that both tools write the same bytes.
func (t table) layOut() {
	for i := range t {
		if t[i].address != "" {
			t[i].layOut()
		}
	}
}

func (t table) index(address string) int {
	return slices.IndexFunc(t, func(l line) bool { return l.address == address })
}

// entry returns the names that an address has on all of its lines, and the last of their comments.
func (t table) entry(address string) (names []string, comment string) {
	for _, l := range t {
		if l.address == address {
			if names = append(names, l.names...); l.comment != "" {
				comment = l.comment
			}
		}
	}
	return names, comment
}

func (t table) has(address, name string) bool {
	names, _ := t.entry(address)
	return slices.Contains(names, name)
}

func (t table) addressesOf(name string) []string {
	var addresses []string
	for _, l := range t {
		if slices.Contains(l.names, name) && !slices.Contains(addresses, l.address) {
			addresses = append(addresses, l.address)
		}
	}
	return addresses
}

func (t *table) add(address, name string) {
	if t.has(address, name) {
		return
	}
	if t.index(address) < 0 {
		*t = append(*t, line{address: address})
	}
	l := &(*t)[t.index(address)]
	l.names = append(l.names, name)
	t.layOut()
}

// annotate sets the comment that entry returns.
func (t table) annotate(address, comment string) {
	target := t.index(address)
	for i, l := range t {
		if l.address == address && l.comment != "" {
			target = i
		}
	}
	if target >= 0 && t[target].comment != comment {
		t[target].comment = comment
		t.layOut()
	}
}

func (t *table) remove(address, name string) {
	var kept table
	for _, l := range *t {
		if l.address == address && slices.Contains(l.names, name) {
			if l.names = slices.DeleteFunc(l.names, func(other string) bool { return other == name }); len(l.names) == 0 {
				continue
			}
			// Here Salt writes a space after each name.
			if l.text = l.address + "\t\t" + strings.Join(l.names, " ") + " "; l.comment != "" {
				l.text += "# " + l.comment
			}
		}
		kept = append(kept, l)
	}
	*t = kept
}

// set leaves an address one line, or none if it has no names.
func (t *table) set(address string, names []string, comment string) {
	at := t.index(address)
	if *t = slices.DeleteFunc(*t, func(l line) bool { return l.address == address }); at < 0 {
		at = len(*t)
	}
	if len(names) > 0 {
		l := line{address: address, names: names, comment: comment}
		l.layOut()
		*t = slices.Insert(*t, at, l)
	}
}

// check fails for what would not read back as it was meant.
func check(address string, names []string, comment string) error {
	if _, err := netip.ParseAddr(address); err != nil || strings.ContainsAny(address, " \t\r\n#") {
		return fmt.Errorf("%q is not an IP address", address)
	}
	if i := slices.IndexFunc(names, func(name string) bool { return name == "" || strings.ContainsAny(name, " \t\r\n#") }); i >= 0 {
		return fmt.Errorf("%q is not a host name", names[i])
	}
	if strings.ContainsAny(comment, "\r\n") {
		return fmt.Errorf("the comment %q must be one line", comment)
	}
	return nil
}
