package roster

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/pinch/pinch/internal/lang/bind"
	"github.com/pinch/pinch/internal/lang/value"
)

const winRMType = "winrm"

func isWinRM(fields *value.Dict) bool { return strings.EqualFold(fields.Text("type"), winRMType) }

// ansibleWinRMFields is like ansibleFields, for the hosts whose connection is winrm.
var ansibleWinRMFields = [][2]string{
	{"winrm_host", "host"}, {"winrm_port", "port"}, {"winrm_user", "user"}, {"winrm_pass", "passwd"}, {"winrm_password", "passwd"},
	{"winrm_connection_timeout", "timeout"}, {"winrm_path", "winrm_path"}, {"winrm_ca_trust_path", "cacert"},
	{"winrm_scheme", ".scheme"}, {"winrm_transport", ".transport"}, {"winrm_server_cert_validation", ".validation"},
}

// takeWinRM applies Ansible's defaults, under which only port 5985 is HTTP.
func takeWinRM(fields *value.Dict) error {
	if fields.Get("port") == nil {
		fields.Set("port", int64(5986))
	}
	switch scheme := strings.ToLower(cut(fields, ".scheme")); scheme {
	case "":
		fields.Set("https", fields.Text("port") != "5985")
	case "http", "https":
		fields.Set("https", scheme == "https")
	default:
		return fmt.Errorf("its ansible_winrm_scheme is '%s', not http or https", scheme)
	}
	switch validation := strings.ToLower(cut(fields, ".validation")); validation {
	case "":
	case "ignore", "validate":
		fields.Set("insecure", validation == "ignore")
	default:
		return fmt.Errorf("its ansible_winrm_server_cert_validation is '%s', not validate or ignore", validation)
	}
	return takeWinRMTransport(fields)
}

// takeWinRMTransport picks from the ways of logging in that Ansible would try in turn.
func takeWinRMTransport(fields *value.Dict) error {
	listed, err := bind.As[[]string](fields.Get(".transport"))
	fields.Delete(".transport")
	if err != nil {
		return fmt.Errorf("ansible_winrm_transport %w", err)
	}
	names := strings.Fields(strings.ToLower(strings.ReplaceAll(strings.Join(listed, " "), ",", " ")))
	switch {
	case len(names) == 0:
	case slices.Contains(names, "ntlm"):
		fields.Set("use_ntlm", true)
	case slices.Contains(names, "basic"), slices.Contains(names, "ssl"), slices.Contains(names, "plaintext"):
		fields.Set("use_ntlm", false)
	default:
		return fmt.Errorf("its ansible_winrm_transport is %s, but Pinch has only ntlm and basic; add ntlm to the list", strings.Join(names, ","))
	}
	return nil
}

// cloudWinRM replaces a machine's SSH login with what salt-cloud's settings say of WinRM.
func cloudWinRM(fields, settings *value.Dict) {
	for _, name := range []string{"user", "passwd", "port", "sudo", "sudo_passwd", "tty"} {
		fields.Delete(name)
	}
	on := func(name string) bool { return settings.Get(name) == nil || value.Truth(settings.Get(name)) }
	fields.Update(value.NewDict("type", winRMType, "user", cmp.Or(settings.Text("win_username"), "Administrator"),
		"port", cmp.Or(settings.Get("winrm_port"), any(int64(5986))), "https", on("winrm_use_ssl"), "insecure", !on("winrm_verify_ssl")))
	if password := settings.Get("win_password"); password != nil && password != "auto" { // auto has salt-cloud ask EC2
		fields.Set("passwd", password)
	}
}
