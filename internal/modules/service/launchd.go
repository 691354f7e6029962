package service

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"github.com/pinch/pinch/internal/host"
)

// launchd is macOS's init. A service is started by loading its property list, and stopped by unloading it.
type launchd struct{ host host.Runner }

// pidLine starts the line in which `launchctl print` names a job's process.
const pidLine = "\n\tpid = "

// launchJob is a service's property list.
type launchJob struct {
	launchd
	path, label string
}

// propertyLists returns the services' files: daemons before agents, and people's own last.
func propertyLists() (paths []string) {
	for _, dir := range []string{
		"/Library/LaunchDaemons", "/System/Library/LaunchDaemons", "/Library/LaunchAgents", "/System/Library/LaunchAgents", "/Users/*/Library/LaunchAgents",
	} {
		found, _ := filepath.Glob(dir + "/*.plist") // the pattern is well-formed
		for _, path := range found {
			if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() {
				paths = append(paths, path)
			}
		}
	}
	return paths
}

func fileLabel(path string) string { return strings.TrimSuffix(filepath.Base(path), ".plist") }

// property returns a key's value in one of plutil's formats, or "" if the list lacks it.
func (j launchJob) property(ctx context.Context, key, format string) string {
	text, err := j.host.Output(ctx, "plutil", "-extract", key, format, "-o", "-", j.path)
	if err != nil {
		return ""
	}
	return strings.TrimSpace(text)
}

// find looks for a service by its file's name, or else by its label. As in Salt, case does not matter.
func (l launchd) find(ctx context.Context, name string) (launchJob, bool) {
	paths := propertyLists()
	for _, byName := range []bool{true, false} {
		for _, path := range paths {
			if byName && !strings.EqualFold(fileLabel(path), name) || !byName && !mentions(path, name) {
				continue
			}
			job := launchJob{launchd: l, path: path}
			if job.label = job.property(ctx, "Label", "raw"); job.label != "" && (byName || strings.EqualFold(job.label, name)) {
				return job, true
			}
		}
	}
	return launchJob{}, false
}

// mentions spares a process for each of hundreds of files: both the XML and the binary form hold a label as it is.
func mentions(path, name string) bool {
	const largest = 1 << 20
	if info, err := os.Stat(path); err != nil || info.Size() > largest {
		return false
	}
	content, _ := os.ReadFile(path)
	return bytes.Contains(bytes.ToLower(content), []byte(strings.ToLower(name)))
}

// domain is where the job runs. An agent runs in its owner's desktop session, or if it is everybody's, in the console's.
func (j launchJob) domain() (string, error) {
	owned := "/dev/console"
	if rest, own := strings.CutPrefix(j.path, "/Users/"); own {
		home, _, _ := strings.Cut(rest, "/")
		owned = "/Users/" + home
	} else if !strings.Contains(j.path, "/LaunchAgents/") {
		return "system", nil
	}
	if info, err := os.Stat(owned); err == nil {
		if uid, _ := host.OwnerOf(info); uid != 0 {
			return fmt.Sprint("gui/", uid), nil
		}
	}
	return "", fmt.Errorf("%s is a launch agent, and nobody is logged in at the screen", j.label)
}

// stands reports whether the job is loaded, and whether it counts as running: one that runs on demand need only be loaded.
func (j launchJob) stands(ctx context.Context, domain string) (loaded, running bool, err error) {
	result, err := j.host.Run(ctx, host.Command{Argv: []string{"launchctl", "print", domain + "/" + j.label}})
	if err != nil || result.Code != 0 {
		return false, false, err
	}
	return true, strings.Contains(result.Stdout, pidLine) || !j.keptAlive(ctx), nil
}

func (j launchJob) keptAlive(ctx context.Context) bool {
	if j.property(ctx, "KeepAlive", "raw") == "true" {
		return true
	}
	var conditions map[string]bool
	_ = json.Unmarshal([]byte(j.property(ctx, "KeepAlive.PathState", "json")), &conditions) // most have none
	for path, wanted := range conditions {
		if exists(path) == wanted {
			return true
		}
	}
	return false
}

// overrides returns whether each service that was ever enabled or disabled is disabled.
func (l launchd) overrides(ctx context.Context, domain string) (map[string]bool, error) {
	listing, err := l.host.Output(ctx, "launchctl", "print-disabled", domain)
	listing, _, _ = strings.Cut(listing, "login item associations")
	disabled := map[string]bool{}
	for _, row := range regexp.MustCompile(`"(.+)" => (\w+)`).FindAllStringSubmatch(listing, -1) {
		disabled[row[1]] = row[2] == "disabled" || row[2] == "true" // the latter before macOS 13
	}
	return disabled, err
}

func (l launchd) inspect(ctx context.Context, u Unit) (condition, error) {
	job, found := l.find(ctx, u.Name)
	if !found {
		return condition{}, context.Cause(ctx)
	}
	domain, err := job.domain()
	if err != nil {
		return condition{}, err
	}
	overrides, err := l.overrides(ctx, domain)
	if err != nil {
		return condition{}, err
	}
	disabled, overridden := overrides[job.label]
	if !overridden {
		disabled = job.property(ctx, "Disabled", "raw") == "true"
	}
	loaded, running, err := job.stands(ctx, domain)
	if u.Sig != "" && err == nil {
		running, err = psShows(ctx, l.host, u.Sig)
	}
	return condition{available: true, running: running, changing: loaded && !running, enabled: !disabled, barred: disabled && !loaded}, err
}

func (l launchd) control(ctx context.Context, action verb, u Unit) error {
	job, found := l.find(ctx, u.Name)
	if !found {
		return handle{Unit: u}.notAvailable()
	}
	domain, err := job.domain()
	if err != nil {
		return err
	}
	switch action {
	case verbEnable, verbDisable:
		_, err = l.host.Output(ctx, "launchctl", string(action), domain+"/"+job.label)
	case verbStart:
		err = job.load(ctx, domain)
	case verbStop:
		err = job.unload(ctx, domain)
	default: // launchd has no reload
		err = job.restart(ctx, domain, u)
	}
	if err != nil {
		return fmt.Errorf("could not %s %s: %w", action, u.Name, err)
	}
	return nil
}

// restart loads the job again, since only then does launchd read a changed list. It never unloads one of macOS's own,
// such as sshd, or the agent's: this process could end with either, and leave the host out of reach.
func (j launchJob) restart(ctx context.Context, domain string, u Unit) error {
	target := domain + "/" + j.label
	status, err := j.host.Run(ctx, host.Command{Argv: []string{"launchctl", "print", target}})
	if err != nil {
		return err
	}
	if status.Code == 0 && (strings.HasPrefix(j.path, "/System/") || strings.Contains(status.Stdout, fmt.Sprintf("%s%d\n", pidLine, os.Getpid()))) {
		if !strings.Contains(status.Stdout, pidLine) {
			return j.load(ctx, domain) // one that runs on demand starts afresh by itself
		}
		_, err := j.host.Output(ctx, "launchctl", "kickstart", "-k", target)
		return err
	}
	if now, err := j.inspect(ctx, u); err != nil || !now.enabled {
		return cmp.Or(err, errors.New("it is disabled, so it could not be loaded again"))
	}
	if err := j.unload(ctx, domain); err != nil {
		return err
	}
	return j.load(ctx, domain)
}

func (j launchJob) load(ctx context.Context, domain string) error {
	loaded, running, err := j.stands(ctx, domain)
	if err != nil || running {
		return err
	}
	argv := []string{"launchctl", "bootstrap", domain, j.path}
	if loaded {
		argv = []string{"launchctl", "kickstart", domain + "/" + j.label}
	}
	if _, err := j.host.Output(ctx, argv...); err != nil {
		return err
	}
	return j.await(ctx, domain, "running", func(_, running bool) bool { return running })
}

func (j launchJob) unload(ctx context.Context, domain string) error {
	if loaded, _, err := j.stands(ctx, domain); !loaded {
		return err
	}
	const inProgress = 36
	_, err := j.host.Output(ctx, "launchctl", "bootout", domain+"/"+j.label)
	if exit, ok := errors.AsType[*host.ExitError](err); err != nil && (!ok || exit.Code != inProgress) {
		return err
	}
	return j.await(ctx, domain, "unloaded", func(loaded, _ bool) bool { return !loaded })
}

// await waits for launchd, since launchctl does not. By default launchd gives a process 20 seconds to end.
func (j launchJob) await(ctx context.Context, domain, goal string, reached func(loaded, running bool) bool) error {
	const patience, interval = 30 * time.Second, 0.1
	for deadline := time.Now().Add(patience); time.Now().Before(deadline); {
		loaded, running, err := j.stands(ctx, domain)
		if err != nil || reached(loaded, running) {
			return err
		}
		if err := pause(ctx, interval); err != nil {
			return err
		}
	}
	return fmt.Errorf("it is not %s after %s", goal, patience)
}

// list follows Salt, for which a service that is loaded is enabled.
func (l launchd) list(ctx context.Context) (map[string]string, error) {
	settings := map[string]string{}
	for _, path := range propertyLists() {
		settings[fileLabel(path)] = "disabled"
	}
	listing, err := l.host.Output(ctx, "launchctl", "list")
	for line := range strings.Lines(listing) {
		if columns := strings.Split(strings.TrimSpace(line), "\t"); len(columns) == 3 && columns[0] != "PID" {
			settings[columns[2]] = "enabled"
		}
	}
	return settings, err
}
