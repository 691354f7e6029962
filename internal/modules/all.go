// Package modules lists Salt's modules, each of which has a folder here.
package modules

import (
	"slices"

	"github.com/pinch/pinch/internal/engine"
	"github.com/pinch/pinch/internal/modules/aliases"
	"github.com/pinch/pinch/internal/modules/alternatives"
	"github.com/pinch/pinch/internal/modules/archive"
	"github.com/pinch/pinch/internal/modules/cmd"
	"github.com/pinch/pinch/internal/modules/config"
	"github.com/pinch/pinch/internal/modules/cp"
	"github.com/pinch/pinch/internal/modules/cron"
	"github.com/pinch/pinch/internal/modules/debconf"
	"github.com/pinch/pinch/internal/modules/defaults"
	"github.com/pinch/pinch/internal/modules/dig"
	"github.com/pinch/pinch/internal/modules/dnsutil"
	"github.com/pinch/pinch/internal/modules/environ"
	"github.com/pinch/pinch/internal/modules/event"
	"github.com/pinch/pinch/internal/modules/file"
	"github.com/pinch/pinch/internal/modules/firewalld"
	"github.com/pinch/pinch/internal/modules/git"
	"github.com/pinch/pinch/internal/modules/grains"
	"github.com/pinch/pinch/internal/modules/group"
	"github.com/pinch/pinch/internal/modules/hashutil"
	"github.com/pinch/pinch/internal/modules/hosts"
	"github.com/pinch/pinch/internal/modules/ini"
	"github.com/pinch/pinch/internal/modules/iptables"
	"github.com/pinch/pinch/internal/modules/kmod"
	"github.com/pinch/pinch/internal/modules/knownhosts"
	"github.com/pinch/pinch/internal/modules/locale"
	"github.com/pinch/pinch/internal/modules/log"
	"github.com/pinch/pinch/internal/modules/match"
	"github.com/pinch/pinch/internal/modules/mine"
	"github.com/pinch/pinch/internal/modules/module"
	"github.com/pinch/pinch/internal/modules/mysql"
	"github.com/pinch/pinch/internal/modules/network"
	"github.com/pinch/pinch/internal/modules/pillar"
	"github.com/pinch/pinch/internal/modules/pkg"
	"github.com/pinch/pinch/internal/modules/pkgrepo"
	"github.com/pinch/pinch/internal/modules/postgres"
	"github.com/pinch/pinch/internal/modules/publish"
	"github.com/pinch/pinch/internal/modules/random"
	"github.com/pinch/pinch/internal/modules/saltutil"
	"github.com/pinch/pinch/internal/modules/service"
	"github.com/pinch/pinch/internal/modules/shadow"
	"github.com/pinch/pinch/internal/modules/slsutil"
	"github.com/pinch/pinch/internal/modules/ssh"
	"github.com/pinch/pinch/internal/modules/sshauth"
	"github.com/pinch/pinch/internal/modules/state"
	"github.com/pinch/pinch/internal/modules/stateconf"
	"github.com/pinch/pinch/internal/modules/sys"
	"github.com/pinch/pinch/internal/modules/sysctl"
	"github.com/pinch/pinch/internal/modules/system"
	"github.com/pinch/pinch/internal/modules/test"
	"github.com/pinch/pinch/internal/modules/timezone"
	"github.com/pinch/pinch/internal/modules/user"
)

// Registry returns a registry of every built-in module.
func Registry() *engine.Registry {
	return engine.NewRegistry(
		aliases.Module(),
		aliases.States(),
		iptables.Module(),
		firewalld.Module(),
		hosts.Module(),
		hosts.States(),
		cron.Module(),
		git.Module(),
		archive.Module(),
		ini.Module(),
		locale.Module(),
		kmod.Module(),
		timezone.Module(),
		sysctl.Module(),
		alternatives.Module(),
		debconf.Module(),
		pkgrepo.Module(),
		pkgrepo.PkgModule(),
		cp.Module(),
		dig.Module(),
		dnsutil.Module(),
		environ.Module(),
		hashutil.Module(),
		network.Module(),
		random.Module(),
		saltutil.Module(),
		sys.Module(),
		knownhosts.Module(),
		sshauth.Module(),
		ssh.Module(),
		service.Module(),
		config.Module(),
		defaults.Module(),
		grains.Module(),
		log.Module(),
		match.Module(),
		pillar.Module(),
		slsutil.Module(),
		shadow.Module(),
		group.Module(),
		user.Module(),
		pkg.Module(),
		cmd.Module(),
		file.Module(),
		event.Module(),
		mine.Module(),
		publish.Module(),
		system.Module(),
		state.Module(),
		test.Module(),
		module.Module(),
		stateconf.Module(),
	// one module a line
	).With(slices.Concat(postgres.Modules(), mysql.Modules())...)
}
