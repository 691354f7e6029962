// Package wsman is a WinRM service for tests, which follows DSP0226, MS-WSMV and MS-NLMP. It shares no code with the
// client, and refuses what those documents have a service refuse. It is a stand-in: it is not Windows.
package wsman

import (
	"bytes"
	"cmp"
	"context"
	"crypto/tls"
	"encoding/base64"
	"encoding/binary"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"os/exec"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"
)

// The one account. It is known as User, Domain\User and User@DNSDomain.
const (
	User      = "Administrator"
	Domain    = "CORP"
	DNSDomain = "corp.example.com"
	Password  = `pä§s:<&"w0rd`
)

// Config is the service's configuration. Its zero values are the defaults of Windows Server.
type Config struct {
	// Command returns what runs a command line that Windows would give to CreateProcess.
	Command func(line string) *exec.Cmd
	// Listener is on a free port of loopback if nil.
	Listener net.Listener
	// Certificate makes the listener HTTPS. An NTLM login must then be bound to it, as with CbtHardeningLevel Strict.
	Certificate *tls.Certificate

	Basic, NoNegotiate bool
	// MaxEnvelopeKB is 500, MaxTimeout a minute and MaxShells 30 by default.
	MaxEnvelopeKB int
	MaxTimeout    time.Duration
	MaxShells     int
	// MaxReceive, if set, is a shorter limit for Receive alone, so that a busy machine fails no other operation.
	MaxReceive time.Duration
	// EncodingLimit refuses a large request with that fault, as DSP0226 has it. Windows answers HTTP 413.
	EncodingLimit bool
	// NoShell and NoConfig deny the account those resources.
	NoShell, NoConfig bool
	// ShellsOff is AllowRemoteShellAccess set to false.
	ShellsOff bool
	// Intercept, if set, sees each action after it is carried out. If it returns false, the connection is closed unanswered.
	Intercept func(action string) bool
}

// Server is a running service.
type Server struct {
	config Config
	// Port is where it listens.
	Port int

	mutex  sync.Mutex
	shells map[string]*shell
	counts map[string]int
}

// peer is the state of one connection.
type peer struct {
	login    *acceptor
	loggedIn bool
}

type peerKey struct{}

// Start runs a service until the test ends.
func Start(t testing.TB, config Config) *Server {
	t.Helper()
	config.MaxEnvelopeKB, config.MaxShells = cmp.Or(config.MaxEnvelopeKB, 500), cmp.Or(config.MaxShells, 30)
	config.MaxTimeout = cmp.Or(config.MaxTimeout, time.Minute)
	listener := config.Listener
	if listener == nil {
		var err error
		if listener, err = net.Listen("tcp", "127.0.0.1:0"); err != nil {
			t.Fatal(err)
		}
	}
	s := &Server{config: config, Port: listener.Addr().(*net.TCPAddr).Port, shells: map[string]*shell{}, counts: map[string]int{}}
	if config.Certificate != nil {
		listener = tls.NewListener(listener, &tls.Config{Certificates: []tls.Certificate{*config.Certificate}})
	}
	server := &http.Server{
		Handler: http.HandlerFunc(s.serve), ErrorLog: log.New(io.Discard, "", 0),
		ConnContext: func(ctx context.Context, _ net.Conn) context.Context {
			return context.WithValue(ctx, peerKey{}, &peer{})
		},
	}
	go func() { _ = server.Serve(listener) }()
	t.Cleanup(func() {
		_ = server.Close()
		s.Expire()
	})
	return s
}

// Count says how often something has happened: an action such as Send, a fault such as TimedOut, an HTTP status such as
// 413, an attempt to log in by Basic or NTLM, or a sealed request.
func (s *Server) Count(event string) int {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return s.counts[event]
}

func (s *Server) note(event string) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.counts[event]++
}

func (s *Server) serve(w http.ResponseWriter, r *http.Request) {
	client := r.Context().Value(peerKey{}).(*peer)
	w.Header().Set("Server", "Microsoft-HTTPAPI/2.0")
	switch {
	case r.URL.Path != "/wsman":
		s.refuse(w, http.StatusNotFound)
	case r.Method != http.MethodPost:
		s.refuse(w, http.StatusMethodNotAllowed)
	case r.ContentLength < 0:
		s.refuse(w, http.StatusLengthRequired)
	case !s.authenticate(w.Header(), r, client):
		s.refuse(w, http.StatusUnauthorized)
	case r.ContentLength > int64(s.config.MaxEnvelopeKB<<10) && !s.config.EncodingLimit:
		w.Header().Set("Connection", "close")
		s.refuse(w, http.StatusRequestEntityTooLarge)
	case r.ContentLength > 0:
		s.serveEnvelope(w, r, client)
	}
}

func (s *Server) refuse(w http.ResponseWriter, status int) {
	s.note(strconv.Itoa(status))
	w.WriteHeader(status)
}

func (s *Server) authenticate(reply http.Header, r *http.Request, client *peer) bool {
	scheme, text, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	token, _ := base64.StdEncoding.DecodeString(text)
	switch negotiates := scheme == "Negotiate" && !s.config.NoNegotiate; {
	case scheme == "" && client.loggedIn:
		return true
	case scheme == "Basic":
		s.note("Basic")
		if name, password, _ := r.BasicAuth(); s.config.Basic && r.TLS != nil && strings.EqualFold(name, User) && password == Password {
			return true
		}
	case negotiates && messageType(token) == 1:
		*client = peer{login: newAcceptor(token)}
		reply.Set("WWW-Authenticate", "Negotiate "+base64.StdEncoding.EncodeToString(client.login.challenge))
		return false
	case negotiates && client.login != nil && !client.loggedIn:
		s.note("NTLM")
		if client.loggedIn = client.login.accept(token, passwordOf, s.config.Certificate) == nil; client.loggedIn {
			return true
		}
	}
	*client = peer{}
	reply.Set("Connection", "close")
	if !s.config.NoNegotiate {
		reply.Add("WWW-Authenticate", "Negotiate")
	}
	if s.config.Basic {
		reply.Add("WWW-Authenticate", `Basic realm="WSMAN"`)
	}
	return false
}

func passwordOf(user, domain string) (string, bool) {
	plain := strings.EqualFold(user, User) && (domain == "" || strings.EqualFold(domain, Domain))
	return Password, plain || domain == "" && strings.EqualFold(user, User+"@"+DNSDomain)
}

// MS-WSMV 2.2.9.1.1 gives the frame of an encrypted message.
const (
	encryptedType = `multipart/encrypted;protocol="application/HTTP-SPNEGO-session-encrypted";boundary="Encrypted Boundary"`
	frameHead     = "--Encrypted Boundary\r\n\tContent-Type: application/HTTP-SPNEGO-session-encrypted\r\n" +
		"\tOriginalContent: type=application/soap+xml;charset=UTF-8;Length=%s\r\n" +
		"--Encrypted Boundary\r\n\tContent-Type: application/octet-stream\r\n"
	frameTail = "--Encrypted Boundary--\r\n"
)

func (s *Server) serveEnvelope(w http.ResponseWriter, r *http.Request, client *peer) {
	body, err := io.ReadAll(r.Body)
	// As with AllowUnencrypted off, only TLS excuses a message from being sealed.
	sealed, contentType := r.TLS == nil, r.Header.Get("Content-Type")
	switch {
	case err != nil:
		return
	case sealed && contentType != encryptedType:
		s.refuse(w, http.StatusUnauthorized)
		return
	case sealed:
		s.note("sealed")
		if body = unframe(body, client.login); body == nil {
			s.refuse(w, http.StatusBadRequest)
			return
		}
	case !strings.HasPrefix(contentType, "application/soap+xml"):
		s.refuse(w, http.StatusUnsupportedMediaType)
		return
	}
	status, reply := s.operate(r.Context(), body)
	w.Header().Set("Content-Type", "application/soap+xml;charset=UTF-8")
	if sealed {
		w.Header().Set("Content-Type", encryptedType)
		head := fmt.Appendf(nil, frameHead, strconv.Itoa(len(reply)))
		signature, encrypted := client.login.toClient.wrap(reply)
		reply = bytes.Join([][]byte{binary.LittleEndian.AppendUint32(head, uint32(len(signature))), signature, encrypted, []byte(frameTail)}, nil)
	}
	w.Header().Set("Content-Length", strconv.Itoa(len(reply)))
	w.WriteHeader(status)
	_, _ = w.Write(reply)
}

// unframe returns the envelope in an encrypted message, or nil if anything about it is wrong.
func unframe(body []byte, login *acceptor) []byte {
	head := regexp.MustCompile("^" + fmt.Sprintf(regexp.QuoteMeta(frameHead), `(\d+)`) + "\x10\x00\x00\x00").FindSubmatch(body)
	if head == nil || login.fromClient == nil {
		return nil
	}
	payload, closed := bytes.CutSuffix(body[len(head[0]):], []byte(frameTail))
	if !closed || strconv.Itoa(len(payload)-16) != string(head[1]) {
		return nil
	}
	return login.fromClient.unwrap(payload[:16], payload[16:])
}
