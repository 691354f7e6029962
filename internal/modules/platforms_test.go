package modules

import (
	"slices"
	"strings"
	"testing"

	"github.com/pinch/pinch/internal/engine"
)

// TestAbsencesAreExplained builds each platform's registry as its agent does, and asks it for every name of the others.
func TestAbsencesAreExplained(t *testing.T) {
	for platform, own := range map[engine.Platforms][]engine.Module{
		engine.Linux: slices.Concat(unix(), linux()), engine.FreeBSD: unix(), engine.MacOS: unix(), engine.Windows: Windows(),
	} {
		registry, all := engine.NewRegistryFor(platform, foreign(), append(portable(), own...)...), Catalog(platform)
		present := slices.Concat(registry.StateNames(), registry.FunctionNames())
		check := func(name string, only engine.Platforms, err error) {
			module, _, _ := strings.Cut(name, ".")
			hasOwnVersion := slices.ContainsFunc(present, func(other string) bool { return strings.HasPrefix(other, module+".") })
			switch {
			case only.Allows(platform) != (err == nil):
				t.Errorf("%s is for %q, and on %s gives %v", name, only, platform, err)
			case err != nil && !hasOwnVersion && !strings.Contains(err.Error(), "is not available on "+platform.String()+": it works only on "):
				t.Errorf("on %s, nothing explains: %v", platform, err)
			}
		}
		for _, name := range all.StateNames() {
			described, _ := all.State(name)
			_, err := registry.FindState(name, nil)
			check(name, described.Only, err)
		}
		for _, name := range all.FunctionNames() {
			described, _ := all.Function(name)
			_, err := registry.FindFunction(name, nil)
			check(name, described.Only, err)
		}
	}
}
