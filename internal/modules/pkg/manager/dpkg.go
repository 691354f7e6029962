package manager

import (
	"context"
	"fmt"
	"iter"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/pinch/pinch/internal/host"
)

const (
	dpkgStatus  = "/var/lib/dpkg/status"
	dpkgJournal = "/var/lib/dpkg/updates"
)

// Sources implements Manager.
func (Apt) Sources() []string { return []string{dpkgStatus, dpkgJournal} }

// Read implements Manager. It starts no process.
func (Apt) Read(context.Context) (*Database, error) {
	status, err := os.ReadFile(dpkgStatus)
	if err != nil {
		return nil, fmt.Errorf("reading dpkg's database: %w", err)
	}
	texts := []string{string(status)}
	// A dpkg that is running, or was interrupted, has newer records in its journal, which may vanish meanwhile.
	journal, _ := filepath.Glob(dpkgJournal + "/[0-9]*")
	for _, file := range journal {
		if record, err := os.ReadFile(file); err == nil {
			texts = append(texts, string(record))
		}
	}
	return parseStatus(texts...), nil
}

// stanza is a paragraph of a control file.
type stanza string

func stanzas(text string) iter.Seq[stanza] {
	return func(yield func(stanza) bool) {
		for paragraph := range strings.SplitSeq(text, "\n\n") {
			if strings.TrimSpace(paragraph) != "" && !yield(stanza(paragraph)) {
				return
			}
		}
	}
}

// field returns the first line of a field's value.
func (s stanza) field(name string) string {
	for line := range strings.Lines(string(s)) {
		if len(line) > len(name) && line[len(name)] == ':' && strings.HasPrefix(line, name) {
			return strings.TrimSpace(line[len(name)+1:])
		}
	}
	return ""
}

// parseStatus reads status files, of which later ones win.
func parseStatus(texts ...string) *Database {
	var all []stanza
	native := ""
	for _, text := range texts {
		for record := range stanzas(text) {
			all = append(all, record)
			if record.field("Package") == "dpkg" && strings.HasSuffix(record.field("Status"), " installed") {
				native = record.field("Architecture")
			}
		}
	}
	latest := make(map[string]stanza, len(all))
	for _, record := range all {
		name := record.field("Package")
		if arch := record.field("Architecture"); native != "" && arch != "" && arch != "all" && arch != native {
			name += ":" + arch
		}
		latest[name] = record
	}
	db := newDatabase()
	for _, name := range slices.Sorted(maps.Keys(latest)) {
		db.addStanza(name, latest[name])
	}
	return db
}

func (d *Database) addStanza(name string, record stanza) {
	status := strings.Fields(record.field("Status"))
	if len(status) != 3 {
		return
	}
	d.Selections[name] = status[0]
	version := []string{record.field("Version")}
	switch status[2] {
	case "not-installed":
	case "config-files":
		d.Leftover[name] = version
	case "installed", "triggers-pending", "triggers-awaited":
		d.Versions[name] = version
		for provided := range strings.SplitSeq(record.field("Provides"), ",") {
			if words := strings.Fields(provided); len(words) > 0 {
				d.Providers[words[0]] = append(d.Providers[words[0]], name)
			}
		}
	default:
		d.Broken[name] = version
	}
}

// Normalize implements Manager.
func (a Apt) Normalize(name string) string {
	if bare, arch, found := strings.Cut(name, ":"); found && (arch == "all" || arch == "any" || arch == a.Arch()) {
		return bare
	}
	return name
}

// Suffix implements Manager.
func (Apt) Suffix() string { return ".deb" }

// Inspect implements Manager.
func (a Apt) Inspect(ctx context.Context, file string) (Target, error) {
	out, err := a.query(ctx, "dpkg-deb", "--field", "--", file, "Package", "Version", "Architecture")
	control := stanza(out)
	name := a.Normalize(control.field("Package") + ":" + control.field("Architecture"))
	return Target{Name: name, Version: control.field("Version"), File: file}, err
}

// Select sets dpkg's selections: install, hold, deinstall or purge for each package.
func (a Apt) Select(ctx context.Context, selections map[string]string) error {
	var input strings.Builder
	for name, selection := range selections {
		fmt.Fprintln(&input, name, selection)
	}
	// The list is an argument of the shell's, since a reader would be used up by an attempt that is locked out.
	argv := []string{"sh", "-c", `printf %s "$1" | dpkg --set-selections`, "sh", input.String()}
	_, err := a.patiently(ctx, context.WithoutCancel(ctx), host.Command{Argv: argv})
	return err
}

// Owner implements Manager.
func (a Apt) Owner(ctx context.Context, path string) (string, error) {
	out, err := a.query(ctx, "dpkg-query", "--search", "--", path)
	for _, line := range lines(out) {
		if !strings.HasPrefix(line, "diversion by ") && !strings.HasPrefix(line, "local diversion ") {
			owner, _, _ := strings.Cut(line, ":")
			return owner, nil
		}
	}
	return "", unless(err, 1)
}

// Files implements Manager.
func (a Apt) Files(ctx context.Context, name string) ([]string, error) {
	out, err := a.query(ctx, "dpkg-query", "--listfiles", "--", a.qualified(name))
	return slices.DeleteFunc(lines(out), func(line string) bool { return line[0] != '/' }), err
}

// qualified names one package even where it is installed for several architectures.
func (a Apt) qualified(name string) string {
	if _, err := os.Stat("/var/lib/dpkg/info/" + name + ".list"); err != nil && !strings.Contains(name, ":") {
		return name + ":" + a.Arch()
	}
	return name
}

// Describe implements Manager.
func (a Apt) Describe(ctx context.Context, name string) (map[string]string, error) {
	const format = "name:${Package}\x1earchitecture:${Architecture}\x1epackager:${Maintainer}\x1esource:${source:Package}\x1e" +
		"version:${Version}\x1egroup:${Section}\x1evendor:${Origin}\x1eurl:${Homepage}\x1edescription:${Description}"
	qualified := a.qualified(name)
	out, err := a.query(ctx, "dpkg-query", "--show", "--showformat="+format, "--", qualified)
	if err != nil {
		return nil, err
	}
	facts := parseFacts(out)
	if info, err := os.Stat("/var/lib/dpkg/info/" + qualified + ".list"); err == nil {
		facts["install_date"] = info.ModTime().UTC().Format(time.RFC3339)
	}
	// Not every system keeps /usr/share/doc.
	copyright, _ := os.ReadFile("/usr/share/doc/" + facts["name"] + "/copyright")
	var licenses []string
	for _, line := range lines(string(copyright)) {
		if license, found := strings.CutPrefix(line, "License:"); found {
			licenses = append(licenses, strings.TrimSpace(license))
		}
	}
	if slices.Sort(licenses); len(licenses) > 0 {
		facts["license"] = strings.Join(slices.Compact(licenses), ", ")
	}
	return facts, nil
}

// parseFacts reads KEY:VALUE items with a record separator between them, leaving out the empty ones.
func parseFacts(text string) map[string]string {
	facts := map[string]string{}
	for item := range strings.SplitSeq(text, "\x1e") {
		if key, fact, _ := strings.Cut(item, ":"); fact != "" && fact != "(none)" {
			facts[key] = fact
		}
	}
	return facts
}
