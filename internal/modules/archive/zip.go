package archive

import (
	"archive/zip"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/pinch/pinch/internal/engine"
	"github.com/pinch/pinch/internal/host"
)

type zipArgs struct {
	// The zip to create.
	File string `arg:"zip_file,required"`
	// The paths or globs to add.
	Sources []string `arg:"sources,required,csv"`
	// The folder that relative sources, and the entries' names, start from.
	Dir string `arg:"cwd"`
}

// createZip creates a zip, and returns its entries.
func createZip(_ context.Context, job *engine.Job, args zipArgs) ([]string, error) {
	// Listing comes first, so that a zip among its own sources does not take itself in.
	paths, err := args.paths()
	if err != nil {
		return nil, err
	}
	content, sink := io.Pipe()
	written := make(chan []string)
	go func() {
		names, err := args.write(zip.NewWriter(sink), paths)
		sink.CloseWithError(err)
		written <- names
	}()
	err = host.WriteFile(args.File, content, host.WriteOptions{NewMode: job.Host.Masked(0o666)})
	content.Close()
	return <-written, err
}

func (a zipArgs) paths() (paths []string, err error) {
	for _, source := range expand(a.Dir, a.Sources) {
		if !filepath.IsAbs(source) {
			if source = filepath.Join(a.Dir, source); !filepath.IsAbs(source) {
				return nil, fmt.Errorf("the source %s is relative, so cwd must be an absolute path", source)
			}
		}
		err = errors.Join(err, filepath.WalkDir(source, func(path string, _ fs.DirEntry, err error) error {
			if host.Fold(path) != host.Fold(filepath.Clean(a.File)) {
				paths = append(paths, path)
			}
			return err
		}))
	}
	return paths, err
}

func (a zipArgs) write(archive *zip.Writer, paths []string) (names []string, err error) {
	for _, path := range paths {
		drive := filepath.VolumeName(path)
		name, err := filepath.Rel(cmp.Or(a.Dir, drive+"/"), path)
		if err != nil || !filepath.IsLocal(name) {
			name = strings.TrimLeft(filepath.ToSlash(path[len(drive):]), "/")
		}
		if name, err = add(archive, path, filepath.ToSlash(name)); err != nil {
			return nil, err
		}
		names = append(names, name)
	}
	return names, archive.Close()
}

func add(archive *zip.Writer, path, name string) (string, error) {
	info, err := os.Stat(path)
	if err != nil {
		return "", err
	}
	header := &zip.FileHeader{Name: name, Method: zip.Deflate, Modified: info.ModTime()}
	header.SetMode(info.Mode())
	if info.IsDir() {
		header.Name += "/"
	}
	member, err := archive.CreateHeader(header)
	if err != nil || !info.Mode().IsRegular() {
		return header.Name, err
	}
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	_, err = io.Copy(member, file)
	return name, err
}
