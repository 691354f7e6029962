package tops_test

import (
	"strings"
	"testing"

	"github.com/pinch/pinch/internal/control/config"
	"github.com/pinch/pinch/internal/control/tops"
	"github.com/pinch/pinch/internal/lang/value"
	"github.com/pinch/pinch/internal/lang/yaml"
)

func TestFor(t *testing.T) {
	for option, want := range map[string]string{
		`ext_nodes: "printf 'classes: [common, \"%s\"]'"`:                                    "{'base': ['common', 'web 1; x']}",
		`ext_nodes: "sh -c 'echo \"{environment: dev, classes: {a: , b: {x: 1}}}\"'"`:        "{'dev': ['a', 'b']}",
		`ext_nodes: ["true", "sh -c 'echo parameters: {}'"]`:                                 "{}",
		`{one: "sh -c 'echo base: [a, b]'", two: "sh -c 'echo \"{base: [b, c], dev: d}\"'"}`: "{'base': ['a', 'b', 'c'], 'dev': ['d']}",
		`ext_nodes: "sh -c 'echo down >&2; exit 2'"`:                                         "ext_nodes: sh exited with status 2: down",
		`cmdb: echo`:                       "cmdb: the output must be a mapping",
		`reclass: {storage_type: yaml_fs}`: "'reclass' must be a command line",
	} {
		loaded, err := yaml.Load(option)
		if err != nil {
			t.Fatal(err)
		}
		var names *value.Dict
		programs, err := tops.New(&config.Config{BaseDir: t.TempDir(), Options: value.NewDict("master_tops", loaded)})
		if err == nil {
			names, err = programs.For(t.Context(), "web 1; x")
		}
		if err == nil && value.Repr(names) != want || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %s, %v", option, value.Repr(names), err)
		}
	}
}
