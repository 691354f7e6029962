package pkgrepo

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/pinch/pinch/internal/engine"
	"github.com/pinch/pinch/internal/lang/value"
	"github.com/pinch/pinch/internal/modules/pkg"
	"github.com/pinch/pinch/internal/modules/pkg/manager"
)

func yumRepos(dirs []string) (store, error) {
	for _, path := range []string{"/etc/yum.conf", "/etc/dnf/dnf.conf"} {
		file, err := readINI(path)
		if err != nil {
			return nil, err
		}
		for _, s := range file.sections {
			if configured, _ := s.lookup("reposdir"); len(dirs) == 0 && s.name == "main" {
				dirs = strings.Fields(strings.ReplaceAll(configured, ",", " "))
			}
		}
	}
	if len(dirs) == 0 {
		dirs = []string{"/etc/yum.repos.d", "/etc/yum/repos.d"}
	}
	st := sectionStore{
		equals: "=", reserved: "main", locations: []string{"baseurl", "mirrorlist", "metalink"},
		defaults: map[string]string{"enabled": "1"}, translate: yumSettings,
	}
	for _, dir := range dirs {
		st.patterns = append(st.patterns, dir+"/*.repo")
	}
	st.home = func(name string) string {
		first := slices.IndexFunc(dirs, func(dir string) bool { _, err := os.Stat(dir); return err == nil })
		return dirs[max(first, 0)] + "/" + name + ".repo"
	}
	return st, nil
}

// yumSettings keeps the order in which Salt writes them.
func yumSettings(s Settings) (*value.Dict, error) {
	wanted := s.Extra.Clone()
	switch hasBase, hasList := wanted.Text("baseurl") != "", wanted.Text("mirrorlist") != ""; {
	case hasBase && hasList:
		return nil, errors.New("give baseurl or mirrorlist, not both")
	case hasBase:
		wanted.Set("mirrorlist", nil)
	case hasList:
		wanted.Set("baseurl", nil)
	}
	return wanted, s.addTitleAndSwitch(wanted)
}

func (s Settings) addTitleAndSwitch(wanted *value.Dict) error {
	if title := cmp.Or(s.HumanName, s.Extra.Text("name")); title != "" {
		wanted.Set("name", title)
	}
	enabled, err := s.enabled()
	if enabled != nil {
		wanted.Set("enabled", *enabled)
	}
	return err
}

func zypperRepos(job *engine.Job) store {
	const dir = "/etc/zypp/repos.d/"
	return sectionStore{
		patterns: []string{dir + "*.repo"}, home: func(name string) string { return dir + name + ".repo" },
		equals: "=", locations: []string{"baseurl", "mirrorlist", "metalink"}, translate: zypperSettings,
		defaults: map[string]string{"enabled": "1", "autorefresh": "0", "keeppackages": "0", "priority": "99"},
		finish: func(ctx context.Context, name, _ string, s Settings) error {
			if !value.Truth(s.Extra.Get("gpgautoimport")) {
				return nil
			}
			return pkg.Refresh(ctx, job, manager.Repositories{FromRepo: name, GPGAutoImport: true})
		},
	}
}

// zypperSettings takes only the arguments that Salt passes on to zypper.
func zypperSettings(s Settings) (*value.Dict, error) {
	wanted := value.NewDict()
	err := s.addTitleAndSwitch(wanted)
	if s.Refresh != nil {
		wanted.Set("autorefresh", *s.Refresh)
	}
	if url := cmp.Or(s.Extra.Text("url"), s.Extra.Text("baseurl"), s.Extra.Text("mirrorlist")); url != "" {
		wanted.Set("baseurl", url)
	}
	for _, pair := range [][2]string{{"priority", "priority"}, {"gpgcheck", "gpgcheck"}, {"cache", "keeppackages"}} {
		if given, found := s.Extra.Lookup(pair[0]); found {
			wanted.Set(pair[1], given)
		}
	}
	return wanted, err
}

func pacmanRepos(job *engine.Job) store {
	const conf = "/etc/pacman.conf"
	return sectionStore{
		patterns: []string{conf}, home: func(string) string { return conf }, reserved: "options",
		equals: " = ", locations: []string{"Server", "Include"}, translate: pacmanSettings,
		finish: func(ctx context.Context, _, file string, s Settings) error {
			return refresh(ctx, job, s.Refresh == nil || *s.Refresh, file)
		},
	}
}

func pacmanSettings(s Settings) (*value.Dict, error) {
	if enabled, err := s.enabled(); err != nil || enabled != nil && !*enabled {
		return nil, cmp.Or(err, errors.New("pacman has no disabled repositories; use pkgrepo.absent"))
	}
	wanted := value.NewDict()
	for _, pair := range [][2]string{{"siglevel", "SigLevel"}, {"usage", "Usage"}, {"baseurl", "Server"}, {"mirrorlist", "Include"}} {
		if given, found := s.Extra.Lookup(pair[0]); found {
			if text, _ := settingText(given); strings.Contains(text, "\n") {
				return nil, fmt.Errorf("%s must be one line on pacman", pair[0])
			}
			wanted.Set(pair[1], given)
		}
	}
	return wanted, nil
}

const apkList = "/etc/apk/repositories"

// apkRepos keeps a repository on each line: its URL, after an optional @tag.
type apkRepos struct{ job *engine.Job }

func apkKey(line string) string {
	return strings.TrimRight(strings.Join(strings.Fields(commentText(line)), " "), "/")
}

func describeAPK(line string) *value.Dict {
	return value.NewDict("file", apkList, "enabled", !strings.HasPrefix(trimLine(line), "#"))
}

func (apkRepos) list() (*value.Dict, error) {
	lines, err := readLines(apkList)
	repos := value.NewDict()
	for _, line := range lines {
		// Of a repository that is there twice, the line in use counts.
		if key := apkKey(line); strings.Contains(key, "/") && !value.Truth(repos.Dict(key).Get("enabled")) {
			repos.Set(key, describeAPK(line))
		}
	}
	return repos, err
}

func (a apkRepos) get(name string) (*value.Dict, error) {
	repos, err := a.list()
	return repos.Dict(apkKey(name)), err
}

func (a apkRepos) set(name string, s Settings) (change, error) {
	if !strings.Contains(name, "/") || strings.ContainsFunc(name, isLineEnd) {
		return change{}, errors.New("the name must be the repository's URL, after an optional @tag")
	}
	enabled, err := s.enabled()
	if err != nil {
		return change{}, err
	}
	line := commentText(name) + "\n"
	if enabled != nil && !*enabled {
		line = "#" + line
	}
	before, err := a.get(name)
	edit := change{before: before, after: describeAPK(line)}
	if before == nil || !value.Equal(before, edit.after) {
		edit.apply = func(ctx context.Context) error { return a.rewrite(ctx, name, line, s.Refresh == nil || *s.Refresh) }
	}
	return edit, err
}

func (a apkRepos) remove(name string, how Removal) (change, error) {
	before, err := a.get(name)
	if before == nil {
		return change{}, err
	}
	return change{before: before, apply: func(ctx context.Context) error { return a.rewrite(ctx, name, "", how.Refresh) }}, nil
}

// rewrite puts a line in place of all of a repository's, or else at the end.
func (a apkRepos) rewrite(ctx context.Context, name, line string, refreshing bool) error {
	lines, err := readLines(apkList)
	if err != nil {
		return err
	}
	for i := range lines {
		if apkKey(lines[i]) == apkKey(name) {
			lines[i], line = line, ""
		}
	}
	if err := write(apkList, strings.Join(lines, "")+line); err != nil {
		return err
	}
	return refresh(ctx, a.job, refreshing, apkList)
}
