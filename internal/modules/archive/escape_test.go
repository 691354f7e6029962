package archive

import (
	"archive/tar"
	"bytes"
	"encoding/base64"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/klauspost/compress/zstd"
)

func saved(t *testing.T, content []byte) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "archive")
	if err := os.WriteFile(path, content, 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

// tarOf builds a tar from words: "name", "name/", "name->target" or, for a hard link, "name=target".
func tarOf(t *testing.T, words ...string) []byte {
	t.Helper()
	var content bytes.Buffer
	archive := tar.NewWriter(&content)
	for _, word := range words {
		header := &tar.Header{Name: word, Mode: 0o777}
		if name, target, ok := strings.Cut(word, "->"); ok {
			header.Name, header.Linkname, header.Typeflag = name, target, tar.TypeSymlink
		} else if name, target, ok := strings.Cut(word, "="); ok {
			header.Name, header.Linkname, header.Typeflag = name, target, tar.TypeLink
		}
		if err := archive.WriteHeader(header); err != nil {
			t.Fatal(err)
		}
	}
	if err := archive.Close(); err != nil {
		t.Fatal(err)
	}
	return content.Bytes()
}

func TestVetting(t *testing.T) {
	for words, refused := range map[string]bool{
		"a/ a/f a/l->/etc a/h=a/f": false,
		"./ ./f /abs":              false,
		"../f":                     true,
		"a/../../f":                true,
		"l->.. l/f":                true,
		"l/f l->..":                true,
		"l->../f l":                true,
		"h=../f":                   true,
		"h=/etc/passwd":            true,
		"l->.. h=l h/f":            true,
		".->..":                    true,
	} {
		entries, err := reader{file: saved(t, tarOf(t, strings.Fields(words)...)), format: "tar"}.entries(t.Context())
		if err != nil {
			t.Fatal(err)
		}
		if err := entries.vet(); (err != nil) != refused {
			t.Errorf("%s: got %v, want refused = %v", words, err, refused)
		}
	}
}

// Even without vetting, and over links that are there already, nothing outside the folder changes.
func TestUnpackingStaysInside(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	names := []string{"a", "a/b", "a/kept", "up/kept", "up/new", "soft", "hard", "../kept", "a/../../new"}
	for range 200 {
		outer := t.TempDir()
		dir, kept := filepath.Join(outer, "dir"), filepath.Join(outer, "kept")
		for _, err := range []error{
			os.Mkdir(dir, 0o700), os.WriteFile(kept, []byte("kept"), 0o600),
			os.Symlink(outer, dir+"/up"), os.Symlink(kept, dir+"/soft"), os.Link(kept, dir+"/hard"),
		} {
			if err != nil {
				t.Fatal(err)
			}
		}
		var words []string
		for range 3 {
			endings := []string{"", "", "/", "->..", "->" + outer, "=../kept", "=up/kept"}
			words = append(words, names[random.IntN(len(names))]+endings[random.IntN(len(endings))])
		}
		u := unpacker{keepModes: true}
		_ = u.unpack(t.Context(), reader{file: saved(t, tarOf(t, words...)), format: "tar"}, dir)
		beside, _ := os.ReadDir(outer)
		if info, err := os.Stat(kept); err != nil || info.Size() != 4 || info.Mode() != 0o600 || len(beside) != 2 {
			t.Fatalf("%q reached outside", words)
		}
	}
}

func TestUnpackingClearsWhatAKillLeft(t *testing.T) {
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, draftOf("f")), []byte("half"), 0o600); err != nil {
		t.Fatal(err)
	}
	if err := new(unpacker).unpack(t.Context(), reader{file: saved(t, tarOf(t, "f")), format: "tar"}, dir); err != nil {
		t.Fatal(err)
	}
	if left, err := os.ReadDir(dir); len(left) != 1 || left[0].Name() != "f" {
		t.Errorf("got %v, %v", left, err)
	}
}

func TestZstdAndTruncation(t *testing.T) {
	packer, err := zstd.NewWriter(io.Discard)
	if err != nil {
		t.Fatal(err)
	}
	packed := packer.EncodeAll(tarOf(t, "a/", "a/f"), nil)
	if entries, err := (reader{file: saved(t, packed), format: "tar"}).entries(t.Context()); err != nil || len(entries) != 2 {
		t.Errorf("got %v, %v", entries.names(), err)
	}
	if _, err := (reader{file: saved(t, packed[:len(packed)-2]), format: "tar"}).entries(t.Context()); err == nil {
		t.Error("a truncated archive was read")
	}
}

// lockedZip was made by Info-ZIP: `seq 100 >f; zip -X -P sesame`.
const lockedZip = "UEsDBBQACQAIADx1mV3c8YtnmgAAACQBAAABAAAAZoJ0XMmeEffqIXVvnkmZplA7UUE0W5utRwrqLK+2hHT5AkOq0hPx+HDvvgEhk85S6KLVC6e3mQOriH9G80Y7WJuoFgThg31jgJZZPsxXPEXaWaQU6Uhab1OvAwbCW16h37RwywJAPSMklLqY/RCkQgvZDZEZG9uiJVEfRdlqngnFkxmHW2t6q3M22U1usBrTOUt8cNhz1LC8I3JQSwcI3PGLZ5oAAAAkAQAAUEsBAh4DFAAJAAgAPHWZXdzxi2eaAAAAJAEAAAEAAAAAAAAAAQAAAKSBAAAAAGZQSwUGAAAAAAEAAQAvAAAAyQAAAAAA"

func TestPassword(t *testing.T) {
	content, err := base64.StdEncoding.DecodeString(lockedZip)
	if err != nil {
		t.Fatal(err)
	}
	from, dir := reader{file: saved(t, content), format: "zip", password: "wrong"}, t.TempDir()
	if from.test(t.Context()) == nil {
		t.Error("a wrong password was accepted")
	}
	from.password = "sesame"
	if err := new(unpacker).unpack(t.Context(), from, dir); err != nil {
		t.Fatal(err)
	}
	if text, err := os.ReadFile(dir + "/f"); !strings.HasSuffix(string(text), "\n99\n100\n") {
		t.Errorf("got %q, %v", text, err)
	}
}
