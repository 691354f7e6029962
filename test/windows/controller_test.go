//go:build heavy

package windows

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/pinch/pinch/internal/testbed/sshserver"
	"github.com/pinch/pinch/internal/testbed/wine"
)

// TestController runs pinch.exe, which takes minutes to build, against a Linux host.
func TestController(t *testing.T) {
	m := wine.Up(t)
	build := exec.Command("go", "build", "-trimpath", "-ldflags=-s -w", "-o", m.Path(`C:\pinch.exe`), "../../cmd/pinch")
	build.Env = append(build.Environ(), "GOOS=windows", "GOARCH=amd64", "CGO_ENABLED=0")
	if messages, err := build.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, messages)
	}
	onHost := t.TempDir()
	f := windowsFolder(t, m, onHost)

	t.Run("applies a tree", func(t *testing.T) {
		f.t = t
		for _, first := range []bool{true, false} {
			states := returns[map[string]struct{ Changes map[string]json.RawMessage }](f, "-i", "linux", "state.apply")["linux"]
			for name, state := range states {
				if (len(state.Changes) > 0) != first {
					t.Errorf("on the first run: %t, %s changed %s", first, name, state.Changes)
				}
			}
		}
		for name, want := range map[string]fs.FileMode{"copy/bin/tool": 0o755, "copy/note.txt": 0o644, "mapped": 0o644, "from-pillar": 0o600} {
			if info, err := os.Stat(filepath.Join(onHost, name)); err != nil || info.Mode() != want {
				t.Errorf("%s is %v (%v), want the mode %o", name, info, err, want)
			}
		}
		if records, _ := filepath.Glob(m.Path(`C:\cache\pinch\jobs\*`)); len(records) != 2 {
			t.Errorf("the job records are %q", records)
		}
	})
	t.Run("serves nothing private", func(t *testing.T) {
		f.t = t
		for name, served := range map[string]bool{
			"web/files/note.txt": true, "WEB/files/note.txt": false, "pillar/web.sls": false, "PILLAR/web.sls": false, "pillar./web.sls": false,
			".git./config": false, "site.key": false, "site.KEY": false, "site.key.": false, "site.key::$DATA": false, `web\..\site.key`: false, "NUL": false,
		} {
			stdout, stderr, _ := f.try("--out=txt", "linux", "cp.get_file_str", "salt://"+name)
			if strings.Contains(stdout, "the content") != served || !strings.HasPrefix(stdout, "linux: ") {
				t.Errorf("salt://%s gave %s%s", name, stdout, stderr)
			}
		}
	})
	t.Run("finds ssh-agent", func(t *testing.T) {
		m.RunTests(t, "github.com/pinch/pinch/internal/control/transport/sshclient", "NamedPipe")
	})
}

// windowsFolder makes a Salt folder on drive C:, as Notepad would save it, whose host keeps its files in a folder.
func windowsFolder(t *testing.T, m *wine.Machine, onHost string) *saltFolder {
	f := &saltFolder{t: t, dir: m.Path(`C:\Salt földer`)}
	f.command = func(args ...string) *exec.Cmd { return m.Command(`C:\pinch.exe`, args[1:]...) }
	must(t, os.Mkdir(f.dir, 0o755))
	key, err := sshserver.WriteKey(filepath.Join(f.dir, "key"))
	listener, listenErr := net.Listen("tcp", "127.0.0.1:0")
	must(t, errors.Join(err, listenErr))
	t.Cleanup(func() { _ = listener.Close() })
	server, err := sshserver.Serve(listener, sshserver.Config{Key: key, Command: func(line string, _ bool) *exec.Cmd {
		return exec.Command("/bin/sh", "-c", line)
	}})
	must(t, err)
	for name, content := range map[string]string{
		"Saltfile": "salt-ssh:\n  config_dir: .\\etc\n",
		"etc/master": "file_roots: {base: ['C:\\Salt földer\\salt']}\npillar_roots: {base: [salt\\pillar]}\ncachedir: C:\\cache\n" +
			"file_ignore_glob: ['*.key']\nagent_repo: " + wine.Outside(agentRepo(t)) + "\n",
		"etc/roster": fmt.Sprintf("linux: {host: 127.0.0.1, port: %d, priv: '.\\key', thin_dir: %s, file_map: {'salt\\site.key': %[2]s/mapped}}\n",
			server.Port(), onHost),
		"salt/top.sls": "base:\n  '*': [web]\n",
		"salt/web/init.sls": onHost + "/copy:\n  file.recurse: [source: salt://web/files, file_mode: keep]\n" +
			onHost + "/{{ pillar.name }}:\n  file.managed: [contents: text, mode: 600]\n",
		"salt/web/files/bin/tool": "#!/bin/sh", "salt/web/files/note.txt": "the content",
		"salt/pillar/top.sls": "base:\n  '*': [web]\n", "salt/pillar/web.sls": "name: from-pillar # the content\n",
		"salt/.git/config": "the content", "salt/site.key": "the content",
	} {
		must(t, os.MkdirAll(filepath.Dir(filepath.Join(f.dir, name)), 0o755))
		f.write(name, strings.ReplaceAll(content, "\n", "\r\n"))
	}
	return f
}
