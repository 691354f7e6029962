// Package sshserver is a throw-away SSH server, which hands each command to a local program.
package sshserver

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

// Config says whom a server lets in, and what it does.
type Config struct {
	// Key logs in, as any user. So does Password, if it is set.
	Key      ssh.PublicKey
	Password string
	// Greeting, if set, is the server's version line.
	Greeting string
	// Command returns what runs a command line.
	Command func(line string, terminal bool) *exec.Cmd
}

// Server serves until it is closed.
type Server struct {
	net.Listener
	config Config
	key    ssh.Signer
}

func newKey() (ssh.Signer, ed25519.PrivateKey, error) {
	_, private, err := ed25519.GenerateKey(nil)
	if err != nil {
		return nil, nil, err
	}
	signer, err := ssh.NewSignerFromKey(private)
	return signer, private, err
}

// WriteKey makes a private key's file.
func WriteKey(path string) (ssh.PublicKey, error) {
	signer, private, err := newKey()
	if err != nil {
		return nil, err
	}
	block, err := ssh.MarshalPrivateKey(private, "throw-away")
	if err != nil {
		return nil, err
	}
	return signer.PublicKey(), os.WriteFile(path, pem.EncodeToMemory(block), 0o600)
}

// Serve starts a server with a new host key.
func Serve(listener net.Listener, config Config) (s *Server, err error) {
	s = &Server{Listener: listener, config: config}
	if s.key, _, err = newKey(); err != nil {
		return nil, err
	}
	logins := &ssh.ServerConfig{
		ServerVersion: config.Greeting,
		PublicKeyCallback: func(_ ssh.ConnMetadata, key ssh.PublicKey) (*ssh.Permissions, error) {
			return admit(bytes.Equal(key.Marshal(), config.Key.Marshal()))
		},
		PasswordCallback: func(_ ssh.ConnMetadata, password []byte) (*ssh.Permissions, error) {
			return admit(config.Password != "" && string(password) == config.Password)
		},
	}
	logins.AddHostKey(s.key)
	go func() {
		for conn, err := s.Accept(); err == nil; conn, err = s.Accept() {
			go s.connection(conn, logins)
		}
	}()
	return s, nil
}

func admit(known bool) (*ssh.Permissions, error) {
	if !known {
		return nil, errors.New("unknown credential")
	}
	return nil, nil
}

// Port is where the server listens.
func (s *Server) Port() int { return s.Addr().(*net.TCPAddr).Port }

// KnownHost returns the server's line for known_hosts.
func (s *Server) KnownHost() string {
	return knownhosts.Line([]string{s.Addr().String()}, s.key.PublicKey())
}

func (s *Server) connection(conn net.Conn, logins *ssh.ServerConfig) {
	defer conn.Close()
	_, channels, requests, err := ssh.NewServerConn(conn, logins)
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

func (s *Server) session(channel ssh.Channel, requests <-chan *ssh.Request) {
	defer channel.Close()
	terminal := false
	for request := range requests {
		var wanted struct{ Command string }
		isExec := request.Type == "exec" && ssh.Unmarshal(request.Payload, &wanted) == nil
		terminal = terminal || request.Type == "pty-req"
		if request.Reply(isExec || request.Type == "pty-req", nil) == nil && isExec {
			go ssh.DiscardRequests(requests)
			status := struct{ Code uint32 }{uint32(run(channel, s.config.Command(wanted.Command, terminal)))}
			_, _ = channel.SendRequest("exit-status", false, ssh.Marshal(status)) // the client may have left
			return
		}
	}
}

func run(channel ssh.Channel, cmd *exec.Cmd) int {
	cmd.Stdout, cmd.Stderr = channel, channel.Stderr()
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
