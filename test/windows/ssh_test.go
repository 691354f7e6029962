package windows

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"golang.org/x/crypto/ssh"

	"github.com/pinch/pinch/internal/testbed"
	"github.com/pinch/pinch/internal/testbed/sshserver"
	"github.com/pinch/pinch/internal/testbed/wine"
)

const (
	windowsGreeting = "SSH-2.0-OpenSSH_for_Windows_9.5"
	otherGreeting   = "SSH-2.0-OpenSSH_7.7"
	sshPassword     = "let me in"
	cacheFolder     = ".pinch-S-1-5-32-544"
)

// sshSite is a Salt folder whose host is a Wine machine, behind a server that starts commands as OpenSSH for Windows does.
type sshSite struct {
	*saltFolder
	machine *wine.Machine
	server  *sshserver.Server
	// login is the key that the server accepts, as in authorized_keys.
	login string
	// sessions counts the commands that the server was sent.
	sessions atomic.Int32
}

func TestSSH(t *testing.T) {
	t.Parallel()
	m := wine.Up(t)
	m.InstallPowerShell(t)
	for name, test := range map[string]func(*sshSite){
		"cmd": convergesThroughCmd, "powershell": convergesThroughPowerShell, "mixed": mixedRoster, "cache": cacheIsChecked,
		"planted": plantedFolders, "together": firstContactsTogether, "wipe": wipeLeavesNothing, "raw": rawCommands,
		"bootstrap": bootstrapFields, "refusals": posixFieldsAreRefused, "key": keyIsDeployed, "wsl": loginLandsInLinux,
		"command": throughCommand, "constrained": constrainedLanguage, "failures": failuresKeepTheirCause,
		"cygwin": loginLandsInCygwin, "lockout": lockoutIsRefused,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(&sshSite{saltFolder: newSaltFolder(t), machine: m})
		})
	}
}

func (s *sshSite) cmd(line string) *exec.Cmd {
	return s.machine.CommandLine(`"c:\windows\system32\cmd.exe" /c "` + line + `"`)
}

func (s *sshSite) serve(greeting string, shell func(line string) *exec.Cmd) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(s.t, err)
	s.serveOn(listener, greeting, shell)
}

func (s *sshSite) serveOn(listener net.Listener, greeting string, shell func(line string) *exec.Cmd) {
	key, err := sshserver.WriteKey(filepath.Join(s.dir, "key"))
	must(s.t, err)
	s.login = string(ssh.MarshalAuthorizedKey(key))
	s.server, err = sshserver.Serve(listener, sshserver.Config{
		Key: key, Password: sshPassword, Greeting: greeting,
		Command: func(line string, terminal bool) *exec.Cmd {
			s.sessions.Add(1)
			if terminal && strings.HasPrefix(line, "powershell") {
				s.t.Error("PowerShell was started on a terminal, which would garble the tunnel")
			}
			return shell(line)
		},
	})
	must(s.t, err)
	s.t.Cleanup(func() { _ = s.server.Close() })
	s.write("known_hosts", s.server.KnownHost()+"\n")
}

func (s *sshSite) entry(id, fields string) string {
	return fmt.Sprintf("%s: {host: 127.0.0.1, port: %d, user: Administrator, priv: key, timeout: 300, %s}\n", id, s.server.Port(), fields)
}

// ownCache has the host win keep its agent apart from other tests', and returns that folder.
func (s *sshSite) ownCache(fields string) string {
	dir := `C:\thin dir\` + filepath.Base(s.t.Name())
	s.write("roster", s.entry("win", "thin_dir: '"+dir+"', "+fields))
	return filepath.Join(s.machine.Path(dir), cacheFolder)
}

// pings reports whether the agent was uploaded.
func (s *sshSite) pings(flags ...string) (uploaded bool) {
	s.t.Helper()
	stdout, stderr, err := s.try(append(flags, "-l", "debug", "--out=txt", "win", "test.ping")...)
	if err != nil || !strings.Contains(stdout, "win: True") {
		s.t.Errorf("test.ping: %v\n%s%s", err, stdout, stderr)
	}
	return strings.Contains(stderr, "uploading the agent")
}

func (s *sshSite) tookSessions(want int32) {
	s.t.Helper()
	if got := s.sessions.Swap(0); got != want {
		s.t.Errorf("the server was sent %d commands, want %d", got, want)
	}
}

func (s *sshSite) holds(path, want string) {
	s.t.Helper()
	if got, err := os.ReadFile(path); string(got) != want {
		s.t.Errorf("%s holds %q (%v), want %q", path, got, err, want)
	}
}

// onlyAgent returns the one file in a folder.
func (s *sshSite) onlyAgent(folder string) string {
	s.t.Helper()
	files, err := os.ReadDir(folder)
	if len(files) != 1 || !strings.HasSuffix(files[0].Name(), ".exe") {
		s.t.Fatalf("%s holds %v (%v), want one agent", folder, files, err)
	}
	return filepath.Join(folder, files[0].Name())
}

func convergesThroughCmd(s *sshSite) {
	s.serve(windowsGreeting, s.cmd)
	s.write("roster", s.entry("by-cmd", ""))
	s.converges(s.machine, "by-cmd")
	s.tookSessions(2)
	large := make([]byte, 3<<20)
	_, _ = rand.NewChaCha8([32]byte{}).Read(large)
	s.write("salt/large", string(large))
	returns[json.RawMessage](s.saltFolder, "by-cmd", "state.single", "file.managed", `name=C:\large`, "source=salt://large")
	if got, err := os.ReadFile(s.machine.Path(`C:\large`)); !bytes.Equal(got, large) {
		s.t.Errorf("a file of every byte value arrived changed: %d bytes, %v", len(got), err)
	}
	if cached, _ := filepath.Glob(s.machine.Path(wine.Profile + `\AppData\Local\` + cacheFolder + `\pinch-agent-*.exe`)); len(cached) == 0 {
		s.t.Error("the agent is not in the user's profile")
	}
}

// Nothing but the failure of the POSIX stub shows that this host is Windows.
func convergesThroughPowerShell(s *sshSite) {
	s.serve(otherGreeting, s.machine.PowerShell)
	s.write("roster", s.entry("by-powershell", ""))
	s.converges(s.machine, "by-powershell")
	s.tookSessions(4)
}

// The defaults are written for Linux, and must not get in Windows's way.
func mixedRoster(s *sshSite) {
	bed := testbed.Up(s.t, testbed.Options{})
	listener, err := bed.Listen(s.t.Context(), "tcp", "127.0.0.1:0")
	must(s.t, err)
	s.serveOn(listener, otherGreeting, s.cmd)
	s.command = bed.Command
	known, err := os.ReadFile(bed.KnownHosts)
	must(s.t, err)
	s.write("known_hosts", s.server.KnownHost()+"\n"+string(known))
	const defaults = "sudo: True, tty: True, thin_dir: /var/tmp/thin, set_path: '$PATH:/opt/bin', cmd_umask: '0027'"
	s.write("roster", s.entry("win", defaults)+fmt.Sprintf("linux: {host: %s, user: deploy, priv: %s, %s}\n", bed.Address("h1"), bed.Key, defaults))
	if got := returns[string](s.saltFolder, "*", "grains.get", "kernel"); got["win"] != "Windows" || got["linux"] != "Linux" {
		s.t.Errorf("the kernels are %v", got)
	}
}

func cacheIsChecked(s *sshSite) {
	s.serve(windowsGreeting, s.cmd)
	folder := s.ownCache("")
	if !s.pings() || s.pings() {
		s.t.Error("the agent should be uploaded on first contact, and only then")
	}
	agent := s.onlyAgent(folder)
	program, err := os.ReadFile(agent)
	must(s.t, err)
	program[len(program)-1]++ // It would still run.
	must(s.t, os.WriteFile(agent, program, 0o600))
	must(s.t, os.WriteFile(filepath.Join(folder, "pinch-agent-0123456789abcdef.exe"), []byte("an older one"), 0o600))
	if !s.pings() {
		s.t.Error("a damaged agent was run")
	}
	s.onlyAgent(folder)
}

func plantedFolders(s *sshSite) {
	s.serve(windowsGreeting, s.cmd)
	folder := s.ownCache("")
	s.pings()
	const refusal = "another user owns it or can write to it, or it is behind a link"
	// To the stand-in for PowerShell, these mean another owner, and a grant to Everyone.
	for _, mode := range []fs.FileMode{0o700 | fs.ModeSticky, 0o707} {
		must(s.t, os.Chmod(folder, mode))
		s.fails(refusal, "win", "test.ping")
	}
	must(s.t, errors.Join(os.Chmod(folder, 0o700), os.Rename(folder, folder+"-real"), os.Symlink(folder+"-real", folder)))
	s.fails(refusal, "win", "test.ping")
}

func firstContactsTogether(s *sshSite) {
	s.serve(windowsGreeting, s.cmd)
	folder := s.ownCache("")
	var runs sync.WaitGroup
	for range 3 {
		runs.Go(func() { s.pings() })
	}
	runs.Wait()
	if s.pings() {
		s.t.Error("no agent was cached")
	}
	if cached, _ := filepath.Glob(folder + "/*.exe"); len(cached) == 0 {
		s.t.Error("the agent is not in thin_dir")
	}
}

func wipeLeavesNothing(s *sshSite) {
	s.serve(windowsGreeting, s.cmd)
	place := filepath.Dir(s.ownCache(""))
	orphan, longAgo := filepath.Join(place, cacheFolder+".KILLED22"), time.Now().AddDate(0, 0, -2)
	must(s.t, errors.Join(os.MkdirAll(orphan, 0o700), os.Chtimes(orphan, longAgo, longAgo)))
	for _, flag := range []string{"--wipe", "--rand-thin-dir"} {
		s.pings(flag)
		if left, err := os.ReadDir(place); err != nil || len(left) > 0 {
			s.t.Errorf("%s left %v, %v", flag, left, err)
		}
	}
}

type rawResult struct {
	Stdout, Stderr string
	Retcode        int
}

func (s *sshSite) raw(command string) (result rawResult) {
	s.t.Helper()
	stdout, stderr, _ := s.try("--out=json", "--static", "-r", "win", command)
	var results map[string]rawResult
	if err := json.Unmarshal([]byte(stdout), &results); err != nil {
		s.t.Fatalf("%s: %v\n%s%s", command, err, stdout, stderr)
	}
	return results["win"]
}

func rawCommands(s *sshSite) {
	// The first try is meant for /bin/sh, and cmd must not run a part of it.
	s.serve(otherGreeting, s.cmd)
	s.write("roster", s.entry("win", ""))
	got := s.raw(`echo "a  b"& echo once>>C:\raw.txt& echo oops>&2& exit 7`)
	if want := (rawResult{"\"a  b\"\r\n", "oops\r\n", 7}); got != want {
		s.t.Errorf("cmd gave %+v, want %+v", got, want)
	}
	s.holds(s.machine.Path(`C:\raw.txt`), "once\r\n")
	s.tookSessions(2)
	s.write("inventory", fmt.Sprintf("win ansible_host=127.0.0.1 ansible_port=%d ansible_private_key_file=key ansible_shell_type=cmd\n", s.server.Port()))
	s.fails("cmd runs only one line", "--roster=ansible", "--roster-file=inventory", "-r", "win", "echo a\necho b")
	s.tookSessions(1)

	s.serve(windowsGreeting, s.machine.PowerShell)
	s.write("roster", s.entry("win", `set_path: 'C:\tools;%PROCESSOR_ARCHITECTURE%'`))
	got = s.raw("'it''s \"é\" \\'\n\"‘$env:PATH’\\\"; exit 7")
	if !strings.HasPrefix(got.Stdout, "it's \"é\" \\\n‘") || !strings.HasSuffix(got.Stdout, `C:\tools;AMD64’\`+"\n") || got.Retcode != 7 {
		s.t.Errorf("PowerShell gave %+v", got)
	}
}

func bootstrapFields(s *sshSite) {
	s.serve(windowsGreeting, s.cmd)
	s.write("bytes", "\x00\xff\r\n\x1a")
	s.write("first.cmd", "@echo off\necho script %~1>>C:\\boot\\log.txt\n")
	folder := s.ownCache(`file_map: {bytes: 'C:\boot\'}, preflight_cmds: ['echo before>>C:\boot\log.txt'], ` +
		`ssh_pre_flight: first.cmd, ssh_pre_flight_args: ['a b'], inline_script: ['echo after>>C:\boot\log.txt']`)
	s.pings()
	s.pings()
	s.holds(s.machine.Path(`C:\boot\bytes`), "\x00\xff\r\n\x1a")
	s.holds(s.machine.Path(`C:\boot\log.txt`), "before\r\nscript a b\r\nafter\r\n")
	s.onlyAgent(folder)

	s.write("again.ps1", `"é $($args -join '|')"; exit 3`)
	s.ownCache(`ssh_pre_flight: again.ps1, ssh_pre_flight_args: ['say "hi"', 'C:\a b\']`)
	s.fails(`exited with status 3: é say "hi"|C:\a b\`, "--pre-flight", "win", "test.ping")
	if _, err := os.Stat(filepath.Join(folder, "bootstrap-pending")); err != nil {
		s.t.Errorf("the next run would not try again: %v", err)
	}
}

func posixFieldsAreRefused(s *sshSite) {
	s.serve(windowsGreeting, s.cmd)
	s.write("first.sh", "#!/bin/sh\n")
	for fields, message := range map[string]string{
		"sudo: True, sudo_user: postgres":  "cannot be used on Windows",
		"ssh_pre_flight: first.sh":         "must end in .ps1, .cmd or .bat",
		"file_map: {first.sh: /etc/first}": "/etc/first is not a path on Windows",
		"shell_type: zsh":                  "is not sh, cmd or powershell",
	} {
		s.write("roster", s.entry("win", fields))
		s.fails(message, "--pre-flight", "-r", "win", "echo")
	}
	s.tookSessions(0)
}

func constrainedLanguage(s *sshSite) {
	s.serve(windowsGreeting, func(line string) *exec.Cmd {
		return s.machine.PowerShell("$loader = [Text.Encoding]::Unicode.GetString([Convert]::FromBase64String('" + line[strings.LastIndex(line, " ")+1:] +
			"')); $ExecutionContext.SessionState.LanguageMode = 'ConstrainedLanguage'; Invoke-Expression $loader")
	})
	s.write("roster", s.entry("win", ""))
	s.fails("confines this user's PowerShell to Constrained Language mode", "win", "test.ping")
}

func keyIsDeployed(s *sshSite) {
	s.serve(windowsGreeting, s.cmd)
	key, err := sshserver.WriteKey(filepath.Join(s.dir, "key")) // The server does not know this one.
	must(s.t, err)
	s.write("roster", s.entry("win", "passwd: "+sshPassword))
	line := strings.TrimSpace(string(ssh.MarshalAuthorizedKey(key)))
	file := s.machine.Path(`C:\ProgramData\ssh\administrators_authorized_keys`)
	must(s.t, errors.Join(
		os.MkdirAll(filepath.Dir(file), 0o700),
		os.WriteFile(filepath.Join(filepath.Dir(file), "sshd_config"),
			[]byte("Match Group administrators\r\n       AuthorizedKeysFile __PROGRAMDATA__/ssh/administrators_authorized_keys\r\n"), 0o600),
		os.WriteFile(file, []byte("# "+line), 0o600),
	))
	for range 2 {
		returns[rawResult](s.saltFolder, "--key-deploy", "-r", "win", "exit 0")
		s.holds(file, "# "+line+"\n"+line+" pinch\n")
	}
	must(s.t, os.Chmod(file, 0o606))
	s.fails("others than administrators can change it", "--key-deploy", "-r", "win", "exit 0")
}

// To Windows, the login's name and the state's are one account.
func lockoutIsRefused(s *sshSite) {
	s.serve(windowsGreeting, s.cmd)
	me := strings.TrimSpace(s.machine.Cmd(s.t, "echo %USERNAME%"))
	s.write("roster", strings.Replace(s.entry("win", ""), "Administrator", strings.ToUpper(me), 1))
	must(s.t, os.WriteFile(s.machine.Path(`C:\lockout keys`), []byte(s.login), 0o600))
	s.fails("allow_lockout", "win", "state.single", "ssh_auth.absent", "name="+strings.TrimSpace(s.login), "user="+me, `config=C:\lockout keys`)
	s.holds(s.machine.Path(`C:\lockout keys`), s.login)
}

// With WSL's bash as its DefaultShell, a Windows server leads to Linux.
func loginLandsInLinux(s *sshSite) {
	s.serve(windowsGreeting, func(line string) *exec.Cmd {
		command := exec.Command("/bin/sh", "-c", line)
		command.Env = []string{"PATH=/usr/bin:/bin"}
		return command
	})
	s.write("roster", s.entry("win", ""))
	if got := s.raw("uname"); got.Stdout != "Linux\n" {
		s.t.Errorf("uname gave %+v", got)
	}
}

// Cygwin's sshd has a POSIX shell, for which there is no agent.
func loginLandsInCygwin(s *sshSite) {
	must(s.t, os.WriteFile(filepath.Join(s.dir, "uname"), []byte("#!/bin/sh\necho CYGWIN_NT-10.0-20348 x86_64\n"), 0o700))
	s.serve(otherGreeting, func(line string) *exec.Cmd {
		if strings.HasPrefix(line, "powershell ") {
			return s.cmd(line)
		}
		command := exec.Command("/bin/sh", "-c", line)
		command.Env = []string{"PATH=" + s.dir + ":/usr/bin:/bin"}
		return command
	})
	s.write("roster", s.entry("win", ""))
	s.pings()
	s.tookSessions(2)
}

// A host that fails is not taken for the other kind.
func failuresKeepTheirCause(s *sshSite) {
	s.serve(otherGreeting, func(line string) *exec.Cmd {
		command := exec.Command("/bin/sh", "-c", line)
		command.Env = []string{"PATH=/nowhere"}
		return command
	})
	s.write("roster", s.entry("win", "sudo: True, sudo_user: postgres"))
	s.fails("sudo failed", "win", "test.ping")
	s.tookSessions(1)

	s.serve(windowsGreeting, func(string) *exec.Cmd { return exec.Command("echo", "This service allows sftp connections only.") })
	s.write("roster", s.entry("win", ""))
	s.fails("could not start PowerShell on the host: it exited with status 0: This service", "win", "test.ping")
}

func throughCommand(s *sshSite) {
	s.serve(windowsGreeting, s.cmd)
	words := []string{"ssh", "-F", "none", "-i", "key", "-o", "UserKnownHostsFile=known_hosts", "-p", fmt.Sprint(s.server.Port()), "127.0.0.1"}
	s.write("roster", "win: {type: command, shell_type: cmd, timeout: 300, command: ['"+strings.Join(words, "', '")+"']}\n")
	s.pings()
}
