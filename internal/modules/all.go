// Package modules lists Salt's modules, each of which has a folder here.
package modules

import (
	"runtime"
	"slices"

	"github.com/pinch/pinch/internal/engine"
	"github.com/pinch/pinch/internal/modules/aliases"
	"github.com/pinch/pinch/internal/modules/alternatives"
	"github.com/pinch/pinch/internal/modules/apache"
	"github.com/pinch/pinch/internal/modules/archive"
	"github.com/pinch/pinch/internal/modules/blockdev"
	"github.com/pinch/pinch/internal/modules/chocolatey"
	"github.com/pinch/pinch/internal/modules/cmd"
	"github.com/pinch/pinch/internal/modules/config"
	"github.com/pinch/pinch/internal/modules/cp"
	"github.com/pinch/pinch/internal/modules/cron"
	"github.com/pinch/pinch/internal/modules/debconf"
	"github.com/pinch/pinch/internal/modules/defaults"
	"github.com/pinch/pinch/internal/modules/dig"
	"github.com/pinch/pinch/internal/modules/disk"
	"github.com/pinch/pinch/internal/modules/dnsutil"
	"github.com/pinch/pinch/internal/modules/environ"
	"github.com/pinch/pinch/internal/modules/event"
	"github.com/pinch/pinch/internal/modules/file"
	"github.com/pinch/pinch/internal/modules/firewalld"
	"github.com/pinch/pinch/internal/modules/gem"
	"github.com/pinch/pinch/internal/modules/git"
	"github.com/pinch/pinch/internal/modules/grains"
	"github.com/pinch/pinch/internal/modules/group"
	"github.com/pinch/pinch/internal/modules/hashutil"
	"github.com/pinch/pinch/internal/modules/hosts"
	"github.com/pinch/pinch/internal/modules/httpquery"
	"github.com/pinch/pinch/internal/modules/ini"
	"github.com/pinch/pinch/internal/modules/iptables"
	"github.com/pinch/pinch/internal/modules/kmod"
	"github.com/pinch/pinch/internal/modules/knownhosts"
	"github.com/pinch/pinch/internal/modules/locale"
	"github.com/pinch/pinch/internal/modules/log"
	"github.com/pinch/pinch/internal/modules/match"
	"github.com/pinch/pinch/internal/modules/mine"
	"github.com/pinch/pinch/internal/modules/module"
	"github.com/pinch/pinch/internal/modules/mount"
	"github.com/pinch/pinch/internal/modules/mysql"
	"github.com/pinch/pinch/internal/modules/network"
	"github.com/pinch/pinch/internal/modules/npm"
	"github.com/pinch/pinch/internal/modules/pillar"
	"github.com/pinch/pinch/internal/modules/pip"
	"github.com/pinch/pinch/internal/modules/pkg"
	"github.com/pinch/pinch/internal/modules/pkgrepo"
	"github.com/pinch/pinch/internal/modules/postgres"
	"github.com/pinch/pinch/internal/modules/publish"
	"github.com/pinch/pinch/internal/modules/random"
	"github.com/pinch/pinch/internal/modules/reg"
	"github.com/pinch/pinch/internal/modules/saltcheck"
	"github.com/pinch/pinch/internal/modules/saltutil"
	"github.com/pinch/pinch/internal/modules/selinux"
	"github.com/pinch/pinch/internal/modules/service"
	"github.com/pinch/pinch/internal/modules/shadow"
	"github.com/pinch/pinch/internal/modules/slsutil"
	"github.com/pinch/pinch/internal/modules/ssh"
	"github.com/pinch/pinch/internal/modules/sshauth"
	"github.com/pinch/pinch/internal/modules/state"
	"github.com/pinch/pinch/internal/modules/stateconf"
	"github.com/pinch/pinch/internal/modules/status"
	"github.com/pinch/pinch/internal/modules/sys"
	"github.com/pinch/pinch/internal/modules/sysctl"
	"github.com/pinch/pinch/internal/modules/system"
	"github.com/pinch/pinch/internal/modules/test"
	"github.com/pinch/pinch/internal/modules/timezone"
	"github.com/pinch/pinch/internal/modules/user"
	"github.com/pinch/pinch/internal/modules/winaccount"
	"github.com/pinch/pinch/internal/modules/winpath"
	"github.com/pinch/pinch/internal/modules/winservice"
	"github.com/pinch/pinch/internal/modules/winsystem"
)

// Registry returns the built-in modules that work on this platform. The conditions are constants, so that the linker
// drops the other modules from an agent.
func Registry() *engine.Registry {
	modules := portable()
	if runtime.GOOS == "windows" {
		modules = append(modules, Windows()...)
	} else {
		modules = append(modules, unix()...)
	}
	if runtime.GOOS == "linux" {
		modules = append(modules, linux()...)
	}
	return engine.NewRegistryFor(engine.Here(), foreign(), modules...)
}

// Catalog returns the modules of every platform, to be described rather than run. Where Windows has its own version of
// a function, the platform chooses between them.
func Catalog(platform engine.Platforms) *engine.Registry {
	if platform == engine.Windows {
		return engine.NewRegistry(slices.Concat(portable(), unix(), linux(), Windows())...)
	}
	return engine.NewRegistry(slices.Concat(Windows(), portable(), unix(), linux())...)
}

func portable() []engine.Module {
	return append([]engine.Module{
		archive.Module(),
		cmd.Module(),
		config.Module(),
		cp.Module(),
		defaults.Module(),
		dig.Module(),
		dnsutil.Module(),
		environ.Module(),
		event.Module(),
		file.Module(),
		git.Module(),
		grains.Module(),
		hashutil.Module(),
		hosts.Module(),
		hosts.States(),
		httpquery.Module(),
		ini.Module(),
		log.Module(),
		match.Module(),
		mine.Module(),
		module.Module(),
		network.Module(),
		pillar.Module(),
		publish.Module(),
		random.Module(),
		saltcheck.Module(),
		saltutil.Module(),
		slsutil.Module(),
		ssh.Module(),
		sshauth.Module(),
		state.Module(),
		stateconf.Module(),
		status.Module(),
		sys.Module(),
		test.Module(),
	}, pip.Modules()...)
}

func unix() []engine.Module {
	return limit(engine.Unix, slices.Concat(postgres.Modules(), mysql.Modules(), []engine.Module{
		aliases.Module(),
		aliases.States(),
		cron.Module(),
		disk.Module(),
		gem.Module(),
		group.Module(),
		knownhosts.Module(),
		npm.Module(),
		pkg.Module(),
		service.Module(),
		shadow.Module(),
		system.Module(),
		user.Module(),
	}))
}

func linux() []engine.Module {
	return limit(engine.Linux, append([]engine.Module{
		alternatives.Module(),
		blockdev.Module(),
		debconf.Module(),
		firewalld.Module(),
		iptables.Module(),
		kmod.Module(),
		locale.Module(),
		mount.Module(),
		pkgrepo.Module(),
		pkgrepo.PkgModule(),
		selinux.Module(),
		sysctl.Module(),
		timezone.Module(),
	}, apache.Modules()...))
}

// Windows returns the modules that only Windows has, and its own versions of others.
func Windows() []engine.Module {
	return limit(engine.Windows, slices.Concat(winaccount.Modules(), winsystem.Modules(), []engine.Module{
		chocolatey.Module(),
		file.WindowsModule(),
		reg.Module(),
		winpath.Module(),
		winservice.Module(),
	}))
}

func limit(platforms engine.Platforms, modules []engine.Module) []engine.Module {
	for i, module := range modules {
		modules[i] = module.On(platforms)
	}
	return modules
}
