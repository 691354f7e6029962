package test

import (
	"context"
	"slices"
	"strings"

	"github.com/pinch/pinch/internal/engine"
	"github.com/pinch/pinch/internal/host"
)

type providerArgs struct {
	// Module is a module's name, such as pkg or service.
	Module string `arg:"module,required"`
}

// provider returns Salt's name for what implements a module here, such as aptpkg or systemd_service.
// It is the module's own name where there is no choice, and empty text for a module that does not exist.
func provider(_ context.Context, job *engine.Job, args providerArgs) (string, error) {
	family := job.Grains.Text("os_family")
	switch args.Module {
	case "pkg":
		return map[string]string{
			"Debian": "aptpkg", "RedHat": "yumpkg", "Suse": "zypperpkg", "Arch": "pacmanpkg", "Alpine": "apkpkg",
		}[family], nil
	case "service":
		if host.RunsSystemd() {
			return "systemd_service", nil
		}
		if name, ok := map[string]string{"Debian": "debian_service", "RedHat": "rh_service", "Alpine": "gentoo_service"}[family]; ok {
			return name, nil
		}
	}
	if slices.ContainsFunc(job.Names(), func(name string) bool { return strings.HasPrefix(name, args.Module+".") }) {
		return args.Module, nil
	}
	return "", nil
}
