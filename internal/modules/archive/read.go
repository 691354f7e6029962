package archive

import (
	"archive/tar"
	"archive/zip"
	"bufio"
	"cmp"
	"compress/bzip2"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"strings"

	"github.com/klauspost/compress/zstd"
	"github.com/ulikunitz/xz"
	"github.com/ulikunitz/xz/lzma"

	"github.com/pinch/pinch/internal/host"
)

type kind string

const (
	regular  kind = "file"
	folder   kind = "folder"
	symlink  kind = "symlink"
	hardLink kind = "hard link"
	special  kind = "device or pipe"
)

// entry is one member of an archive. Its exported fields are kept in the index.
type entry struct {
	Name string // as the archive writes it, less what is stripped, and without a final slash
	Kind kind

	target    string
	mode      *fs.FileMode // nil if the archive has none
	header    *tar.Header  // nil in a zip
	encrypted bool
	open      func() (io.ReadCloser, error)
}

// path returns where the entry goes within the folder. As with tar and unzip, an absolute name goes there too.
func (e entry) path() string { return inside(e.Name) }

// withSlashes takes a backslash for a slash. Windows PowerShell's Compress-Archive writes them.
func (e entry) withSlashes() entry {
	if e.Name = strings.ReplaceAll(e.Name, `\`, "/"); strings.HasSuffix(e.Name, "/") {
		e.Kind = folder
	}
	e.target = strings.ReplaceAll(e.target, `\`, "/")
	return e
}

func inside(name string) string { return path.Clean(strings.TrimLeft(name, "/")) }

// reader reads an archive that is on the host.
type reader struct {
	file, format, password string
	plain                  string // a decompressed copy of file, if Pinch cannot decompress it
	strip                  int
}

func formatOf(given, source string) (string, error) {
	if given = strings.ToLower(given); given == "tar" || given == "zip" {
		return given, nil
	} else if given != "" {
		return "", fmt.Errorf("archive_format must be tar or zip, not %s", given)
	}
	name, _, _ := strings.Cut(strings.ToLower(source), "?")
	switch ending := path.Ext(name); ending {
	case ".zip":
		return "zip", nil
	case ".gz", ".bz2", ".xz", ".zst", ".lzma":
		if strings.HasSuffix(name, ".tar"+ending) {
			return "tar", nil
		}
	case ".tar", ".tgz", ".tbz", ".tbz2", ".txz", ".tzst", ".tlz":
		return "tar", nil
	}
	return "", fmt.Errorf("the name of %s does not tell its format; set archive_format to tar or zip", source)
}

func (r reader) entries(ctx context.Context) (all listing, err error) {
	err = r.each(ctx, func(e entry) error {
		e.open, e.header = nil, nil
		all = append(all, e)
		return nil
	})
	return all, err
}

// each visits the entries in order. An entry can be opened only during its visit.
func (r reader) each(ctx context.Context, visit func(entry) error) error {
	read := r.eachOfTar
	if r.format == "zip" {
		read = r.eachOfZip
	}
	return read(func(e entry) error {
		if host.Windows {
			e = e.withSlashes()
		}
		if e.Name = r.stripped(strings.TrimRight(e.Name, "/")); e.Name == "" || ctx.Err() != nil {
			return ctx.Err()
		}
		if e.Kind == hardLink {
			e.target = inside(r.stripped(e.target))
		}
		return visit(e)
	})
}

func (r reader) stripped(name string) string {
	for range r.strip {
		if _, name, _ = strings.Cut(strings.TrimLeft(name, "/"), "/"); name == "" {
			break
		}
	}
	return name
}

func decompress(file io.Reader) (io.ReadCloser, error) {
	stream := bufio.NewReaderSize(file, 1<<16)
	start, _ := stream.Peek(512)
	begins := func(magic string) bool { return strings.HasPrefix(string(start), magic) }
	switch {
	case len(start) == 512 && string(start[257:262]) == "ustar":
	case begins("\x1f\x8b"):
		return gzip.NewReader(stream)
	case begins("BZh"):
		return io.NopCloser(bzip2.NewReader(stream)), nil
	case begins("\xfd7zXZ"):
		plain, err := xz.NewReader(stream)
		return io.NopCloser(plain), err
	case begins("\x5d\x00\x00"):
		plain, err := lzma.NewReader(stream)
		return io.NopCloser(plain), err
	case begins("\x28\xb5\x2f\xfd"), begins("\x50\x2a\x4d\x18"):
		plain, err := zstd.NewReader(stream)
		if err != nil {
			return nil, err
		}
		return plain.IOReadCloser(), nil
	}
	return io.NopCloser(stream), nil
}

func (r reader) eachOfTar(visit func(entry) error) error {
	file, err := os.Open(cmp.Or(r.plain, r.file))
	if err != nil {
		return err
	}
	defer file.Close()
	plain, err := decompress(file)
	if err != nil {
		return err
	}
	defer plain.Close()
	members := tar.NewReader(plain)
	for {
		header, err := members.Next()
		if errors.Is(err, io.EOF) {
			_, err = io.Copy(io.Discard, plain) // the checksum comes last
			return err
		} else if err != nil {
			return err
		}
		e := entry{
			Name: header.Name, Kind: regular, target: header.Linkname, mode: new(header.FileInfo().Mode()), header: header,
			open: func() (io.ReadCloser, error) { return io.NopCloser(members), nil },
		}
		switch header.Typeflag {
		case tar.TypeXGlobalHeader, 'V': // a commit's ID, or a volume's label
			continue
		case tar.TypeDir, 'D':
			e.Kind = folder
		case tar.TypeSymlink:
			e.Kind = symlink
		case tar.TypeLink:
			e.Kind = hardLink
		case tar.TypeChar, tar.TypeBlock, tar.TypeFifo:
			e.Kind = special
		}
		if err := visit(e); err != nil {
			return err
		}
	}
}

func (r reader) eachOfZip(visit func(entry) error) error {
	members, err := zip.OpenReader(r.file)
	if err != nil {
		return err
	}
	defer members.Close()
	members.RegisterDecompressor(methodBzip2, unpackBzip2)
	for _, member := range members.File {
		e := entry{Name: member.Name, Kind: regular, encrypted: member.Flags&flagEncrypted != 0, open: member.Open}
		if e.encrypted {
			e.open = func() (io.ReadCloser, error) { return decrypt(member, r.password) }
		}
		if unix := member.ExternalAttrs >> 16; unix != 0 {
			e.mode = new(host.Mode(unix & 0o7777).FileMode())
		}
		switch {
		case member.Mode().IsDir():
			e.Kind = folder
		case member.Mode()&fs.ModeSymlink != 0:
			e.Kind = symlink
		}
		if err := visit(e); err != nil {
			return err
		}
	}
	return nil
}
