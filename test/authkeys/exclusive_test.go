package authkeys

import (
	"os"
	"path/filepath"
	"strings"
)

const (
	everyone = "# team\nssh-ed25519 $A \nssh-ed25519 $B \nssh-ed25519 $C \nssh-ed25519 $D leaver\n"

	// splitTree declares A and B in keys.sls and C in a sibling, which spells the file another way.
	splitTree = `
-- top.sls --
base: {'*': [keys, sibling]}
-- keys.sls --
keys: {ssh_auth.present: [name: $A, user: $USER, exclusive: True]}
second: {ssh_auth.present: [name: $B, user: $USER]}
-- sibling.sls --
third: {ssh_auth.present: [source: salt://c.pub, user: $USER, config: '%h/.ssh/authorized_keys']}
elsewhere: {ssh_auth.present: [name: $D, user: $USER, config: .ssh/other]}
-- c.pub --
ssh-ed25519 $C
`

	// watcher fails the run unless the first state has done all of the writing.
	watcher = `
-- watcher.sls --
between:
  cmd.run: [name: 'grep -q $B $FILE && grep -q $C $FILE && stat -c %i.%y $FILE >/srv/$USER', order: 2]
last:
  cmd.run: [name: 'stat -c %i.%y $FILE | cmp /srv/$USER', order: last]
`
)

func exclusiveRun(s site) {
	s.seed("# team\nssh-ed25519 $D leaver\n")
	s.tree(strings.Replace(splitTree, "exclusive: True", "exclusive: True, order: 1", 1) + watcher)
	results := s.succeeds("state.apply", "keys,sibling,watcher")
	if len(results["keys"].Changes) != 2 || len(results["second"].Changes) != 1 || len(results["third"].Changes) != 1 {
		s.t.Errorf("each state should report its own key: %+v", results)
	}
	s.admits("ABC")
	s.seed(everyone)
	s.succeeds("state.apply")
	s.admits("ABC")
}

func exclusivePartialRun(s site) {
	s.tree(splitTree)
	for _, args := range [][]string{
		{"state.apply", "keys"},
		{"state.sls_id", "keys", "keys"},
		{"state.highstate", "exclude=sibling"},
		{"state.single", "ssh_auth.present", s.expand("name=$A"), "user=" + s.user, "exclusive=True"},
	} {
		s.seed(everyone)
		s.succeeds(args...)
		s.holds(strings.TrimSuffix(everyone, "ssh-ed25519 $D leaver\n"))
	}
	s.admits("ABC")
	s.seed("ssh-ed25519 $D leaver\n")
	s.succeeds("state.sls_id", "keys", "keys")
	s.admits("A")
}

func exclusiveInDoubt(s site) {
	s.seed(everyone)
	for fault, words := range map[string]string{
		"-- sibling.sls --\n{{ broken(":               "does not render",
		"-- top.sls --\nbase: {'*': [keys, missing]}": "does not render",
		"-- top.sls --\n{{ broken(":                   "does not render",
		"-- c.pub --\nssh-ed25519 damaged":            "cannot be read",
	} {
		s.tree(splitTree)
		s.tree(fault)
		s.fails(words)
		s.holds(everyone)
	}
	s.admits("ABCD")
}

func aggregateAdds(s site) {
	s.seed("ssh-ed25519 $D stranger\n")
	s.tree(strings.Replace(splitTree, "exclusive: True", "aggregate: True, order: 1", 1) + watcher)
	results := s.succeeds("state.apply", "keys,sibling,watcher")
	if len(results["keys"].Changes) != 1 || len(results["second"].Changes) != 1 {
		s.t.Errorf("each state should report its own key: %+v", results)
	}
	s.admits("ABCD")
}

func lockoutGuard(s site) {
	const before = "ssh-ed25519 $A controller\n"
	s.seed(before)
	s.logInAs("A", "B")
	for _, state := range [][]string{
		{"absent", "name: $A"},
		{"manage", "ssh_keys: [$C]"},
		{"manage", `ssh_keys: ['command="true" ssh-ed25519 $B']`},
		{"present", "name: $C", "exclusive: True"},
		{"present", "name: $A", "options: [no-such-option]"},
	} {
		s.state(state[0], state[1:]...)
		s.fails("allow_lockout")
	}
	s.fails("allow_lockout", "test=True")
	s.holds(before)
	s.admits("A")
	s.state("manage", "ssh_keys: [$C]", "allow_lockout: True")
	s.succeeds("state.apply", "keys")
	s.admits("C")
}

func keyRotation(s site) {
	s.logInAs("A", "B")
	for _, sls := range []string{
		"keys: {ssh_auth.manage: [ssh_keys: [$B, $C], user: $USER]}",
		"keys: {ssh_auth.present: [name: $C, user: $USER, exclusive: True]}\nnew: {ssh_auth.present: [name: $B, user: $USER]}",
		"new: {ssh_auth.present: [names: [$B, $C], user: $USER]}\nkeys: {ssh_auth.absent: [name: $A, user: $USER]}",
	} {
		s.seed("ssh-ed25519 $A old\n")
		s.tree("-- keys.sls --\n" + sls)
		s.succeeds("state.apply", "keys", "test=True")
		s.succeeds("state.apply", "keys")
		s.admits("BC")
	}
}

// gradualLockout takes the controller's keys away one state at a time.
func gradualLockout(s site) {
	const last = "\nkeys: {ssh_auth.absent: [name: $B, user: $USER]}"
	s.logInAs("A", "B")
	for _, first := range []string{
		"first: {ssh_auth.absent: [name: $A, user: $USER]}",
		`first: {ssh_auth.present: [name: 'command="true" ssh-ed25519 $A', user: $USER]}`,
	} {
		s.seed("ssh-ed25519 $A\nssh-ed25519 $B\n")
		s.tree("-- keys.sls --\n" + first + last)
		if s.fails("allow_lockout"); !s.accepts(s.keys["B"]) {
			s.t.Fatal("sshd refuses the controller's last key")
		}
	}
	// A lockout that was allowed does not hold later states up.
	s.seed("ssh-ed25519 $A\n")
	s.tree("-- keys.sls --\nfirst: {ssh_auth.absent: [name: $A, user: $USER, allow_lockout: True]}\nkeys: {ssh_auth.present: [name: $C, user: $USER]}")
	s.succeeds("state.apply", "keys")
	s.admits("C")
}

// lockoutUnderSudo has the agent run as root, and the login be another user's.
func lockoutUnderSudo(s site) {
	s.sh("echo '$USER ALL=(ALL) NOPASSWD: ALL' >/etc/sudoers.d/$USER")
	s.seed("ssh-ed25519 $A controller\n")
	s.logInAs("A")
	s.write("etc/roster", string(must(os.ReadFile(filepath.Join(s.dir, "etc/roster")))(s.t))+"  sudo: true\n")
	s.tree("-- keys.sls --\nroot: {cmd.run: [name: 'test $(id -u) = 0']}\nkeys: {ssh_auth.manage: [ssh_keys: [$B], user: $USER, require: [root]]}")
	s.fails("allow_lockout")
	s.admits("A")
}

// exclusiveWithoutTop has no highstate to ask, which is not one that fails.
func exclusiveWithoutTop(s site) {
	s.seed(everyone)
	s.state("present", "name: $A", "exclusive: True")
	s.converges()
	s.admits("A")
}
