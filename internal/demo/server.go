package main

import (
	"net"
	"os"
	"os/exec"

	"golang.org/x/crypto/ssh"

	"github.com/pinch/pinch/internal/testbed/sshserver"
)

// serve starts a throw-away host: it runs one key's commands as the current user, in a home of its own.
func serve(home string, login ssh.PublicKey) (*sshserver.Server, error) {
	if err := os.Mkdir(home, 0o700); err != nil {
		return nil, err
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	return sshserver.Serve(listener, sshserver.Config{Key: login, Command: func(line string, _ bool) *exec.Cmd {
		cmd := exec.Command("/bin/sh", "-c", line)
		cmd.Dir, cmd.Env = home, []string{"HOME=" + home, "TMPDIR=" + home, "PATH=" + os.Getenv("PATH")}
		return cmd
	}})
}
