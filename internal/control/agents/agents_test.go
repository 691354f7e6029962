package agents

import (
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

func program(t *testing.T, size int) (path string, content []byte) {
	t.Helper()
	content = make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{byte(size)}).Read(content)
	path = filepath.Join(t.TempDir(), "program")
	if err := os.WriteFile(path, content, 0o600); err != nil {
		t.Fatal(err)
	}
	return path, content
}

func TestDigestAgreesWithCksum(t *testing.T) {
	for _, size := range []int{0, 1, 7, 8, 9, 255, 256, 32<<10 + 3, 1<<16 + 1, 300_001} {
		path, content := program(t, size)
		digest, err := digestFile(path)
		if err != nil {
			t.Fatal(err)
		}
		output, err := exec.Command("cksum", path).Output()
		if err != nil {
			t.Fatal(err)
		}
		if got, want := fmt.Sprint(digest.CRC, digest.Size), strings.Join(strings.Fields(string(output))[:2], " "); got != want {
			t.Errorf("got %s, but cksum prints %s", got, want)
		}
		if want := fmt.Sprintf("%x", sha256.Sum256(content)); digest.SHA256 != want {
			t.Errorf("got %s, want %s", digest.SHA256, want)
		}
	}
}

// holds checks that both forms of a binary are the content, and that its digest is too.
func holds(t *testing.T, binary Binary, content []byte) {
	t.Helper()
	if binary.SHA256 != fmt.Sprintf("%x", sha256.Sum256(content)) || binary.Size != int64(len(content)) {
		t.Errorf("the digest is %+v", binary.Digest)
	}
	plain, err := binary.Open()
	if err != nil {
		t.Fatal(err)
	}
	defer plain.Close()
	compressed, err := binary.Gzip()
	if err != nil {
		t.Fatal(err)
	}
	unzipped, err := gzip.NewReader(bytes.NewReader(compressed))
	if err != nil {
		t.Fatal(err)
	}
	for _, reader := range []io.Reader{plain, unzipped} {
		if got, err := io.ReadAll(reader); err != nil || !bytes.Equal(got, content) {
			t.Errorf("read %d other bytes: %v", len(got), err)
		}
	}
}

func TestPackFollowsTheProgram(t *testing.T) {
	dir := t.TempDir()
	if err := os.Mkdir(filepath.Join(dir, "packed"), 0o700); err != nil {
		t.Fatal(err)
	}
	for _, size := range []int{5000, 5000, 70_000} {
		path, content := program(t, size)
		if err := Pack(path, filepath.Join(dir, "packed", "linux-arm64.gz")); err != nil {
			t.Fatal(err)
		}
		binaries, err := unpackAll(os.DirFS(dir), "packed")
		if err != nil || len(binaries) != 1 || binaries[0].Platform != "linux/arm64" {
			t.Fatalf("got %+v, %v", binaries, err)
		}
		holds(t, binaries[0], content)
	}
}

func TestPlainBuildIsItsOwnAgent(t *testing.T) {
	binaries, err := Builtin()(t.Context())
	if err != nil || len(binaries) != 1 || binaries[0].Platform != ownPlatform {
		t.Fatalf("got %+v, %v", binaries, err)
	}
	self, err := os.ReadFile(os.Args[0])
	if err != nil {
		t.Fatal(err)
	}
	holds(t, binaries[0], self)
}
