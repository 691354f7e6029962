package agent

import (
	"github.com/pinch/pinch/internal/host"
	"github.com/pinch/pinch/internal/lang/value"
)

// WithDefaults puts the options that a controller sent over those of a minion that has none set.
func WithDefaults(given *value.Dict) *value.Dict {
	opts := value.NewDict(
		// Formulas switch features off unless they believe that they run under salt-call.
		"__cli", "salt-call",
		"__role", "minion",
		"file_client", "local",
		"master", "salt",
		"master_port", 4506,
		"master_type", "str",
		"transport", "zeromq",
		"ipv6", nil,
		"user", "root",
		"root_dir", "/",
		"config_dir", "/etc/salt",
		"conf_file", "/etc/salt/minion",
		"cachedir", "/var/cache/salt/minion",
		"pki_dir", "/etc/salt/pki/minion",
		"extension_modules", "/var/cache/salt/minion/extmods",
		"sock_dir", "/var/run/salt/minion",
		"log_file", "/var/log/salt/minion",
		"log_level", "warning",
		"state_output", "full",
		"state_verbose", true,
		"test", false,
		"failhard", false,
		"saltenv", nil,
		"pillarenv", nil,
		"renderer", "jinja|yaml",
		"hash_type", "sha256",
		"state_top", "top.sls",
		"state_auto_order", true,
		"state_aggregate", false,
		"top_file_merging_strategy", "merge",
		"default_top", "base",
		"pillar_source_merging_strategy", "smart",
		"pillar_merge_lists", false,
		"pillar_raise_on_missing", false,
		"grains", value.NewDict(),
	)
	if host.FreeBSD {
		const dir = "/usr/local/etc/salt"
		opts.Update(value.NewDict("config_dir", dir, "conf_file", dir+"/minion", "pki_dir", dir+"/pki/minion"))
	}
	if host.Windows {
		root := host.SaltRoot()
		opts.Update(value.NewDict(
			"user", "SYSTEM", "root_dir", root, "config_dir", root+`\conf`, "conf_file", root+`\conf\minion`, "pki_dir", root+`\conf\pki\minion`,
			"cachedir", root+`\var\cache\salt\minion`, "extension_modules", root+`\var\cache\salt\minion\extmods`,
			"sock_dir", root+`\var\run\salt\minion`, "log_file", root+`\var\log\salt\minion`,
		))
	}
	opts.Update(given)
	return opts
}
