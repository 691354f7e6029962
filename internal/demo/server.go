package main

import (
	"bytes"
	"crypto/ed25519"
	"encoding/pem"
	"errors"
	"io"
	"net"
	"os"
	"os/exec"

	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/knownhosts"
)

// server is a throw-away host: it runs one key's commands as the current user, in a home of its own.
type server struct {
	net.Listener
	home string
	key  ssh.Signer
}

func newKey() (ssh.Signer, ed25519.PrivateKey, error) {
	_, private, err := ed25519.GenerateKey(nil)
	if err != nil {
		return nil, nil, err
	}
	signer, err := ssh.NewSignerFromKey(private)
	return signer, private, err
}

func writeKey(path string) (ssh.PublicKey, error) {
	signer, private, err := newKey()
	if err != nil {
		return nil, err
	}
	block, err := ssh.MarshalPrivateKey(private, "demo")
	if err != nil {
		return nil, err
	}
	return signer.PublicKey(), os.WriteFile(path, pem.EncodeToMemory(block), 0o600)
}

func serve(home string, login ssh.PublicKey) (s *server, err error) {
	s = &server{home: home}
	if err := os.Mkdir(home, 0o700); err != nil {
		return nil, err
	}
	if s.key, _, err = newKey(); err != nil {
		return nil, err
	}
	if s.Listener, err = net.Listen("tcp", "127.0.0.1:0"); err != nil {
		return nil, err
	}
	config := &ssh.ServerConfig{PublicKeyCallback: func(_ ssh.ConnMetadata, key ssh.PublicKey) (*ssh.Permissions, error) {
		if !bytes.Equal(key.Marshal(), login.Marshal()) {
			return nil, errors.New("unknown key")
		}
		return nil, nil
	}}
	config.AddHostKey(s.key)
	go func() {
		for conn, err := s.Accept(); err == nil; conn, err = s.Accept() {
			go s.connection(conn, config)
		}
	}()
	return s, nil
}

func (s *server) port() int { return s.Addr().(*net.TCPAddr).Port }

func (s *server) knownHost() string {
	return knownhosts.Line([]string{s.Addr().String()}, s.key.PublicKey())
}

func (s *server) connection(conn net.Conn, config *ssh.ServerConfig) {
	defer conn.Close()
	_, channels, requests, err := ssh.NewServerConn(conn, config)
	if err != nil {
		return
	}
	go ssh.DiscardRequests(requests)
	for offered := range channels {
		if channel, requests, err := offered.Accept(); err == nil {
			go s.session(channel, requests)
		}
	}
}

func (s *server) session(channel ssh.Channel, requests <-chan *ssh.Request) {
	defer channel.Close()
	for request := range requests {
		var wanted struct{ Command string }
		isExec := request.Type == "exec" && ssh.Unmarshal(request.Payload, &wanted) == nil
		if request.Reply(isExec, nil) == nil && isExec {
			status := struct{ Code uint32 }{uint32(s.run(channel, wanted.Command))}
			_, _ = channel.SendRequest("exit-status", false, ssh.Marshal(status)) // the client may have left
			return
		}
	}
}

func (s *server) run(channel ssh.Channel, command string) int {
	cmd := exec.Command("/bin/sh", "-c", command)
	cmd.Dir, cmd.Stdout, cmd.Stderr = s.home, channel, channel.Stderr()
	cmd.Env = []string{"HOME=" + s.home, "TMPDIR=" + s.home, "PATH=" + os.Getenv("PATH")}
	// With the channel as Stdin, Run would wait for the client to close it.
	if stdin, err := cmd.StdinPipe(); err == nil {
		go func() {
			defer stdin.Close()
			_, _ = io.Copy(stdin, channel) // ends when either side does
		}()
	}
	_ = cmd.Run() // the status tells
	return cmd.ProcessState.ExitCode()
}
