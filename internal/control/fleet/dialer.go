package fleet

import (
	"path/filepath"

	"github.com/pinch/pinch/internal/control/config"
	"github.com/pinch/pinch/internal/control/transport"
)

type loginSettings struct {
	SSHConfigFile  string `arg:"ssh_config_file"`
	IgnoreHostKeys bool   `arg:"ignore_host_keys"`
	NoHostKeys     bool   `arg:"no_host_keys"`
	Wipe           bool   `arg:"ssh_wipe"`
}

func newDialer(c *config.Config, options Options) (*transport.Dialer, error) {
	settings, err := config.Settings[loginSettings](c)
	if err != nil {
		return nil, err
	}
	dialer := &transport.Dialer{
		Dir:        c.BaseDir,
		DefaultKey: filepath.Join(c.PKIDir, "ssh", "salt-ssh.rsa"),
		Wipe:       settings.Wipe,
		Ask:        options.Ask,
		Log:        options.Log,
	}
	if settings.SSHConfigFile != "" {
		dialer.SSHConfigFile = c.Path(settings.SSHConfigFile)
	}
	switch {
	case settings.NoHostKeys:
		dialer.HostKeys = transport.Unchecked
	case settings.IgnoreHostKeys:
		dialer.HostKeys = transport.AcceptNew
	}
	return dialer, nil
}
