package settings

import (
	"cmp"
	"context"
	"fmt"
	"net"
	"os"
	"runtime"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/pinch/pinch/internal/lang/lazy"
)

// Endpoint is an SSH server, and all that it takes to log in there.
type Endpoint struct {
	Host string
	Port int
	User string
	// Network is tcp, tcp4 or tcp6.
	Network string
	Timeout time.Duration
	// Booting says that the server may not be up yet, and that a failed connection will be tried again.
	Booting bool
	// The link counts as cut after AliveCount silent spells of AliveInterval.
	AliveInterval time.Duration
	AliveCount    int
	// These are lists as OpenSSH writes them.
	Ciphers, MACs, KeyExchanges, HostKeyAlgorithms string

	Credentials
	Trust

	// Via is the server to go through, if any. ViaCommand, if set, runs there in place of forwarding.
	Via        *Endpoint
	ViaCommand string
	// ProxyCommand, if set, is a local shell command whose input and output lead to the server.
	ProxyCommand string
}

// Credentials are the ways to prove who is logging in.
type Credentials struct {
	// Methods are the names of the SSH authentication methods to use.
	Methods  []string
	Password Secret
	// PrivateKey and Certificate are contents, not paths.
	PrivateKey  Secret
	Certificate string
	// KeyFile is the roster's key, which must exist.
	KeyFile    string
	Passphrase Secret
	// IdentityFiles were chosen for this host, and UsualFiles were not. Either may be missing.
	IdentityFiles, UsualFiles []string
	CertificateFiles          []string
	// AgentSocket is where ssh-agent listens. With IdentitiesOnly, it signs only for keys that are also in files.
	AgentSocket    string
	IdentitiesOnly bool
	// Batch forbids questions.
	Batch bool
}

// Trust says how to recognise a server.
type Trust struct {
	// HostKey, if set, holds the server's keys or its CA's, and replaces the files.
	HostKey string
	// New keys go to the first of UserFiles.
	UserFiles, GlobalFiles []string
	// Alias, if set, is the server's name in the files.
	Alias     string
	AcceptNew bool
	// NeverAsk refuses an unknown key even on a terminal.
	NeverAsk  bool
	HashNames bool
}

// Address returns the host and port.
func (e *Endpoint) Address() string {
	return net.JoinHostPort(e.Host, strconv.Itoa(e.Port))
}

// String returns user@host:port.
func (e *Endpoint) String() string {
	return e.User + "@" + e.Address()
}

// Names go into ProxyCommand and ssh's arguments, so they may hold nothing that a shell or an option parser acts on.
func validHost(name string) bool { return spelledWith(name, "_:", "_.:%+/=@~-") }
func validUser(name string) bool {
	return spelledWith(strings.TrimSuffix(name, "$"), "_#.", `_.:%+/=@#\ -`)
}

// spelledWith reports whether a name has only letters, digits, and the marks that may come first or later.
func spelledWith(name, first, later string) bool {
	marks := first
	for _, r := range name {
		if !unicode.IsLetter(r) && !unicode.IsNumber(r) && !strings.ContainsRune(marks, r) {
			return false
		}
		marks = later
	}
	return name != ""
}

// endpoint resolves one server. fallbackUser logs in when nothing names a user; depth counts the hops so far.
func (r *Resolver) endpoint(ctx context.Context, f *Fields, fallbackUser string, depth int) (*Endpoint, options, error) {
	opts, err := parseOptions(f.SSHOptions)
	if err != nil {
		return nil, nil, err
	}
	// Salt hands the host to ssh, where a user before it wins over any other.
	at := strings.LastIndex(f.Host, "@")
	alias := strings.TrimSuffix(strings.TrimPrefix(f.Host[at+1:], "["), "]")
	e := &Endpoint{Host: alias, Port: f.Port, User: cmp.Or(f.Host[:max(at, 0)], f.User, opts.text("user"))}
	if err := e.takePort(opts); err != nil {
		return nil, nil, err
	}
	if err := e.validate(); err != nil {
		return nil, nil, err
	}
	if name := opts.text("hostname"); name != "" {
		opts["hostname"][0] = strings.NewReplacer("%%", "%", "%h", alias).Replace(name)
	}
	if err := r.addConfig(ctx, opts, alias, e.User, e.Port); err != nil {
		return nil, nil, err
	}
	if err := e.takePort(opts); err != nil {
		return nil, nil, err
	}
	e.Host, e.Port = cmp.Or(opts.text("hostname"), alias), cmp.Or(e.Port, defaultPort)
	e.User = cmp.Or(e.User, opts.text("user"), fallbackUser)
	if err := e.validate(); err != nil {
		return nil, nil, err
	}

	tokens := r.tokens(e, alias)
	if err := e.takeLink(f, opts); err != nil {
		return nil, nil, err
	}
	e.Credentials, e.Trust = r.credentials(f, opts, tokens), r.trust(f, opts, tokens)
	return e, opts, r.route(ctx, e, f, opts, tokens, depth)
}

func (e *Endpoint) takePort(opts options) (err error) {
	if text := opts.text("port"); e.Port == 0 && text != "" {
		if e.Port, err = strconv.Atoi(text); err != nil {
			return fmt.Errorf("the SSH option Port must be a number, not %q", text)
		}
	}
	return nil
}

func (e *Endpoint) validate() error {
	switch _, _, err := net.SplitHostPort(e.Host); {
	case err == nil:
		return fmt.Errorf("the host %q has a port in it; give that in the field 'port'", e.Host)
	case !validHost(e.Host):
		return fmt.Errorf("%q is not a host name or an address", e.Host)
	case e.User != "" && !validUser(e.User):
		return fmt.Errorf("%q is not a user name", e.User)
	case e.Port < 0 || e.Port > 65535:
		return fmt.Errorf("the port %d is not between 1 and 65535", e.Port)
	}
	return nil
}

func (e *Endpoint) takeLink(f *Fields, opts options) error {
	numbers := map[string]int{}
	for _, name := range []string{"ConnectTimeout", "ServerAliveInterval", "ServerAliveCountMax"} {
		text := cmp.Or(opts.text(strings.ToLower(name)), "0")
		n, err := strconv.ParseUint(strings.TrimSuffix(text, "s"), 10, 24)
		if err != nil {
			return fmt.Errorf("the SSH option %s must be a number, not %q", name, text)
		}
		numbers[name] = int(n)
	}
	e.Timeout = cmp.Or(f.Timeout.Duration, time.Duration(numbers["ConnectTimeout"])*time.Second, defaultTimeout)
	e.Booting = f.Timeout.Retry
	e.AliveInterval, e.AliveCount = defaultAliveInterval, defaultAliveCount
	if interval := numbers["ServerAliveInterval"]; interval > 0 {
		e.AliveInterval, e.AliveCount = time.Duration(interval)*time.Second, cmp.Or(numbers["ServerAliveCountMax"], 3)
	}
	e.Network = cmp.Or(map[string]string{"inet": "tcp4", "inet6": "tcp6"}[opts.text("addressfamily")], "tcp")
	e.Ciphers, e.MACs = opts.text("ciphers"), opts.text("macs")
	e.KeyExchanges, e.HostKeyAlgorithms = opts.text("kexalgorithms"), opts.text("hostkeyalgorithms")
	return nil
}

// tokens returns what replaces OpenSSH's % tokens for a server.
func (r *Resolver) tokens(e *Endpoint, alias string) *strings.Replacer {
	machine, _ := os.Hostname()
	short, _, _ := strings.Cut(machine, ".")
	return strings.NewReplacer("%%", "%", "%h", e.Host, "%n", alias, "%p", strconv.Itoa(e.Port), "%r", e.User,
		"%d", r.Path("~"), "%u", localUser(), "%i", strconv.Itoa(os.Getuid()), "%l", machine, "%L", short)
}

// programData is how OpenSSH for Windows starts the paths of its own files.
const programData = "__PROGRAMDATA__"

var environmentVariable = lazy.Regexp(`\$\{\w+\}`)

// optionPaths expands the paths in an OpenSSH option.
func (r *Resolver) optionPaths(paths []string, tokens *strings.Replacer) []string {
	var expanded []string
	for _, path := range paths {
		if path = unquote(path); !strings.EqualFold(path, "none") {
			if rest, ok := strings.CutPrefix(path, programData); ok {
				path = "${ProgramData}" + rest
			}
			expanded = append(expanded, r.Path(environmentVariable().ReplaceAllStringFunc(tokens.Replace(path), os.ExpandEnv)))
		}
	}
	return expanded
}

func (r *Resolver) trust(f *Fields, opts options, tokens *strings.Replacer) Trust {
	global := "/etc/ssh/ssh_known_hosts"
	if runtime.GOOS == "windows" {
		global = programData + "/ssh/ssh_known_hosts"
	}
	return Trust{
		HostKey:     f.HostKey,
		UserFiles:   r.optionPaths(opts.paths("userknownhostsfile", "~/.ssh/known_hosts", "~/.ssh/known_hosts2"), tokens),
		GlobalFiles: r.optionPaths(opts.paths("globalknownhostsfile", global), tokens),
		Alias:       opts.text("hostkeyalias"),
		AcceptNew:   opts.off("stricthostkeychecking") || opts.is("stricthostkeychecking", "accept-new"),
		NeverAsk:    opts.on("stricthostkeychecking"),
		HashNames:   opts.on("hashknownhosts"),
	}
}
