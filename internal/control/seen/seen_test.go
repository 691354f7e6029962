package seen

import (
	"slices"
	"testing"

	"github.com/pinch/pinch/internal/lang/value"
)

func TestSlowGrainsLastWhileTheAddressDoes(t *testing.T) {
	store := Open(t.TempDir())
	save := func(fields, grains *value.Dict, unread ...string) Host {
		t.Helper()
		if err := store.Save(Host{ID: "web", Fields: fields, Grains: grains, Unread: unread}); err != nil {
			t.Fatal(err)
		}
		saved, err := store.Load("web")
		if err != nil {
			t.Fatal(err)
		}
		return saved
	}
	quick := value.NewDict("os", "Debian")
	save(value.NewDict("host", "192.0.2.1"), value.NewDict("os", "Fedora", "virtual", "kvm", "gone", true))

	same := save(value.NewDict("host", "192.0.2.1", "port", 22), quick, "virtual", "fqdns")
	if !value.Equal(same.Grains, value.NewDict("os", "Debian", "virtual", "kvm")) || !slices.Equal(same.Unread, []string{"fqdns"}) {
		t.Errorf("got %s, without %q", value.Repr(same.Grains), same.Unread)
	}
	moved := save(value.NewDict("host", "192.0.2.2"), quick, "virtual")
	if moved.Grains.Has("virtual") || !slices.Equal(moved.Unread, []string{"virtual"}) {
		t.Errorf("got %s, without %q", value.Repr(moved.Grains), moved.Unread)
	}
}
