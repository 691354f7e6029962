package manager

import (
	"cmp"
	"reflect"
	"strings"
	"testing"
)

func TestParseStatus(t *testing.T) {
	record := func(name, arch, status, more string) string {
		return "Package: " + name + "\nStatus: " + status + "\nArchitecture: " + arch + "\nVersion: 1\nDescription: x\n Package: decoy\n" + more + "\n"
	}
	status := record("libc6", "i386", "install ok installed", "") + record("dpkg", "amd64", "hold ok installed", "") +
		record("exim", "all", "install ok triggers-pending", "Provides: mta (= 2), mailer\n") +
		record("gone", "all", "purge ok config-files", "") + record("midway", "all", "install ok installed", "")
	journal := record("midway", "all", "install reinstreq half-installed", "")
	one := []string{"1"}
	want := &Database{
		Versions: map[string][]string{"libc6:i386": one, "dpkg": one, "exim": one},
		Leftover: map[string][]string{"gone": one}, Broken: map[string][]string{"midway": one},
		Providers:  map[string][]string{"mta": {"exim"}, "mailer": {"exim"}},
		Selections: map[string]string{"libc6:i386": "install", "dpkg": "hold", "exim": "install", "gone": "purge", "midway": "install"},
	}
	if got := parseStatus(status, journal); !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

// yum 3 wraps a long name, and lists what a package replaces below it.
func TestYumList(t *testing.T) {
	const out = `Available Packages
bash.x86_64                    4.2.46-34.el7        base
bash.x86_64                    4.2.46-35.el7_9      updates
bash.src                       5.0-1.el7            source
java-1.8.0-openjdk-headless-debug.i686
                               1:1.8.0.412.b08-1.el7_9
                                                    updates
    replaced.x86_64            1-1                  @base
`
	got := dnf{rpm{Host{Arch: func() string { return "x86_64" }}}}.parseList(out)
	want := map[string]Offer{
		"bash":                                   {"4.2.46-35.el7_9", []string{"4.2.46-35.el7_9", "4.2.46-34.el7"}},
		"java-1.8.0-openjdk-headless-debug.i686": {"1:1.8.0.412.b08-1.el7_9", []string{"1:1.8.0.412.b08-1.el7_9"}},
	}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestLockedNames(t *testing.T) {
	const locks = "# Added lock on a-b-c\nof-dnf-0:1.0-1.el9.*\n!excluded-0:1-1.*\n0:of-yum-1.0-1.el7.*\n[[packages]]\nname = \"of-dnf5\"\nvalue = \"1.0-1\"\n"
	if got, want := lockedNames(locks), []string{"of-dnf", "of-yum", "of-dnf5"}; !reflect.DeepEqual(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestAPKOrder(t *testing.T) {
	checkOrder(t, apk{}, "0.9 1 1.0_alpha 1.0_alpha2 1.0_beta 1.0_pre1 1.0_rc1 1.0_rc10 1.0 1.0-r0 1.0-r2 1.0-r10 1.0~abc "+
		"1.0_git2 1.0_p1 1.0_p1-r1 1.0a 1.0b 1.0.0 1.01 1.1 1.9 1.10 10")
}

func checkOrder(t *testing.T, m Manager, versions string) {
	rising := strings.Fields(versions)
	for i, a := range rising {
		for j, b := range rising {
			if got := m.Compare(a, b); got != cmp.Compare(i, j) {
				t.Errorf("%s against %s: got %d", a, b, got)
			}
		}
	}
}

func TestPortOrder(t *testing.T) {
	checkOrder(t, pkgng{}, "a 0.9 1.pl1 1.alpha1 1beta1 1.b2 1.pre1 1rc1 1.snap1 1 1_1 1_10 1+1 1.0a 1.0a0 1.0b2 1.1 1.9 1.10 1a 1p2 10 0.1,1 0.1_1,1 0,2")
}

func TestKegOrder(t *testing.T) {
	checkOrder(t, brew{}, "0.9 1.0alpha1 1.0b2 1.0pre1 1.0-rc1 1.0rc10 1.0 1.0_1 1.0_10 1.0a 1.0c 1.0p1 1.0p2 1.0.1 1.9 1.10 1.10,7 10 HEAD-1a2b")
}
