package grains

import (
	"os"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/pinch/pinch/internal/lang/value"
	"github.com/pinch/pinch/internal/lang/yaml"
)

func collectorOf(files map[string]string) collector {
	root := fstest.MapFS{}
	for name, text := range files {
		root[name] = &fstest.MapFile{Data: []byte(text)}
	}
	return collector{Dict: value.NewDict(), root: root}
}

func TestDistributions(t *testing.T) {
	text, err := os.ReadFile("testdata/distributions.yaml")
	if err != nil {
		t.Fatal(err)
	}
	loaded, err := yaml.LoadFile("distributions.yaml", text)
	if err != nil {
		t.Fatal(err)
	}
	systems := loaded.(*value.Dict)
	for _, name := range systems.Names() {
		system, files := systems.Dict(name), map[string]string{}
		for path, content := range system.Dict("files").All() {
			files[value.Str(path)] = value.Str(content)
		}
		c := collectorOf(files)
		c.distribution()
		c.releaseParts()
		var got []string
		for _, grain := range []string{"os", "os_family", "osfullname", "osrelease", "osmajorrelease", "oscodename", "osfinger"} {
			got = append(got, c.Text(grain))
		}
		if got, want := strings.Join(got, "|"), system.Text("grains"); got != want {
			t.Errorf("%s:\n got %s\nwant %s", name, got, want)
		}
	}
}

func TestUnknownDerivativeFollowsItsParent(t *testing.T) {
	c := collectorOf(map[string]string{"usr/lib/os-release": "NAME='Zorin OS'\r\nID=zorin\r\nID_LIKE=\"ubuntu debian\"\r\n"})
	c.distribution()
	if c.Text("os") != "Zorin OS" || c.Text("os_family") != "Debian" {
		t.Errorf("got %s", value.Repr(c.Dict))
	}
}
