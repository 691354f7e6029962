package cli

import (
	"os/exec"
	"strings"
	"testing"
)

func TestDoc(t *testing.T) {
	f := newFolder(t, nil, "")
	f.run("doc").want(0, "ssh_auth", "Manages users.")
	f.run("doc", "file").want(0, "States:", "file.managed", "Functions:", "file.readlink")
	f.run("doc", "file.append").want(0, "file.append (state)", "file.append (function)")
	f.run("doc", "state.orch").want(0, "state.orch (runner)")
	f.run("doc", "file.manged").want(64, "did you mean 'file.managed'?")
	page := f.run("doc", "file.managed").want(0, "name (text, required)", "source_hash", "an error if set: `signature`").stdout
	if got := f.run("call", "sys.state_doc", "file.managed", "--out=json").want(0).json().Dict("local").Text("file.managed"); got != page {
		t.Errorf("sys.state_doc gave:\n%s", got)
	}
}

func TestAgentCarriesNoReference(t *testing.T) {
	imports, err := exec.Command("go", "list", "-deps", "../../cmd/pinch-agent").Output()
	if err != nil || !strings.Contains(string(imports), "internal/modules") || strings.Contains(string(imports), "reference") {
		t.Errorf("%v; the agent imports:\n%s", err, imports)
	}
}
