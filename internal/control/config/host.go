package config

import "github.com/pinch/pinch/internal/lang/value"

// sharedOptions are the only options of the master's that a host is told.
var sharedOptions = []string{
	"allow_undefined", "default_top", "env_order", "failhard", "features", "hash_type",
	"jinja_env", "jinja_lstrip_blocks", "jinja_sls_env", "jinja_trim_blocks", "lock_saltenv", "master_tops_first",
	"nodegroups", "pillar_merge_lists", "pillar_raise_on_missing", "pillar_source_merging_strategy",
	"pillarenv", "pillarenv_from_saltenv", "renderer", "saltenv", "state_aggregate", "state_auto_order",
	"state_top", "state_top_saltenv", "test", "top_file_merging_strategy", "use_superseded",
	"disabled_requisites", "global_state_conditions", "state_data", "state_queue",
}

// HostOptions returns a new dict of the options that every host gets.
func (c *Config) HostOptions() *value.Dict {
	options := value.NewDict("master_tops", value.Truth(c.Options.Get("master_tops")))
	for _, name := range sharedOptions {
		if v, ok := c.Options.Lookup(name); ok {
			options.Set(name, v)
		}
	}
	options.Update(c.Options.Dict("ssh_minion_opts"))
	return options
}
