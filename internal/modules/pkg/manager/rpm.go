package manager

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"
)

// rpm is what dnf, yum and zypper share.
type rpm struct{ Host }

// rpmVersion asks rpm for a version with its epoch, if it has one.
const rpmVersion = "%|EPOCH?{%{EPOCH}:}|%{VERSION}-%{RELEASE}"

// sources lists rpm's database in each of its formats and places. The files that a mere query touches are left out.
// Where rpm keeps it elsewhere, there is nothing to go by.
func (rpm) sources(locks ...string) []string {
	var all []string
	for _, dir := range []string{"/var/lib/rpm/", "/usr/lib/sysimage/rpm/"} {
		all = append(all, dir+"rpmdb.sqlite", dir+"Packages", dir+"Packages.db")
		if journal, err := os.Stat(dir + "rpmdb.sqlite-wal"); err == nil && journal.Size() > 0 {
			all = append(all, dir+"rpmdb.sqlite-wal")
		}
	}
	if !slices.ContainsFunc(all, func(path string) bool { _, err := os.Stat(path); return err == nil }) {
		return nil
	}
	return append(all, locks...)
}

func (r rpm) read(ctx context.Context, held []string) (*Database, error) {
	out, err := r.query(ctx, "rpm", "--query", "--all", "--nodigest", "--nosignature",
		"--queryformat=%{NAME}.%{ARCH} "+rpmVersion+"[ %{PROVIDENAME}]\n")
	db := newDatabase()
	for _, line := range lines(out) {
		// Imported keys pose as packages without an architecture.
		if words := strings.Fields(line); len(words) > 1 && !strings.HasSuffix(words[0], ".(none)") {
			name := r.Normalize(words[0])
			db.Versions[name] = r.sorted(append(db.Versions[name], plainEpoch(words[1])))
			for _, capability := range words[2:] {
				db.Providers[capability] = append(db.Providers[capability], name)
			}
		}
	}
	for _, name := range held {
		db.Selections[name] = "hold"
	}
	return db, err
}

func plainEpoch(version string) string { return strings.TrimPrefix(version, "0:") }

// sorted puts versions oldest first, once each.
func (r rpm) sorted(versions []string) []string {
	slices.SortFunc(versions, r.Compare)
	return slices.Compact(versions)
}

// offer adds a version to what is on offer.
func (r rpm) offer(offers map[string]Offer, name, version string) {
	versions := r.sorted(append(offers[name].Versions, plainEpoch(version)))
	slices.Reverse(versions)
	offers[name] = Offer{Candidate: versions[0], Versions: versions}
}

// splitArch splits NAME.ARCH. Many names have dots of their own.
func splitArch(name string) (bare, arch string) {
	known := "noarch x86_64 athlon amd64 ia32e ia64 geode i386 i486 i586 i686 ppc ppc64 ppc64le s390 s390x " +
		"aarch64 armv5tel armv6l armv6hl armv7l armv7hl riscv64 loongarch64 src"
	if dot := strings.LastIndexByte(name, '.'); dot >= 0 && slices.Contains(strings.Fields(known), name[dot+1:]) {
		return name[:dot], name[dot+1:]
	}
	return name, ""
}

// Normalize implements Manager.
func (r rpm) Normalize(name string) string {
	bare, arch := splitArch(name)
	if arch == "" || arch == "noarch" {
		return bare
	}
	family := func(arch string) string {
		if len(arch) == len("i686") && strings.HasSuffix(arch, "86") {
			return "i386"
		} else if strings.HasPrefix(arch, "armv") {
			return "arm"
		}
		return arch
	}
	if family(arch) == family(r.Arch()) {
		return bare
	}
	return name
}

// Suffix implements Manager.
func (rpm) Suffix() string { return ".rpm" }

// Inspect implements Manager.
func (r rpm) Inspect(ctx context.Context, file string) (Target, error) {
	out, err := r.query(ctx, "rpm", "--query", "--package", "--nosignature", "--nomanifest", "--queryformat=%{NAME}.%{ARCH} "+rpmVersion, "--", file)
	name, version, _ := strings.Cut(out, " ")
	return Target{Name: r.Normalize(name), Version: plainEpoch(version), File: file}, err
}

// Owner implements Manager.
func (r rpm) Owner(ctx context.Context, path string) (string, error) {
	out, err := r.query(ctx, "rpm", "--query", "--file", "--queryformat=%{NAME}\n", "--", path)
	if owners := lines(out); err == nil && len(owners) > 0 {
		return owners[0], nil
	}
	return "", unless(err, 1)
}

// Files implements Manager.
func (r rpm) Files(ctx context.Context, name string) ([]string, error) {
	out, err := r.query(ctx, "rpm", "--query", "--queryformat=[%{FILENAMES}\n]", "--", name)
	return lines(out), err
}

// Describe implements Manager. Of several versions it describes the last that rpm lists.
func (r rpm) Describe(ctx context.Context, name string) (map[string]string, error) {
	const format = "name:%{NAME}\x1eepoch:%{EPOCH}\x1eversion:%{VERSION}\x1erelease:%{RELEASE}\x1earch:%{ARCH}\x1e" +
		"vendor:%{VENDOR}\x1egroup:%{GROUP}\x1elicense:%{LICENSE}\x1epackager:%{PACKAGER}\x1eurl:%{URL}\x1esize:%{LONGSIZE}\x1e" +
		"source:%{SOURCERPM}\x1ebuild_host:%{BUILDHOST}\x1ebuild_date:%{BUILDTIME}\x1einstall_date:%{INSTALLTIME}\x1e" +
		"summary:%{SUMMARY}\x1edescription:%{DESCRIPTION}\x1e"
	out, err := r.query(ctx, "rpm", "--query", "--queryformat="+format, "--", name)
	facts := parseFacts(out)
	for _, key := range []string{"build_date", "install_date"} {
		if seconds, err := strconv.ParseInt(facts[key], 10, 64); err == nil {
			facts[key] = time.Unix(seconds, 0).UTC().Format(time.RFC3339)
		}
	}
	return facts, err
}

// readAll returns the text of those of the files that exist.
func readAll(paths ...string) (string, error) {
	var all strings.Builder
	for _, path := range paths {
		data, err := os.ReadFile(path)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return "", err
		}
		all.WriteString(string(data) + "\n")
	}
	return all.String(), nil
}

// Compare implements Manager. A version without a release equals any of its releases, as in a dependency.
func (rpm) Compare(a, b string) int { return compareWith(compareRPM, a, b) }

func compareWith(compare func(a, b string) int, a, b string) int {
	x, y := splitVersion(a), splitVersion(b)
	order := cmp.Or(compareNumbers(x.epoch, y.epoch), compare(x.version, y.version))
	if order != 0 || x.release == "" || y.release == "" {
		return order
	}
	return compare(x.release, y.release)
}

// compareRPM compares runs of digits and of letters, which anything else but ~ and ^ merely separates.
func compareRPM(a, b string) int {
	separator := func(c byte) bool { return !isDigit(c) && !isLetter(c) && c != '~' && c != '^' }
	for {
		_, a = span(a, separator)
		_, b = span(b, separator)
		if order := cmp.Compare(rpmWeight(a), rpmWeight(b)); order != 0 || a == "" {
			return order
		}
		if a[0] == '~' || a[0] == '^' {
			a, b = a[1:], b[1:]
			continue
		}
		var order int
		if order, a, b = compareRun(a, b); order != 0 {
			return order
		}
	}
}

// rpmWeight ranks the first character: a tilde, the end, a caret, letters, digits.
func rpmWeight(text string) int {
	switch {
	case text == "":
		return 1
	case text[0] == '~':
		return 0
	case text[0] == '^':
		return 2
	case isLetter(text[0]):
		return 3
	}
	return 4
}

// compareRun compares the leading digits, or letters, of two texts that start alike.
func compareRun(a, b string) (order int, restA, restB string) {
	class, compare := isLetter, strings.Compare
	if isDigit(a[0]) {
		class, compare = isDigit, compareNumbers
	}
	x, restA := span(a, class)
	y, restB := span(b, class)
	return compare(x, y), restA, restB
}
