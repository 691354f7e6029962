package modules

import "github.com/pinch/pinch/internal/engine"

// foreign names the modules that some agents are built without, so that those can say why. A test keeps it complete.
func foreign() []engine.Foreign {
	return []engine.Foreign{
		{Only: engine.Unix, Modules: []string{
			"alias", "aliases", "gem", "mysql", "mysql_database", "mysql_grants", "mysql_query", "mysql_user", "npm",
			"postgres", "postgres_cluster", "postgres_database", "postgres_extension", "postgres_group", "postgres_initdb",
			"postgres_language", "postgres_privileges", "postgres_schema", "postgres_tablespace", "postgres_user",
			"ssh_known_hosts",
		}},
		{Only: engine.Unix, Modules: []string{"cron"}, Instead: "cmd.run with schtasks"},
		{Only: engine.Unix, Modules: []string{"pkg"}, Instead: "the chocolatey states and functions"},
		{Only: engine.Linux, Modules: []string{
			"alternatives", "apache", "apache_conf", "apache_module", "apache_site", "blockdev", "debconf", "kmod", "locale", "mount",
			"selinux", "sysctl",
		}},
		{Only: engine.Linux, Modules: []string{"firewalld", "iptables"}, Instead: "cmd.run with New-NetFirewallRule"},
		{Only: engine.Linux, Modules: []string{"pkgrepo"}, Instead: "chocolatey.source_present"},
		{Only: engine.Linux | engine.Windows, Modules: []string{"timezone"}},
		{Only: engine.Windows, Modules: []string{
			"file.shortcut", "file.chpgrp", "file.get_attributes", "file.get_pgid", "file.get_pgroup", "file.set_attributes", "file.set_perms",
		}},
		{Only: engine.Windows, Modules: []string{"chocolatey", "reg", "win_path"}},
	}
}
