package roster

import "testing"

func TestAnsibleWinRM(t *testing.T) {
	f := newFolder(t, `
-- roster --
[win]
bare
plain ansible_port=5985 ansible_user='CORP\ops' ansible_password=x ansible_winrm_transport=kerberos,NTLM
own ansible_user=ann ansible_winrm_user=bo ansible_winrm_pass=y ansible_winrm_host=192.0.2.4 ansible_winrm_port=443
lax ansible_winrm_server_cert_validation=ignore ansible_winrm_transport="['basic']" ansible_winrm_connection_timeout=90
trusted ansible_winrm_ca_trust_path="{{ inventory_dir }}/ca.pem" ansible_winrm_scheme=https ansible_port=5985 ansible_winrm_path=/w
ticket ansible_winrm_transport=kerberos
typo ansible_winrm_server_cert_validation=false
[win:vars]
ansible_connection=ansible.builtin.winrm
ansible_ssh_common_args=-Jgate
[others]
loud ansible_connection=WinRM
web ansible_winrm_port=5985
`)
	for id, want := range map[string]string{
		"bare":    "host: bare, type: winrm, port: 5986, https: true",
		"plain":   `host: plain, type: winrm, port: 5985, https: false, user: 'CORP\ops', passwd: x, use_ntlm: true`,
		"own":     "host: 192.0.2.4, type: winrm, port: 443, https: true, user: bo, passwd: 'y'",
		"lax":     "host: lax, type: winrm, port: 5986, https: true, insecure: true, use_ntlm: false, timeout: 90",
		"trusted": "host: trusted, type: winrm, port: 5985, https: true, cacert: DIR/ca.pem, winrm_path: /w",
		"loud":    "host: loud, type: WinRM, port: 5986, https: true",
		"web":     "host: web, minion_opts: {ansible_winrm_port: 5985}",
	} {
		f.want("roster: ansible", id, id+": {"+want+"}")
	}
	f.wantError("roster: ansible", "", "ticket", "is kerberos, but Pinch has only ntlm and basic")
	f.wantError("roster: ansible", "", "typo", "not validate or ignore")
}

func TestCloudWinRM(t *testing.T) {
	f := saltCaches(t, `
-- cloud --
ssh_username: admin
use_winrm: True
-- cloud.profiles --
small: {provider: lab, win_installer: /srv/setup.exe, win_password: x, winrm_verify_ssl: False}
`)
	f.want("roster: cloud", "*", "back: {host: 10.1.0.8, user: admin}, "+
		"front: {host: 203.0.113.7, type: winrm, user: Administrator, passwd: x, port: 5986, https: true, insecure: true}")
}

func TestSSHPortIsNotWinRMs(t *testing.T) {
	f := newFolder(t, "-- roster --\nweb: {}\nwin: {type: winrm}\nodd: {type: winrm, port: 80}\n")
	f.want("ssh_port: 2222", "*", "odd: {host: odd, type: winrm, port: 80}, web: {host: web, port: 2222}, win: {host: win, type: winrm}")
}
