package settings

import (
	"errors"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/pinch/pinch/internal/lang/bind"
	"github.com/pinch/pinch/internal/lang/shell"
	"github.com/pinch/pinch/internal/lang/source"
	"github.com/pinch/pinch/internal/lang/value"
)

// Fields are the roster's fields that say how to reach a host.
type Fields struct {
	Type    string   `arg:"type" default:"ssh"`
	Command []string `arg:"command"`

	Host           string   `arg:"host"`
	Port           int      `arg:"port"`
	User           string   `arg:"user|username"`
	Password       Secret   `arg:"passwd|password"`
	KeyFile        string   `arg:"priv"`
	Passphrase     Secret   `arg:"priv_passwd"`
	PrivateKey     Secret   `arg:"private_key"`
	Certificate    string   `arg:"certificate"`
	HostKey        string   `arg:"host_key"`
	IdentitiesOnly bool     `arg:"identities_only"`
	Timeout        Timeout  `arg:"timeout"`
	SSHOptions     []string `arg:"ssh_options"`
	RemoteForwards []string `arg:"remote_port_forwards,csv"`

	HTTPS          *Switch `arg:"https"`
	UseNTLM        *Switch `arg:"use_ntlm"`
	CACert         string  `arg:"cacert"`
	CertThumbprint string  `arg:"cert_thumbprint"`
	Insecure       Switch  `arg:"insecure"`
	WinRMPath      string  `arg:"winrm_path"`

	BastionHost        string `arg:"bastion_host"`
	BastionPort        int    `arg:"bastion_port"`
	BastionUser        string `arg:"bastion_user"`
	BastionPassword    Secret `arg:"bastion_password"`
	BastionPrivateKey  Secret `arg:"bastion_private_key"`
	BastionCertificate string `arg:"bastion_certificate"`
	BastionHostKey     string `arg:"bastion_host_key"`

	Gateway        string `arg:"ssh_gateway"`
	GatewayPort    int    `arg:"ssh_gateway_port"`
	GatewayUser    string `arg:"ssh_gateway_user"`
	GatewayKey     string `arg:"ssh_gateway_key"`
	GatewayCommand string `arg:"ssh_gateway_command"`

	ShellType    ShellType `arg:"shell_type"`
	Sudo         bool      `arg:"sudo"`
	SudoUser     string    `arg:"sudo_user"`
	SudoPassword Secret    `arg:"sudo_passwd"`
	TTY          bool      `arg:"tty"`
	ThinDir      string    `arg:"thin_dir"`
	Umask        *Umask    `arg:"cmd_umask"`
	SetPath      string    `arg:"set_path"`

	FileMap           *value.Dict `arg:"file_map"`
	PreflightCommands []string    `arg:"preflight_cmds"`
	PreFlight         string      `arg:"ssh_pre_flight"`
	PreFlightArgs     Words       `arg:"ssh_pre_flight_args"`
	InlineScript      []string    `arg:"inline_script"`
}

func signature() *bind.Signature {
	return bind.SignatureOf(reflect.TypeFor[Fields]())
}

// Unknown returns a warning for each field and SSH option that would have no effect.
func Unknown(fields *value.Dict) []string {
	known := append(signature().Names(), "grains", "minion_opts", "mine_functions", "pillar", "zone", "persist")
	var warnings []string
	for key := range fields.All() {
		if name := value.Str(key); !slices.Contains(known, name) {
			warnings = append(warnings, fmt.Sprintf("unknown field '%s'%s", name, source.DidYouMean(name, known)))
		}
	}
	if value.Truth(fields.Get("sudo_user")) && fields.Get("sudo") == nil {
		warnings = append(warnings, "sudo_user has no effect without 'sudo: True'")
	}
	given, _ := bind.As[[]string](fields.Get("ssh_options")) // Resolving the host reports a wrong type.
	return append(warnings, unsupportedOptions(given)...)
}

// Secret is text that prints masked.
type Secret string

// String implements fmt.Stringer.
func (Secret) String() string { return "**********" }

// GoString implements fmt.GoStringer.
func (s Secret) GoString() string { return s.String() }

// Timeout is how long a host has to answer.
type Timeout struct {
	time.Duration
	// Retry is set by a duration with a unit: Pinch then waits that long for a host that is still booting.
	Retry bool
}

// UnmarshalValue implements bind.Unmarshaler. None and zero leave the default.
func (t *Timeout) UnmarshalValue(v any) error {
	if v == nil {
		return nil
	}
	const year = 365 * 24 * 3600
	if seconds, err := bind.As[float64](v); err == nil && seconds >= 0 {
		t.Duration = time.Duration(math.Min(seconds, year) * float64(time.Second))
		return nil
	}
	duration, err := time.ParseDuration(value.Str(v))
	if err != nil || duration < 0 {
		return fmt.Errorf("%s is neither a number of seconds nor a duration such as 30s or 5m", value.Repr(v))
	}
	*t = Timeout{Duration: duration, Retry: duration > 0}
	return nil
}

// ShellType is the shell that a host's commands land in. It is empty if that is to be found out.
type ShellType string

// The kinds of shell.
const (
	Sh         ShellType = "sh"
	Cmd        ShellType = "cmd"
	PowerShell ShellType = "powershell"
)

// UnmarshalValue implements bind.Unmarshaler. It takes Ansible's names too.
func (t *ShellType) UnmarshalValue(v any) error {
	switch name := strings.ToLower(value.Str(v)); {
	case v == nil:
	case name == "sh", name == "bash", name == "csh", name == "fish":
		*t = Sh
	case name == "cmd":
		*t = Cmd
	case name == "powershell", name == "pwsh":
		*t = PowerShell
	default:
		return fmt.Errorf("%s is not sh, cmd or powershell", value.Repr(v))
	}
	return nil
}

// Switch is a bool that refuses a word which it does not know, where a misspelt False must not count as True.
type Switch bool

// UnmarshalValue implements bind.Unmarshaler.
func (s *Switch) UnmarshalValue(v any) error {
	switch strings.ToLower(value.Str(v)) {
	case "true", "yes", "on", "1":
		*s = true
	case "false", "no", "off", "0", "none":
		*s = false
	default:
		return fmt.Errorf("%s is neither True nor False", value.Repr(v))
	}
	return nil
}

// Umask is a file mode creation mask.
type Umask uint32

// UnmarshalValue implements bind.Unmarshaler. Salt's YAML reads 0077 as 77, so digits are octal. Salt also documents
// writing the mask in decimal, so the numbers that mean 022, 027 and 077 that way keep that meaning.
func (u *Umask) UnmarshalValue(v any) error {
	if n, ok := v.(int64); ok && (n == 0o22 || n == 0o27 || n == 0o77) {
		*u = Umask(n)
		return nil
	}
	mask, err := strconv.ParseUint(strings.TrimPrefix(value.Str(v), "0o"), 8, 9)
	if err != nil {
		return errors.New("write it in octal, such as '0027'")
	}
	*u = Umask(mask)
	return nil
}

// Words is a list, or text that is split as a shell would.
type Words []string

// UnmarshalValue implements bind.Unmarshaler.
func (w *Words) UnmarshalValue(v any) (err error) {
	if text, ok := v.(string); ok {
		*w, err = shell.Split(text)
		return err
	}
	*w, err = bind.As[[]string](v)
	return err
}
