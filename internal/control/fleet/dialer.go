package fleet

import (
	"path/filepath"

	"github.com/pinch/pinch/internal/control/agents"

	"github.com/pinch/pinch/internal/control/config"
	"github.com/pinch/pinch/internal/control/roster"
	"github.com/pinch/pinch/internal/control/transport"
	"github.com/pinch/pinch/internal/lang/value"
)

type loginSettings struct {
	SSHConfigFile  string `arg:"ssh_config_file"`
	IgnoreHostKeys bool   `arg:"ignore_host_keys"`
	NoHostKeys     bool   `arg:"no_host_keys"`
	Wipe           bool   `arg:"ssh_wipe"`
	RandomDir      bool   `arg:"rand_thin_dir"`
	KeyDeploy      bool   `arg:"ssh_key_deploy"`
	PreFlight      bool   `arg:"ssh_run_pre_flight"`
}

func newDialer(c *config.Config, options Options) (*transport.Dialer, error) {
	settings, err := config.Settings[loginSettings](c)
	if err != nil {
		return nil, err
	}
	dialer := &transport.Dialer{
		Dir:           c.BaseDir,
		DefaultKey:    filepath.Join(c.PKIDir, "ssh", "salt-ssh.rsa"),
		SSHConfigFile: settings.SSHConfigFile,
		Wipe:          settings.Wipe,
		RandomDir:     settings.RandomDir,
		KeyDeploy:     settings.KeyDeploy,
		PreFlight:     settings.PreFlight,
		Ask:           options.Ask,
		Log:           options.Log,
	}
	switch {
	case settings.NoHostKeys:
		dialer.HostKeys = transport.Unchecked
	case settings.IgnoreHostKeys:
		dialer.HostKeys = transport.AcceptNew
	}
	dialer.Agents, err = agents.Configured(c)
	return dialer, err
}

// isPreview reports whether a call runs in test mode on a host, as far as can be told before the host is reached.
func (f *Fleet) isPreview(host roster.Host, call Call) bool {
	given := call.Args.Named.Get("test")
	if i, ok := map[string]int{"state.highstate": 0, "state.sls": 1, "state.top": 1}[call.Function]; ok && i < len(call.Args.Positional) {
		given = call.Args.Positional[i]
	}
	switch options := f.hostOptions(host); {
	case call.Function == "state.test" || call.preview:
		return true
	case given != nil:
		return value.Truth(given)
	default:
		return value.Truth(options.Get("test")) || options.Dict("grains").Get("test") == true
	}
}
