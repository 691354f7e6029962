package chocolatey

import (
	"archive/zip"
	"bytes"
	"cmp"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/pinch/pinch/internal/engine"
	"github.com/pinch/pinch/internal/host"
	"github.com/pinch/pinch/internal/lang/value"
)

func TestVersionsAreOrderedAsByNuGet(t *testing.T) {
	rising := []string{"1.2-alpha", "1.2.0-beta", "1.2.0-rc.2", "1.2.0-rc.10", "1.2", "1.2.0.1", "1.10"}
	for i, a := range rising {
		for j, b := range rising {
			if got := compare(a, b+"+build"); got != cmp.Compare(i, j) {
				t.Errorf("%s against %s gave %d", a, b, got)
			}
		}
	}
}

func TestQuotedFields(t *testing.T) {
	if got := splitRow(`"a|b"|c||"d|"|e`); !slices.Equal(got, []string{"a|b", "c", "", "d|", "e"}) {
		t.Errorf("got %q", got)
	}
}

func TestLoginTouchesOneSource(t *testing.T) {
	const head, tail = "\ufeff<c>\r\n<!-- <source id=\"b\"/> --><source id=\"a\" user=\"u\" />\r\n", "</source>\r\n</c>"
	got, err := withLogin([]byte(head+`<source id="B" password="old" value="x?a&amp;b">`+tail), "b", `<"`, "new")
	if want := head + `<source id="B" value="x?a&amp;b" user="&lt;&#34;" password="new">` + tail; string(got) != want || err != nil {
		t.Errorf("got %q, %v", got, err)
	}
}

// Shell scripts stand in for PowerShell, which runs the file that it is given last, and for the installer and choco.
func TestBootstrap(t *testing.T) {
	const installer = `mkdir -p "$ProgramData/chocolatey/bin"; cd "$ProgramData/chocolatey/bin"
printf '#!/bin/sh\necho %s\n' "${chocolateyVersion:-2.4.1}" >choco.exe; chmod +x choco.exe`
	var nupkg bytes.Buffer
	archive := zip.NewWriter(&nupkg)
	script, _ := archive.Create("tools/chocolateyInstall.ps1")
	_, _ = script.Write([]byte(installer))
	_ = archive.Close()
	for _, c := range []struct{ content, version, want string }{
		{installer, "1.4.0", "{'old': None, 'new': '1.4.0'}"}, {nupkg.String(), "", "{'old': None, 'new': '2.4.1'}"}, {"true", "", ""},
	} {
		dir, env := t.TempDir(), host.NewEnviron()
		env.Set("ProgramData", dir)
		env.Set("PATH", dir+":"+env.Get("PATH"))
		if err := errors.Join(
			os.WriteFile(filepath.Join(dir, "powershell.exe"), []byte("#!/bin/sh\nfor last; do :; done; exec sh \"$last\"\n"), 0o755),
			os.WriteFile(filepath.Join(dir, "source"), []byte(c.content), 0o644),
		); err != nil {
			t.Fatal(err)
		}
		job := engine.NewJob(engine.Job{Host: host.Runner{Env: env}})
		plan, err := Bootstrapped{setup{Source: filepath.Join(dir, "source"), Version: c.version}}.Check(t.Context(), job)
		if err != nil {
			t.Fatal(err)
		}
		if outcome, err := plan.Apply(t.Context()); (err != nil) != (c.want == "") || err == nil && value.Repr(outcome.Changes) != c.want {
			t.Errorf("gave %s, %v; want %q", value.Repr(outcome.Changes), err, c.want)
		}
	}
}
