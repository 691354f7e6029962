//go:build unix

package host

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"testing/iotest"
)

func succeed(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// contentsOf describes a folder as "name:mode:content" or "name>target" for each entry.
func contentsOf(t *testing.T, dir string) string {
	t.Helper()
	entries, err := os.ReadDir(dir)
	succeed(t, err)
	var all []string
	for _, entry := range entries {
		path := filepath.Join(dir, entry.Name())
		if target, err := os.Readlink(path); err == nil {
			all = append(all, entry.Name()+">"+target)
			continue
		}
		info, err := entry.Info()
		succeed(t, err)
		content, err := os.ReadFile(path)
		succeed(t, err)
		all = append(all, fmt.Sprintf("%s:%s:%s", entry.Name(), ModeOf(info.Mode()), content))
	}
	return strings.Join(all, " ")
}

func TestWriteFile(t *testing.T) {
	long := strings.Repeat("n", 255)
	refuse := func(string) error { return errors.New("refused") }
	for name, test := range map[string]struct {
		setup, path string
		options     WriteOptions
		want        string
		fails       bool
	}{
		"new":             {path: "f", options: WriteOptions{NewMode: 0o640}, want: "f:0640:new"},
		"longest name":    {path: long, options: WriteOptions{NewMode: 0o600}, want: long + ":0600:new"},
		"mode kept":       {setup: "touch f; chmod 4750 f", path: "f", options: WriteOptions{NewMode: 0o644}, want: "f:4750:new"},
		"mode set":        {setup: "touch f", path: "f", options: WriteOptions{Mode: new(Mode(0o400))}, want: "f:0400:new"},
		"link followed":   {setup: "touch f; ln -s f l; ln -s l m", path: "m", want: "f:0644:new l>f m>l"},
		"link to nothing": {setup: "ln -s f l", path: "l", options: WriteOptions{NewMode: 0o600}, want: "f:0600:new l>f"},
		"link replaced":   {setup: "touch f; ln -s f l", path: "l", options: WriteOptions{NoFollow: true, NewMode: 0o600}, want: "f:0644: l:0600:new"},
		"link loop":       {setup: "ln -s l l", path: "l", want: "l>l", fails: true},
		"check refuses":   {setup: "printf old >f", path: "f", options: WriteOptions{Check: refuse}, want: "f:0644:old", fails: true},
		"no parent":       {path: "d/f", fails: true},
	} {
		t.Run(name, func(t *testing.T) {
			dir := t.TempDir()
			setup := exec.Command("sh", "-ec", "umask 022; "+test.setup)
			setup.Dir = dir
			succeed(t, setup.Run())
			err := WriteBytes(filepath.Join(dir, test.path), []byte("new"), test.options)
			if got := contentsOf(t, dir); got != test.want || (err != nil) != test.fails {
				t.Errorf("got %q and the error %v, want %q", got, err, test.want)
			}
		})
	}
}

func TestWriteFileKeepsTheOldFileWhenTheReaderFails(t *testing.T) {
	dir := t.TempDir()
	path := filepath.Join(dir, "f")
	succeed(t, os.WriteFile(path, []byte("old"), 0o600))
	err := WriteFile(path, io.MultiReader(strings.NewReader("half"), iotest.ErrReader(io.ErrUnexpectedEOF)), WriteOptions{})
	if got := contentsOf(t, dir); got != "f:0600:old" || !errors.Is(err, io.ErrUnexpectedEOF) {
		t.Errorf("got %q and the error %v", got, err)
	}
}

// TestWriteFileAfterAKill runs itself as the writer, which waits on its input in the middle of a write.
func TestWriteFileAfterAKill(t *testing.T) {
	if path := os.Getenv("WRITE_TEST_PATH"); path != "" {
		succeed(t, WriteFile(path, os.Stdin, WriteOptions{}))
		return
	}
	dir := t.TempDir()
	path := filepath.Join(dir, "f")
	succeed(t, WriteBytes(path, []byte("old"), WriteOptions{NewMode: 0o644}))
	writer := exec.Command(os.Args[0], "-test.run=^TestWriteFileAfterAKill$")
	writer.Env = append(os.Environ(), "WRITE_TEST_PATH="+path)
	input, err := writer.StdinPipe()
	succeed(t, err)
	succeed(t, writer.Start())
	_, err = input.Write(make([]byte, 4<<20)) // more than a pipe holds, so the writer has begun
	succeed(t, errors.Join(err, writer.Process.Kill()))
	if writer.Wait() == nil {
		t.Fatal("the writer finished")
	}
	if got := contentsOf(t, dir); !strings.HasSuffix(got, " f:0644:old") || !strings.Contains(got, "~:0600:") {
		t.Errorf("want a private draft and the old file, got %.60q", got)
	}
	succeed(t, WriteBytes(path, []byte("new"), WriteOptions{}))
	if got := contentsOf(t, dir); got != "f:0644:new" {
		t.Errorf("the next write left %.60q", got)
	}
}

func TestWritersOfOneFileNeverMix(t *testing.T) {
	dir := t.TempDir()
	path := filepath.Join(dir, "f")
	var writers sync.WaitGroup
	for _, letter := range "abcd" {
		writers.Go(func() {
			for range 10 {
				content := iotest.OneByteReader(strings.NewReader(strings.Repeat(string(letter), 100)))
				err := WriteFile(path, content, WriteOptions{})
				got, _ := os.ReadFile(path)
				if err != nil || len(got) != 100 || strings.Trim(string(got), string(got[:1])) != "" {
					t.Errorf("got %q and the error %v", got, err)
				}
			}
		})
	}
	writers.Wait()
	if got := contentsOf(t, dir); !strings.HasPrefix(got, "f:") {
		t.Errorf("a draft was left: %q", got)
	}
}

func TestModeForms(t *testing.T) {
	for given, want := range map[any]string{
		int64(644): "0644", "0644": "0644", "0o755": "0755", int64(2775): "2775", "'600'": "0600", int64(0): "0000",
		int64(888): "", "u+x": "", "": "", int64(17777): "", int64(-1): "", true: "",
	} {
		var mode Mode
		if err := mode.UnmarshalValue(given); (err != nil) != (want == "") || err == nil && ModeOf(mode.FileMode()).String() != want {
			t.Errorf("%v gave %s and the error %v, want %q", given, mode, err, want)
		}
	}
}
