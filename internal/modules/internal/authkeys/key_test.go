package authkeys

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"slices"
	"strings"
	"testing"

	"golang.org/x/crypto/ssh"
)

const (
	first  = "AAAAC3NzaC1lZDI1NTE5AAAAIAECAwQFBgcICQoLDA0ODxAREhMUFRYXGBkaGxwdHh8g"
	second = "AAAAC3NzaC1lZDI1NTE5AAAAIAECAwQFBgcICQoLDA0ODxAREhMUFRYXGBkaGxwdHh8h"
)

func TestOptionList(t *testing.T) {
	want := []string{`command="a, \"b\" ssh-rsa c"`, "no-pty", `from="x,y"`}
	key, ok := Parse(strings.Join(want, ",") + "\tssh-ed25519 " + first + "  a  b \r\n")
	if !ok || !slices.Equal(key.OptionList(), want) || key.Text != first || key.Comment != "a  b" || key.StrangeOption() != "" {
		t.Errorf("got %#v, %v", key, ok)
	}
}

func TestBadKeysAreRefused(t *testing.T) {
	for name, test := range map[string]struct {
		Defaults
		given string
	}{
		"empty":              {},
		"another type":       {given: "ssh-rsa " + first},
		"two lines":          {given: first + "\n" + second},
		"commented out":      {given: "# ssh-ed25519 " + first},
		"open quote":         {given: `command="x ssh-ed25519 ` + first},
		"line in a comment":  {Defaults{Comment: "x\nssh-ed25519 " + second}, first},
		"key in an option":   {Defaults{Options: []string{"ssh-ed25519 " + second}}, first},
		"option that is cut": {Defaults{Options: []string{`command="x`}}, first},
		"unknown enc":        {Defaults{Enc: "rot13"}, first},
	} {
		if key, err := test.Key(test.given); err == nil {
			t.Errorf("%s: accepted as %q", name, key.Line())
		}
	}
}

func TestKeysAreAcceptedOnlyWhole(t *testing.T) {
	for _, curve := range []elliptic.Curve{elliptic.P256(), elliptic.P384(), elliptic.P521()} {
		private, _ := ecdsa.GenerateKey(curve, rand.Reader)
		signer, _ := ssh.NewSignerFromKey(private)
		certificate := &ssh.Certificate{Key: signer.PublicKey(), Serial: 3, KeyId: "id", ValidPrincipals: []string{"ann"}, ValidBefore: ssh.CertTimeInfinity}
		if err := certificate.SignCert(rand.Reader, signer); err != nil {
			t.Fatal(err)
		}
		for _, public := range []ssh.PublicKey{signer.PublicKey(), certificate} {
			whole := blob(public.Marshal())
			for size := range len(whole) + 1 {
				if err := whole[:size].check(public.Type()); (err == nil) != (size == len(whole)) {
					t.Errorf("%s, %d of %d bytes: %v", public.Type(), size, len(whole), err)
				}
			}
		}
	}
}

// FuzzParse checks that an exact edit leaves its keys alone in any file, also in the eyes of another parser.
func FuzzParse(f *testing.F) {
	for _, seed := range []string{
		"ssh-ed25519 " + first + " a\n# b\n\nno-pty\tssh-ed25519 " + second,
		`command="x ` + first + ` \"",from="a,b" ssh-ed25519 ` + second + "\r\n",
		byteOrderMark + "ssh-ed25519 " + first + "\x00\njunk \"\nssh-ed25519-cert-v01@openssh.com AAAAAAAA",
	} {
		f.Add(seed)
	}
	kept, _ := Defaults{}.Key(first)
	edit := Edit{Want: []Key{kept}, Drop: func(Key) bool { return true }, Exact: true}
	f.Fuzz(func(t *testing.T, content string) {
		if key, err := (Defaults{}).Key(content); err == nil {
			if keys := Keys(key.Line()); len(keys) != 1 || keys[0].ID() != key.ID() {
				t.Errorf("%q is written as %q", content, key.Line())
			}
		}
		edited, _ := edit.Apply(content)
		if keys := Keys(edited); len(keys) != 1 || !keys[0].equal(kept) {
			t.Fatalf("%q became %q", content, edited)
		}
		if again, changes := edit.Apply(edited); again != edited || len(changes) > 0 {
			t.Errorf("%q changed again, to %q", edited, again)
		}
		for line := range strings.Lines(content) {
			if IsRemark(line) && !strings.Contains(edited, line) {
				t.Errorf("the remark %q was lost", line)
			}
			if other, _, _, _, err := ssh.ParseAuthorizedKey([]byte(line)); err == nil && isPlain(line, other) {
				if key, ok := Parse(line); !ok || key.ID() != blob(other.Marshal()).identity() {
					t.Errorf("the key in %q was overlooked", line)
				}
			}
		}
	})
}

// isPlain excludes the lines on which x/crypto is laxer than sshd: it ignores the type, and knows more kinds of blank.
func isPlain(line string, key ssh.PublicKey) bool {
	spelt := strings.TrimSpace(string(ssh.MarshalAuthorizedKey(key)))
	return strings.Contains(" "+line, " "+spelt+" ") && !strings.ContainsFunc(line, func(r rune) bool { return r < ' ' && r != '\n' || r > '~' })
}
