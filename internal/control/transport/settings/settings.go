// Package settings works out how to reach a host, from its roster fields, OpenSSH's configuration and the defaults.
// It uses no network.
package settings

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/pinch/pinch/internal/control/config"
	"github.com/pinch/pinch/internal/control/roster"
	"github.com/pinch/pinch/internal/lang/bind"
	"github.com/pinch/pinch/internal/lang/lazy"
	"github.com/pinch/pinch/internal/lang/source"
	"github.com/pinch/pinch/internal/lang/value"
)

// The values of the field type.
const (
	SSH     = "ssh"
	WinRM   = "winrm"
	Command = "command"
	Local   = "local"
)

const (
	defaultUser    = "root"
	defaultPort    = 22
	defaultTimeout = time.Minute

	defaultAliveInterval = 5 * time.Second
	defaultAliveCount    = 4
)

// Resolver holds what is the same for all hosts. It is safe for concurrent use.
type Resolver struct {
	// Dir is where relative paths start.
	Dir string
	// DefaultKey is tried for hosts with no priv, if it exists.
	DefaultKey string
	// SSHConfigFile is ~/.ssh/config if empty, and "none" turns it off.
	SSHConfigFile string

	// hops holds the bastions resolved so far, to spare a run of ssh for each host behind one.
	hops sync.Map
}

// Settings say how to reach one host.
type Settings struct {
	Fields
	// Server is nil unless Type is SSH.
	Server       *Endpoint
	ForwardAgent bool
	Forwards     []Forward
	// Listener is nil unless Type is WinRM.
	Listener *WinRMServer
}

// Endpoint returns the server to connect to, or nil if the host is not reached over the network.
func (s *Settings) Endpoint() *Endpoint {
	if s.Listener != nil {
		return &s.Listener.Endpoint
	}
	return s.Server
}

// Forward has the host listen at Remote, and the controller connect to Local for each caller.
type Forward struct{ Remote, Local string }

// Resolve works out a host's settings. An error names where the host is written.
func (r *Resolver) Resolve(ctx context.Context, host roster.Host) (*Settings, error) {
	s, err := r.resolve(ctx, host)
	if err != nil {
		return nil, &source.Error{Pos: host.Pos, Err: err}
	}
	return s, nil
}

func (r *Resolver) resolve(ctx context.Context, host roster.Host) (*Settings, error) {
	given, err := r.withFallback(ctx, host)
	if err != nil {
		return nil, err
	}
	fields, err := bind.Fields[Fields](given)
	if err != nil {
		return nil, errors.New(strings.Replace(err.Error(), "the argument", "the field", 1))
	}
	s := &Settings{Fields: fields}
	s.Type, s.Host = strings.ToLower(cmp.Or(s.Type, SSH)), cmp.Or(s.Host, host.ID)
	if err := s.validate(); err != nil {
		return nil, err
	}
	if s.Type == WinRM {
		if s.Listener, err = r.winRM(ctx, &s.Fields); err != nil {
			return nil, err
		}
		s.Timeout.Duration = s.Listener.Timeout
	}
	if s.Type != SSH {
		s.Timeout.Duration = cmp.Or(s.Timeout.Duration, defaultTimeout)
		return s, nil
	}
	server, opts, err := r.endpoint(ctx, &s.Fields, defaultUser, 0)
	if err != nil {
		return nil, err
	}
	s.Server, s.Timeout.Duration = server, server.Timeout
	s.ForwardAgent = opts.on("forwardagent") && server.AgentSocket != ""
	if s.KeyFile == "" && len(opts["identityfile"]) > 0 && len(server.IdentityFiles) > 0 {
		s.KeyFile = server.IdentityFiles[0]
	}
	s.Forwards, err = parseForwards(s.RemoteForwards)
	return s, err
}

func (f *Fields) validate() error {
	switch types := []string{SSH, WinRM, Command, Local}; {
	case !slices.Contains(types, f.Type):
		return fmt.Errorf("the type '%s' is not ssh, winrm, command or local%s", f.Type, source.DidYouMean(f.Type, types))
	case f.Type == Command && len(f.Command) == 0:
		return errors.New("'type: command' needs a command, such as [docker, exec, -i, web1]")
	case f.Type != Command && len(f.Command) > 0:
		return errors.New("the field 'command' needs 'type: command'")
	case f.SudoUser != "" && !validUser(f.SudoUser):
		return fmt.Errorf("the sudo_user %q is not a user name", f.SudoUser)
	case f.Sudo && strings.ContainsAny(string(cmp.Or(f.SudoPassword, f.Password)), "\r\n"):
		return errors.New("the password for sudo has a line break in it; in YAML, write it in quotes, not after | or >")
	}
	for local, remote := range f.FileMap.All() {
		if text, _ := remote.(string); text == "" {
			return fmt.Errorf("file_map needs a path on the host for %s", value.Repr(local))
		}
	}
	return nil
}

var forwardSyntax = lazy.Regexp(`^(?:(\[.+?\]|[^:]*):)?(\d{1,5}):((?:\[.+\]|[^:]+):\d{1,5})$`)

func parseForwards(given []string) ([]Forward, error) {
	var forwards []Forward
	for _, text := range given {
		parts := forwardSyntax().FindStringSubmatch(text)
		if parts == nil {
			return nil, fmt.Errorf("the remote port forward %q is not [address:]port:host:port", text)
		}
		address := strings.Replace(cmp.Or(parts[1], "localhost"), "*", "0.0.0.0", 1)
		forwards = append(forwards, Forward{Remote: address + ":" + parts[2], Local: parts[3]})
	}
	return forwards, nil
}

// Path resolves a local path that may be relative or start with ~. An empty one stays empty.
func (r *Resolver) Path(path string) string {
	switch {
	case path == "/dev/null":
		return os.DevNull
	case path == "", filepath.IsAbs(path):
		return path
	}
	return config.Resolve(r.Dir, path)
}

// Describe returns the fields that s was resolved from, as they will be used: under their main names, with what
// OpenSSH's configuration and the defaults add, and with secrets masked.
func (s *Settings) Describe(given *value.Dict) *value.Dict {
	shown := value.NewDict()
	if server := s.Endpoint(); server != nil {
		shown = value.NewDict("host", server.Host, "user", server.User, "port", int64(server.Port))
		if s.KeyFile != "" {
			shown.Set("priv", s.KeyFile)
		}
		if s.Listener != nil {
			shown.Set("https", s.Listener.HTTPS)
		}
		if server.Via != nil {
			shown.Set("via", server.Via.String())
		}
	}
	for key, v := range given.All() {
		name, v := s.describeField(value.Str(key), v)
		if v != nil && !shown.Has(name) {
			shown.Set(name, v)
		}
	}
	return shown
}

// An unknown field may be a misspelt secret.
var looksSecret = lazy.Regexp(`(?i)pas+w|pwd|secret|token|private`)

func (s *Settings) describeField(name string, v any) (string, any) {
	param, known := paramNamed(name)
	switch {
	case v == nil:
		return name, nil
	case name == "pillar", !known && looksSecret().MatchString(name):
		return name, Secret("").String()
	case !known:
		return name, maskWithin(v)
	}
	switch typed := reflect.ValueOf(s.Fields).FieldByIndex(param.Field.Index).Interface().(type) {
	case Secret:
		v = typed.String()
	case bool:
		v = typed
	case Switch:
		v = bool(typed)
	case *Switch:
		v = bool(*typed)
	case int:
		v = int64(typed)
	}
	return param.Name, v
}

// An option, a grain or an Ansible variable may be a secret too.
var namesSecret = lazy.Regexp(`(?i)passw|passphrase|(^|[_.-])(pass|pwd)$|secret|token|(private|api|access)[_.-]?key|^vault_`)

// maskWithin returns a copy of v in which whatever has a secret's name is masked.
func maskWithin(v any) any {
	switch v := v.(type) {
	case *value.Dict:
		masked := value.NewDict()
		for key, item := range v.All() {
			if namesSecret().MatchString(value.Str(key)) {
				item = Secret("").String()
			}
			masked.Set(key, maskWithin(item))
		}
		return masked
	case *value.List:
		masked := value.NewList()
		for _, item := range v.Items {
			masked.Append(maskWithin(item))
		}
		return masked
	}
	return v
}

func paramNamed(name string) (bind.Param, bool) {
	for _, param := range signature().Params {
		if param.Name == name || slices.Contains(param.Aliases, name) {
			return param, true
		}
	}
	return bind.Param{}, false
}
