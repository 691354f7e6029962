package engine

import (
	"cmp"
	"fmt"
	"runtime"
	"slices"
	"strings"
)

// Platforms is a set of operating systems. The zero value sets no limit.
type Platforms uint8

// The platforms that have an agent.
const (
	Linux Platforms = 1 << iota
	FreeBSD
	MacOS
	Windows

	Unix = Linux | FreeBSD | MacOS
)

// PlatformOf returns the platform that a GOOS or a kernel grain names, or zero.
func PlatformOf(name string) Platforms {
	return map[string]Platforms{"linux": Linux, "freebsd": FreeBSD, "darwin": MacOS, "windows": Windows}[strings.ToLower(name)]
}

// Here returns the platform that this program runs on.
func Here() Platforms { return PlatformOf(runtime.GOOS) }

// Allows reports whether what is limited to p works on a platform.
func (p Platforms) Allows(platform Platforms) bool { return p == 0 || platform == 0 || p&platform != 0 }

func (p Platforms) String() string {
	var names []string
	for i, name := range []string{"Linux", "FreeBSD", "macOS", "Windows"} {
		if p&(1<<i) != 0 {
			names = append(names, name)
		}
	}
	if last := len(names) - 1; last > 0 {
		return strings.Join(names[:last], ", ") + " and " + names[last]
	}
	return strings.Join(names, "")
}

// On limits a function to some platforms.
func (f Function) On(platforms Platforms) Function {
	f.Only = platforms
	return f
}

// On limits a state function to some platforms.
func (s StateFunction) On(platforms Platforms) StateFunction {
	s.Only = platforms
	return s
}

// On limits to some platforms those of a module's states and functions that have no limit of their own.
func (m Module) On(platforms Platforms) Module {
	m.States, m.Functions = slices.Clone(m.States), slices.Clone(m.Functions)
	for i := range m.States {
		m.States[i].Only = cmp.Or(m.States[i].Only, platforms)
	}
	for i := range m.Functions {
		m.Functions[i].Only = cmp.Or(m.Functions[i].Only, platforms)
	}
	return m
}

// Foreign explains the absence of modules whose code is left out of a platform's agent.
type Foreign struct {
	Modules []string
	Only    Platforms
	Instead string // what to use on Windows, if anything
}

// NewRegistryFor returns a registry of what works on one platform. Asked for the rest, it says where that works.
func NewRegistryFor(platform Platforms, foreign []Foreign, modules ...Module) *Registry {
	r := NewRegistry()
	r.platform = platform
	for _, group := range foreign {
		for _, name := range group.Modules {
			if !group.Only.Allows(platform) {
				r.foreign[name] = group
			}
		}
	}
	r.add(modules)
	return r
}

// admits reports whether a definition works on the registry's platform, and remembers one that does not.
func (r *Registry) admits(name string, limits Limits) bool {
	allowed := limits.Only.Allows(r.platform)
	if !allowed {
		r.foreign[name] = Foreign{Only: limits.Only}
	}
	return allowed
}

// elsewhere returns the error for a name that belongs to other platforms, or nil.
func (r *Registry) elsewhere(name string) error {
	module, _, _ := strings.Cut(name, ".")
	group, ok := r.foreign[name]
	if !ok {
		if group, ok = r.foreign[module]; !ok {
			return nil
		}
	}
	advice := ""
	if group.Instead != "" && r.platform == Windows {
		advice = "; use " + group.Instead
	}
	return fmt.Errorf("'%s' is not available on %s: it works only on %s%s", name, r.platform, group.Only, advice)
}
