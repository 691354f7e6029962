//go:build unix

package host

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
)

const pathSeparators = "/"

// An SSH login's PATH often lacks the sbin folders.
const systemPath = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"

func lookPath(name, path string) string {
	for _, dir := range filepath.SplitList(path + ":" + systemPath) {
		if !filepath.IsAbs(dir) {
			continue
		}
		candidate := name
		if !filepath.IsAbs(name) {
			candidate = filepath.Join(dir, name)
		}
		if found, err := exec.LookPath(candidate); err == nil {
			return found
		}
	}
	return ""
}

func command(ctx context.Context, program string, c Command) *exec.Cmd {
	cmd := exec.CommandContext(ctx, program, c.Argv[1:]...)
	cmd.Args[0] = c.Argv[0]
	if c.Umask != nil {
		// A child can only inherit its umask, and ours is shared by every job.
		script := fmt.Sprintf(`umask %04o; exec "$@"`, c.Umask.Perm())
		cmd = exec.CommandContext(ctx, "/bin/sh", append([]string{"-c", script, "sh", program}, c.Argv[1:]...)...)
	}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	return cmd
}

// identity returns the attributes that make a command run as its user, whose variables it puts in env.
// Every command gets a session of its own, so that it cannot reach the tunnel's terminal.
func (r Runner) identity(ctx context.Context, c Command, env map[string]string) (*syscall.SysProcAttr, error) {
	attributes := &syscall.SysProcAttr{Setsid: true}
	if c.User == "" && c.Group == "" {
		return attributes, nil
	}
	credential := &syscall.Credential{Uid: uint32(os.Geteuid()), Gid: uint32(os.Getegid())}
	if c.User != "" {
		user, err := r.User(ctx, c.User)
		if err != nil {
			return nil, err
		}
		groups, err := r.GroupsOf(ctx, user)
		if err != nil {
			return nil, err
		}
		credential.Uid, credential.Gid = user.UID, user.GID
		for _, group := range groups {
			credential.Groups = append(credential.Groups, group.GID)
		}
		if MacOS {
			const most = 16 // setgroups refuses more, and an administrator often has them
			credential.Groups = credential.Groups[:min(len(credential.Groups), most)]
		}
		env["HOME"], env["USER"], env["LOGNAME"], env["SHELL"] = user.Home, user.Name, user.Name, user.Shell
	}
	if c.Group != "" {
		group, err := r.Group(ctx, c.Group)
		if err != nil {
			return nil, err
		}
		credential.Gid = group.GID
	}
	if os.Geteuid() != 0 && int(credential.Uid) != os.Geteuid() {
		return nil, fmt.Errorf("only root can run a command as '%s'; log in as root or use sudo", c.User)
	}
	credential.NoSetGroups = os.Geteuid() != 0
	attributes.Credential = credential
	return attributes, nil
}

func exitCode(state *os.ProcessState) int {
	if status, ok := state.Sys().(syscall.WaitStatus); ok && status.Signaled() {
		return -int(status.Signal())
	}
	return state.ExitCode()
}

// drain leaves a reader on a daemon's output for as long as the daemon holds it.
// Without one, the daemon's next write would kill it.
func drain(pipe *os.File) {
	cat := exec.CommandContext(context.Background(), lookPath("cat", ""))
	cat.Stdin, cat.Dir, cat.Env, cat.SysProcAttr = pipe, "/", []string{}, &syscall.SysProcAttr{Setsid: true}
	if cat.Start() == nil {
		go cat.Wait() //nolint:errcheck // only reaps it
	}
}

func isDead(pid int) bool { return errors.Is(syscall.Kill(pid, 0), syscall.ESRCH) }
