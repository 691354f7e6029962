package manager

import (
	"errors"

	"github.com/pinch/pinch/internal/lang/value"
)

// Repositories chooses where packages come from.
type Repositories struct {
	// The repository to use alone; on apt, the release to prefer, such as bookworm-backports.
	FromRepo string `arg:"fromrepo|repo,off"`
	// Repositories to use although they are disabled (dnf and yum).
	EnableRepo []string `arg:"enablerepo,csv"`
	// Repositories to leave out (dnf and yum).
	DisableRepo []string `arg:"disablerepo,csv"`
	// Whose exclude lists to disregard: main, all or a repository (dnf and yum).
	DisableExcludes string `arg:"disableexcludes,off"`
	// Settings of the form name=value (dnf and yum).
	SetOpt []string `arg:"setopt,csv"`
	// Skip a refresh if the package lists are fewer than this many seconds old (apt).
	CacheValidTime float64 `arg:"cache_valid_time"`
	// Trust a repository's new signing key on refreshing (zypper).
	GPGAutoImport bool `arg:"gpgautoimport"`
	// Go on when a repository cannot be read (zypper).
	IgnoreRepoFailure bool `arg:"ignore_repo_failure"`
}

// Options says how packages are installed.
type Options struct {
	Repositories
	// Accept packages without a valid signature.
	SkipVerify bool `arg:"skip_verify"`
	// Whether to install recommended packages too (apt). Unset, apt's configuration decides.
	InstallRecommends *bool `arg:"install_recommends"`
	// Leave recommended packages out (zypper).
	NoRecommends bool `arg:"no_recommends"`
	// Agree to downgrades, changes to held packages and the removal of essential ones (apt).
	ForceYes bool `arg:"force_yes"`
	// Replace edited configuration files with the package's (apt).
	ForceConfNew bool `arg:"force_conf_new"`
	// Only upgrade what is installed already (apt).
	OnlyUpgrade bool `arg:"only_upgrade"`
	// Download the packages and install nothing.
	DownloadOnly bool `arg:"downloadonly|download_only"`
	// Upgrade the whole system in the same transaction (pacman).
	SysUpgrade bool `arg:"sysupgrade"`
	// Let a name be a capability or virtual package, which any package that provides it satisfies.
	ResolveCapabilities bool `arg:"resolve_capabilities"`
	// Environment variables for the package manager: a mapping, or a list of them.
	Env Env `arg:"env"`
	// Taps to add first (Homebrew).
	Taps []string `arg:"taps"`
	// More options for brew, such as --cask (Homebrew).
	BrewOptions []string `arg:"options"`
}

// UpgradeOptions says how the system is upgraded.
type UpgradeOptions struct {
	Options
	// Add and remove packages as the new versions need (apt and zypper).
	DistUpgrade bool `arg:"dist_upgrade"`
	// Follow pins to older versions (apt).
	AllowDowngrades bool `arg:"allow_downgrades"`
	// Keep each package with its vendor in a dist_upgrade (zypper).
	NoVendorChange bool `arg:"novendorchange"`
	// Only apply security updates (dnf and yum).
	Security bool `arg:"security"`
	// Packages to leave as they are (dnf and yum).
	Exclude []string `arg:"exclude,csv"`
	// Go only as far as the versions that fix an advisory (dnf and yum).
	Minimal bool `arg:"minimal"`
	// Whether to replace obsolete packages (dnf and yum).
	Obsoletes bool `arg:"obsoletes" default:"true"`
}

// Env holds environment variables.
type Env map[string]string

// UnmarshalValue implements bind.Unmarshaler.
func (e *Env) UnmarshalValue(v any) error {
	groups, ok := value.Items(v)
	if !ok && v != nil {
		groups = []any{v}
	}
	*e = Env{}
	for _, group := range groups {
		variables, ok := group.(*value.Dict)
		if !ok {
			return errors.New("must be a mapping, or a list of mappings")
		}
		for name, text := range variables.All() {
			(*e)[value.Str(name)] = value.Str(text)
		}
	}
	return nil
}
