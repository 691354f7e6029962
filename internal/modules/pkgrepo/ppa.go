package pkgrepo

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pinch/pinch/internal/engine"
	"github.com/pinch/pinch/internal/lang/lazy"
	"github.com/pinch/pinch/internal/lang/value"
	"github.com/pinch/pinch/internal/modules/pkg"
	"github.com/pinch/pinch/internal/modules/pkg/manager"
)

const ppaPrefix = "ppa:"

func hasPPAs(job *engine.Job) bool {
	return slices.Contains([]string{"Ubuntu", "Mint", "neon"}, job.Grains.Text("os"))
}

// orPPA returns the PPA where there is one and the host can use it, and otherwise the name.
func orPPA(job *engine.Job, name, ppa string) string {
	if ppa == "" || !hasPPAs(job) {
		return name
	}
	return ppaPrefix + strings.TrimPrefix(ppa, ppaPrefix)
}

var ppaSyntax = lazy.Regexp(`^ppa:([\w.+-]+/[\w.+-]+)$`)

func (a aptSources) ppaEntry(name, auth string) (entry, error) {
	match := ppaSyntax().FindStringSubmatch(name)
	if !hasPPAs(a.job) {
		return entry{}, errors.New("a PPA needs Ubuntu")
	} else if match == nil {
		return entry{}, fmt.Errorf("'%s' is not of the form ppa:OWNER/NAME", name)
	}
	site := "http://ppa.launchpad.net/"
	if auth != "" {
		site = "https://" + auth + "@private-ppa.launchpad.net/"
	}
	return entry{kind: "deb", uri: site + match[1] + "/ubuntu", dist: a.job.Grains.Text("oscodename"), comps: []string{"main"}}, nil
}

// addPPA leaves a public PPA to apt-add-repository, which knows its key.
func (a aptSources) addPPA(name string, all *lists, want entry, s Settings) (change, error) {
	if file := inDeb822(want); file != "" {
		if want.disabled {
			return change{}, errDeb822(file)
		}
		return change{before: want.describe(file, ""), after: want.describe(file, "")}, nil
	}
	if s.PPAAuth == "" && !want.disabled && (len(s.KeyID) == 0 || a.job.Host.Which("apt-add-repository") != "") {
		return change{after: want.describe("", want.String()), apply: func(ctx context.Context) error {
			return a.addRepository(ctx, s.Refresh == nil || *s.Refresh, name)
		}}, nil
	}
	if s.File == "" {
		s.File = fmt.Sprintf("%s/%s-%s.list", listFolder, strings.ReplaceAll(name[len(ppaPrefix):], "/", "-"), want.dist)
		var err error
		if all, err = readLists(s.File); err != nil {
			return change{}, err
		}
	}
	if len(s.KeyID) > 0 {
		s.KeyServer = cmp.Or(s.KeyServer, "keyserver.ubuntu.com")
	}
	return a.put(all, nil, want, s), nil
}

func (a aptSources) addRepository(ctx context.Context, refreshing bool, words ...string) error {
	if a.job.Host.Which("apt-add-repository") == "" {
		return errors.New("a PPA needs apt-add-repository, from the package software-properties-common, or else a keyid")
	}
	if _, err := a.job.Host.Output(ctx, append([]string{"apt-add-repository", "--yes", "--no-update"}, words...)...); err != nil || !refreshing {
		return err
	}
	return pkg.Refresh(ctx, a.job, manager.Repositories{})
}

// removeDeb822 handles a repository that no line has, since saying that it is gone would be false if a .sources file has it.
func (a aptSources) removeDeb822(name string, named entry) (change, error) {
	file := inDeb822(named)
	if file == "" {
		return change{}, nil
	} else if !strings.HasPrefix(name, ppaPrefix) {
		return change{}, errDeb822(file)
	}
	return change{before: value.NewDict("file", file), apply: func(ctx context.Context) error {
		return a.addRepository(ctx, true, "--remove", name)
	}}, nil
}

func errDeb822(file string) error {
	return fmt.Errorf("the repository is in %s, whose deb822 format pkgrepo does not write; manage that file with a file state", file)
}

var blankLine = lazy.Regexp(`\n\s*\n`)

// inDeb822 returns the .sources file in which a repository is enabled, or "".
func inDeb822(name entry) string {
	files, _ := filepath.Glob(listFolder + "/*.sources")
	for _, file := range files {
		// What cannot be read cannot be in use by this user's apt either.
		data, _ := os.ReadFile(file)
		for _, stanza := range blankLine().Split(string(data), -1) {
			if deb822Has(stanza, name) {
				return file
			}
		}
	}
	return ""
}

func deb822Has(stanza string, name entry) bool {
	fields := map[string][]string{}
	for line := range strings.Lines(stanza) {
		key, text, _ := strings.Cut(trimLine(line), ":")
		fields[strings.ToLower(key)] = strings.Fields(text)
	}
	matches := func(uri string) bool {
		return entry{kind: name.kind, uri: uri, dist: name.dist, comps: fields["components"]}.answersTo(name)
	}
	return !slices.Equal(fields["enabled"], []string{"no"}) && slices.Contains(fields["types"], name.kind) &&
		slices.Contains(fields["suites"], name.dist) && slices.ContainsFunc(fields["uris"], matches)
}
