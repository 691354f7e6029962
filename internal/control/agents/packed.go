package agents

import (
	"bytes"
	"compress/gzip"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"
)

// A packed agent is a gzip file named OS-ARCH.gz. Its header's comment holds the Digest, so listing it unpacks nothing.

// Pack writes a program as a packed agent, unless the target already holds it.
func Pack(program, target string) error {
	digest, err := digestFile(program)
	if err != nil {
		return err
	}
	if old, err := unpack(os.DirFS(filepath.Dir(target)), filepath.Base(target)); err == nil && old.Digest == digest {
		return nil
	}
	comment, err := json.Marshal(digest)
	if err != nil {
		return err
	}
	data, err := compress(program, gzip.DefaultCompression, string(comment))
	if err != nil {
		return err
	}
	// An interrupted build must not leave a good header on half a file.
	if err := os.WriteFile(target+".new", data, 0o644); err != nil {
		return err
	}
	return os.Rename(target+".new", target)
}

func compress(program string, level int, comment string) ([]byte, error) {
	file, err := os.Open(program)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	var data bytes.Buffer
	writer, err := gzip.NewWriterLevel(&data, level)
	if err != nil {
		return nil, err
	}
	writer.Comment = comment
	_, err = io.Copy(writer, file)
	err = errors.Join(err, writer.Close())
	return data.Bytes(), err
}

func unpackAll(files fs.FS, dir string) ([]Binary, error) {
	names, err := fs.Glob(files, path.Join(dir, "*.gz"))
	if err != nil {
		return nil, err
	}
	binaries := make([]Binary, len(names))
	for i, name := range names {
		if binaries[i], err = unpack(files, name); err != nil {
			return nil, fmt.Errorf("reading the agent %s: %w", name, err)
		}
	}
	return binaries, nil
}

// packedBinary returns an agent whose compressed form is read once, when it is first needed.
func packedBinary(platform string, digest Digest, load func(context.Context) ([]byte, error)) Binary {
	load = remember(load)
	read := func() ([]byte, error) { return load(context.Background()) } // for every host that waits, so none may cancel it
	return Binary{Platform: platform, Digest: digest, Packed: true, Gzip: read, Open: func() (io.ReadCloser, error) {
		data, err := read()
		if err != nil {
			return nil, err
		}
		return gzip.NewReader(bytes.NewReader(data))
	}}
}

func unpack(files fs.FS, name string) (Binary, error) {
	platform := strings.Replace(strings.TrimSuffix(path.Base(name), ".gz"), "-", "/", 1)
	binary := packedBinary(platform, Digest{}, func(context.Context) ([]byte, error) { return fs.ReadFile(files, name) })
	file, err := files.Open(name)
	if err != nil {
		return Binary{}, err
	}
	defer file.Close()
	reader, err := gzip.NewReader(file)
	if err != nil {
		return Binary{}, err
	}
	err = json.Unmarshal([]byte(reader.Comment), &binary.Digest)
	return binary, err
}
