package serial

import (
	"os"
	"strings"
	"testing"

	"github.com/pinch/pinch/internal/lang/value"
)

// testdata/formats.json holds what Salt 3007.1's serializers wrote, and what they read back from that.
func TestFormatsMatchSalt(t *testing.T) {
	recorded, err := os.ReadFile("testdata/formats.json")
	if err != nil {
		t.Fatal(err)
	}
	cases, err := value.ParseJSON(recorded)
	if err != nil {
		t.Fatal(err)
	}
	for _, item := range cases.(*value.List).Items {
		c := item.(*value.Dict)
		name, text, options := c.Text("format"), c.Text("text"), c.Dict("options")
		if got, err := Serialize(name, c.Get("value"), options); err != nil || got != text {
			t.Errorf("%s wrote %q, %v; want %q", name, got, err, text)
		}
		if !c.Has("read") {
			continue
		}
		asSavedOnWindows := "\ufeff" + strings.NewReplacer("\r\n", "\r\n", "\n", "\r\n").Replace(text)
		for _, saved := range []string{text, asSavedOnWindows} {
			if got, err := Deserialize(name, saved, options); err != nil || value.Repr(got) != value.Repr(c.Get("read")) {
				t.Errorf("%s read %q as %s, %v; want %s", name, saved, value.Repr(got), err, value.Repr(c.Get("read")))
			}
		}
	}
}

func TestReadingThenWritingLosesNothing(t *testing.T) {
	for name, text := range map[string]string{
		"toml":         "day = 2020-01-02\nat = 2020-01-02T03:04:05+02:00\nmixed = [ 1, { a = 2 },]\n[[t]]\n\n[t.empty]\n",
		"configparser": "[log]\nformat = %(message)s 100%\n\n",
	} {
		v, err := Deserialize(name, text, nil)
		if err != nil {
			t.Fatal(err)
		}
		if got, err := Serialize(name, v, nil); err != nil || got != text {
			t.Errorf("%s: got %q, %v", name, got, err)
		}
	}
}

// Salt reads such a key as empty text, so that a merge turns "flag" into "flag = ".
func TestAKeyWithoutAValueStaysSo(t *testing.T) {
	const text = "[s]\nflag\n\n"
	options := value.NewDict("allow_no_value", true)
	v, err := Deserialize("configparser", text, options)
	if err != nil {
		t.Fatal(err)
	}
	if got, err := Serialize("configparser", v, options); err != nil || got != text {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestRefusals(t *testing.T) {
	write := func(name string, v any, options ...any) error {
		_, err := Serialize(name, v, value.NewDict(options...))
		return err
	}
	read := func(name, text string) error {
		_, err := Deserialize(name, text, nil)
		return err
	}
	for want, err := range map[string]error{
		"'plist' is not supported": write("plist", nil),
		"did you mean 'indent'":    write("json", nil, "indnet", 2),
		"toml needs a mapping":     write("toml", value.NewList()),
		"allow_no_value":           write("configparser", value.NewDict("s", value.NewDict("k", nil))),
		"only writes":              read("python", "1"),
		"line 3: the key 'a' is":   read("configparser", "[s]\na = 1\nA = 2"),
		"line 1: expected a [sect": read("configparser", "a = 1"),
		"line 2 has no '='":        read("keyvalue", "a=1\nb"),
		"line 2: illegal tab":      read("yaml", "a:\n\tb: 2"),
	} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
