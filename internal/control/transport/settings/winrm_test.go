package settings

import (
	"strings"
	"testing"
)

func TestWinRMDefaults(t *testing.T) {
	home(t, sshConfig)
	pin := strings.Repeat("aB", 20)
	for entry, want := range map[string]struct {
		url  string
		auth WinRMAuth
	}{
		"host: web":                                          {"Administrator http://web:5985/wsman", NTLM},
		"host: web, https: True":                             {"Administrator https://web:5986/wsman", NTLMOrBasic},
		"host: web, port: 5986, use_ntlm: True":              {"Administrator https://web:5986/wsman", NTLM},
		"host: web, cacert: ca.pem, use_ntlm: False":         {"Administrator https://web:5986/wsman", Basic},
		"host: web, port: 443, cert_thumbprint: " + pin:      {"Administrator https://web:443/wsman", NTLMOrBasic},
		"host: web, insecure: True":                          {"Administrator https://web:5986/wsman", NTLM},
		"host: web, insecure: True, port: 5985":              {"Administrator http://web:5985/wsman", NTLM},
		"host: web, cacert: ca.pem, https: False":            {"Administrator http://web:5985/wsman", NTLM},
		"host: 'ann@corp.example@[::1]', winrm_path: 'a b'":  {"ann@corp.example http://[::1]:5985/a%20b", NTLM},
		`host: 'fe80::1%eth0', user: 'CORP\o''neil', tty: 1`: {`CORP\o'neil http://[fe80::1]:5985/wsman`, NTLM},
	} {
		s, err := resolve(t, "type: WinRM, "+entry)
		if err != nil {
			t.Fatalf("%s: %v", entry, err)
		}
		if got := s.Listener.User + " " + s.Listener.URL(); got != want.url || s.Listener.Auth != want.auth || s.Listener.Via != nil {
			t.Errorf("%s: got %s with %d, want %v", entry, got, s.Listener.Auth, want)
		}
	}
}

func TestBastionGetsNoWindowsLogin(t *testing.T) {
	home(t, sshConfig)
	for entry, want := range map[string]string{"bastion_host: gate": "keeper@192.0.2.1:22", "bastion_host: other": "root@other:22"} {
		s, err := resolve(t, "type: winrm, host: win, port: 5986, user: ann, passwd: x, "+entry)
		if err != nil {
			t.Fatal(err)
		}
		if via := s.Listener.Via; via.String() != want || via.Password != "" {
			t.Errorf("%s: got %s with a password of %d bytes", entry, via, len(via.Password))
		}
	}
}

func TestBadWinRMFields(t *testing.T) {
	for entry, want := range map[string]string{
		"host: win, use_ntlm: False":                   "would send the password unencrypted",
		"host: win, cert_thumbprint: abcd":             "64 and 40 hex digits",
		"host: 'https://win/wsman'":                    "give the rest of a URL as https, port and winrm_path",
		"host: 'ann:hunter2@win'":                      "the host win has a password before it",
		"host: 'win:5985'":                             "has a port in it",
		`host: win, user: "CORP\ann"`:                  "in single quotes",
		"host: win, insecure: Flase":                   "'Flase' is neither True nor False",
		"host: win, https: perhaps":                    "https",
		"host: win, remote_port_forwards: '1:there:2'": "WinRM cannot forward ports",
	} {
		if _, err := resolve(t, "type: winrm, "+entry); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s: got %v, want %q", entry, err, want)
		}
	}
}
