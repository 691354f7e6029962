package lint

import (
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/pinch/pinch/internal/lang/lazy"
	"github.com/pinch/pinch/internal/lang/pyre"
	"github.com/pinch/pinch/internal/lang/source"
	"github.com/pinch/pinch/internal/lang/value"
	"github.com/pinch/pinch/internal/lang/yaml"
)

// Grains are the grains that the operator gives, by globs of IDs.
type Grains struct{ byHost *value.Dict }

// ReadGrains reads YAML or JSON from a file, or from the argument itself if that starts with a brace.
// It holds either grains for every host or, as grains.items prints them, a mapping of grains for each.
func ReadGrains(argument string) (Grains, error) {
	text := argument
	if argument != "" && !strings.HasPrefix(argument, "{") {
		data, err := os.ReadFile(argument)
		if err != nil {
			return Grains{}, fmt.Errorf("reading the grains: %w", err)
		}
		text = source.Text(data)
	}
	loaded, err := yaml.Load(text)
	if err != nil {
		return Grains{}, fmt.Errorf("reading the grains: %w", err)
	}
	given, ok := loaded.(*value.Dict)
	if !ok && loaded != nil {
		return Grains{}, fmt.Errorf("the grains must be a mapping, as in {os: Debian}, not this %s", value.TypeName(loaded))
	}
	if slices.ContainsFunc(given.Keys(), func(key any) bool { return given.Dict(key) == nil }) {
		given = value.NewDict("*", given)
	}
	return Grains{given}, nil
}

// of returns a host's grains. Those under `local` are what `pinch call` printed, and go to every host.
func (g Grains) of(id string) *value.Dict {
	grains := value.NewDict()
	for key := range g.byHost.All() {
		if key == "local" || pyre.Fnmatch(value.Str(key), id) {
			grains.Update(value.DeepCopy(g.byHost.Dict(key)))
		}
	}
	return grains
}

// coreGrains are those that a host works out for itself.
const coreGrains = `biosreleasedate biosvendor biosversion boardname cpu_flags cpu_model cpuarch cwd disks dns domain efi
efi-secure-boot fqdn fqdn_ip4 fqdn_ip6 fqdns gid groupname host hwaddr_interfaces init ip4_gw ip4_interfaces ip6_gw
ip6_interfaces ip_gw ip_interfaces ipv4 ipv6 kernel kernelparams kernelrelease kernelversion locale_info localhost
lsb_distrib_codename lsb_distrib_id lsb_distrib_release machine_id manufacturer mem_total nodename num_cpus os os_family
osarch oscodename osfinger osfullname osmajorrelease osrelease osrelease_info path pid productname ps selinux serialnumber
shell ssds swap_total systemd systempath transactional uid username uuid virtual virtual_subtype`

// unknownGrains returns the core grains that may be missing only because the host has not been asked.
func unknownGrains(known *value.Dict) []string {
	if known.Has("kernelrelease") && known.Has("hwaddr_interfaces") { // a quick grain and a slow one: all of grains.items
		return nil
	}
	return slices.DeleteFunc(strings.Fields(coreGrains), func(name string) bool { return known.Has(name) })
}

// grainRead is a template's use of a grain by name, such as grains.role or salt['grains.get']('role').
var grainRead = lazy.Regexp(`\bgrains(?:\[|\.(?:get|item|fetch|has_value|equals)(?:['"]\])?\()\s*['"]([\w-]+)|(?:^|[^\w'".])grains\.(\w+)\b(?:[^(]|$)`)

// grainsNamed returns the grains that some template text reads by name.
func grainsNamed(text string) (names []string) {
	for _, found := range grainRead().FindAllStringSubmatch(text, -1) {
		names = append(names, found[1]+found[2])
	}
	return names
}

// suspect has the grains that a template insists on count as unknown, for a host that may have some of its own.
func (o *offline) suspect(text string) {
	for _, found := range grainRead().FindAllStringSubmatch(text, -1) {
		if name := found[1] + found[2]; !strings.Contains(found[0], "(") && !o.grains.Has(name) && !slices.Contains(o.unknown, name) {
			o.unknown = append(o.unknown, name)
		}
	}
}
