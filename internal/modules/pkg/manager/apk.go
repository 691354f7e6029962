package manager

import (
	"archive/tar"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/pinch/pinch/internal/lang/lazy"
)

type apk struct{ plain }

const apkInstalled = "/lib/apk/db/installed"

// Sources implements Manager.
func (apk) Sources() []string { return []string{apkInstalled} }

// records returns the paragraph of each installed package, whose fields have one letter.
func (apk) records() (map[string]stanza, error) {
	data, err := os.ReadFile(apkInstalled)
	if err != nil {
		return nil, fmt.Errorf("reading apk's database: %w", err)
	}
	records := map[string]stanza{}
	for record := range stanzas(string(data)) {
		records[record.field("P")] = record
	}
	return records, nil
}

// Read implements Manager. It starts no process.
func (a apk) Read(context.Context) (*Database, error) {
	records, err := a.records()
	db := newDatabase()
	for name, record := range records {
		db.Versions[name] = []string{record.field("V")}
		db.provide(name, strings.Fields(record.field("p")))
	}
	return db, err
}

func apkPaths(record stanza) (paths []string) {
	dir := ""
	for _, line := range lines(string(record)) {
		if name, found := strings.CutPrefix(line, "F:"); found {
			dir = name
		} else if name, found := strings.CutPrefix(line, "R:"); found {
			paths = append(paths, path.Join("/", dir, name))
		}
	}
	return paths
}

// Files implements Manager.
func (a apk) Files(_ context.Context, name string) ([]string, error) {
	records, err := a.records()
	return apkPaths(records[name]), err
}

// Owner implements Manager.
func (a apk) Owner(_ context.Context, file string) (string, error) {
	records, err := a.records()
	for name, record := range records {
		if slices.Contains(apkPaths(record), path.Clean(file)) {
			return name, nil
		}
	}
	return "", err
}

// Describe implements Manager.
func (a apk) Describe(_ context.Context, name string) (map[string]string, error) {
	records, err := a.records()
	facts := map[string]string{"name": "P", "version": "V", "arch": "A", "url": "U", "license": "L", "packager": "m", "description": "T"}
	for key, letter := range facts {
		facts[key] = records[name].field(letter)
	}
	return facts, err
}

// Refresh implements Manager.
func (a apk) Refresh(ctx context.Context, _ Repositories) (any, error) {
	_, err := a.query(ctx, "apk", "update")
	return err == nil, err
}

// Offers implements Manager. A repository with a tag is used only when it is asked for.
func (a apk) Offers(ctx context.Context, names []string, _ Repositories) (map[string]Offer, error) {
	out, err := a.query(ctx, append([]string{"apk", "policy", "--"}, names...)...)
	offers := map[string]Offer{}
	var name, version string
	for _, line := range lines(out) {
		text := strings.TrimSpace(line)
		switch {
		case line[0] != ' ':
			name = strings.TrimSuffix(text, " policy:")
		case !strings.HasPrefix(line, "    "):
			version = strings.TrimSuffix(text, ":")
		case !strings.HasPrefix(text, "@") && !slices.Contains(offers[name].Versions, version):
			versions := slices.SortedFunc(slices.Values(append(offers[name].Versions, version)), func(x, y string) int { return a.Compare(y, x) })
			offers[name] = Offer{Candidate: versions[0], Versions: versions}
		}
	}
	return offers, err
}

// Suffix implements Manager.
func (apk) Suffix() string { return ".apk" }

var pkginfoField = lazy.Regexp(`(?m)^(\w+) = (.*)$`)

// Inspect implements Manager, for the format that is a gzipped tar with a .PKGINFO.
func (apk) Inspect(_ context.Context, file string) (Target, error) {
	const longestInfo = 1 << 20
	compressed, err := os.Open(file)
	if err != nil {
		return Target{}, err
	}
	defer compressed.Close()
	content, err := gzip.NewReader(compressed)
	if err != nil {
		return Target{}, err
	}
	for archive := tar.NewReader(content); ; {
		header, err := archive.Next()
		if err != nil {
			return Target{}, fmt.Errorf("looking for .PKGINFO: %w", err)
		}
		if header.Name == ".PKGINFO" {
			info, err := io.ReadAll(io.LimitReader(archive, longestInfo))
			fields := pairs(pkginfoField(), string(info))
			return Target{Name: fields["pkgname"], Version: fields["pkgver"], File: file}, err
		}
	}
}

// Install implements Manager. apk keeps a version that is given as a pin, in /etc/apk/world.
func (a apk) Install(ctx context.Context, targets []Target, o Options) error {
	if o.DownloadOnly {
		return errNoAPKDownload
	}
	trust := when(o.SkipVerify, "--allow-untrusted")
	argv := slices.Concat([]string{"apk", "add"}, trust, when(anyHas(targets, Upgrade), "--upgrade"), []string{"--"}, specs(targets, Target.spec))
	if err := a.change(ctx, o.Env, argv...); err != nil || !anyHas(targets, Reinstall) {
		return err
	}
	again := slices.DeleteFunc(slices.Clone(targets), func(t Target) bool { return t.Action != Reinstall })
	names := specs(again, func(t Target) string { return t.Name })
	return a.change(ctx, o.Env, slices.Concat([]string{"apk", "fix", "--reinstall"}, trust, []string{"--"}, names)...)
}

var errNoAPKDownload = errors.New("downloadonly is not supported with apk")

// Remove implements Manager.
func (a apk) Remove(ctx context.Context, targets []Target, purge bool, env Env) error {
	return a.change(ctx, env, slices.Concat([]string{"apk", "del"}, when(purge, "--purge"), []string{"--"}, specs(targets, Target.spec))...)
}

var apkUpgrade = lazy.Regexp(`(?m)^\( *\d+/\d+\) Upgrading ([^\s@]+)\S* \(\S+ -> (\S+)\)`)

// Upgrades implements Manager.
func (a apk) Upgrades(ctx context.Context, _ UpgradeOptions) (map[string]string, error) {
	out, err := a.query(ctx, "apk", "upgrade", "--simulate")
	return pairs(apkUpgrade(), out), err
}

// Upgrade implements Manager.
func (a apk) Upgrade(ctx context.Context, o UpgradeOptions) error {
	if o.DownloadOnly {
		return errNoAPKDownload
	}
	return a.change(ctx, o.Env, append([]string{"apk", "upgrade"}, when(o.SkipVerify, "--allow-untrusted")...)...)
}
