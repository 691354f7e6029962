package ini

import (
	"testing"

	"github.com/pinch/pinch/internal/lang/value"
)

func TestSettingAnOptionLosesNothing(t *testing.T) {
	for before, want := range map[string]string{
		"[a]\nx = 1\nx = 2\n":            "[a]\nx = 1\nx = 2\nk = v\n",
		"[a]\n\tx=1\n\tk=0\n":            "[a]\n\tx=1\n\tk = v\n",
		"[a]\n#k=0\n  x = 1\n":           "[a]\n  k = v\n  x = 1\n",
		"[a]\nk = 0\n\n[a]\nx = 1\n":     "[a]\nk = v\n\n[a]\nx = 1\n",
		"\ufeff[a]\r\nk = 0\r\n; so\r\n": "\ufeff[a]\r\nk = v\r\n; so\r\n",
	} {
		d := parse(before, "=")
		if _, err := d.update(value.NewDict("a", value.NewDict("k", "v")), false); err != nil || d.String() != want {
			t.Errorf("%q became %q (%v), want %q", before, d, err, want)
		}
	}
}

func TestOptionsThatWouldNotReadBackAreRefused(t *testing.T) {
	for key, text := range map[string]string{"a=b": "v", "#a": "v", "k": "v\n[other]", "": "v"} {
		if _, err := parse("", "=").update(value.NewDict(key, text), false); err == nil {
			t.Errorf("%q = %q was accepted", key, text)
		}
	}
}
