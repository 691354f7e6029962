package hub

import (
	"path/filepath"
	"testing"
)

func TestCommandsHeedTheFolder(t *testing.T) {
	t.Parallel()
	s := newAPISite(t, `
-- etc/salt/roster --
db1: {type: local}
-- etc/salt/master.d/more.conf --
agent_repo: no-agents
file_roots: {base: [no-states]}
`, "127.0.0.1:0")
	contains(t, s.hub.said(t), "no-states")
	equal(t, read(t, filepath.Join(s.dir, "etc/salt/pki/hub/.gitignore")), `'*\n'`)

	_, _, said := s.try(t, "enroll", "script", "--hub", s.url, "--id", "web1", "--output", "install.sh")
	contains(t, said, "no-agents")

	s.knock(t, "db1")
	_, _, said = s.try(t, "key", "accept", "db1")
	contains(t, said, "db1 is a host of the roster", "nothing was changed")
}
