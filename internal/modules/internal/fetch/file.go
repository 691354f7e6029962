package fetch

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"hash"
	"io"
	"os"
	"syscall"

	"github.com/pinch/pinch/internal/host"
	"github.com/pinch/pinch/internal/lang/digest"
)

// MaxInMemory is the most that Read returns: templates, key files and the like are far smaller.
const MaxInMemory = 256 << 20

// File is content that can be read any number of times. It is not safe for concurrent use.
type File struct {
	Env  string     // for a salt:// source
	Path string     // within Env, or else on the host; "" for a download
	Size int64      // -1 if unknown
	Mode *host.Mode // nil if unknown
	Hash Hash       // what the content must have; zero if unknown

	given  string // the source as it was written, which may hold credentials
	remote bool
	held   bool // data is the content
	data   []byte
	open   func(context.Context) (io.ReadCloser, error)
}

// Bytes returns a File of content that is in memory.
func Bytes(data []byte) *File { return &File{Size: int64(len(data)), held: true, data: data} }

// String returns the source's URL or path, fit to be shown.
func (f *File) String() string { return Redact(f.given) }

// InTree reports whether the source is a salt:// URL.
func (f *File) InTree() bool { return f.Env != "" }

// Remote reports whether the source is an HTTP(S) URL.
func (f *File) Remote() bool { return f.remote }

// Open streams the content. If that does not match Hash, the reader fails in place of io.EOF,
// so nothing read may be trusted until the end.
func (f *File) Open(ctx context.Context) (io.ReadCloser, error) {
	if f.held {
		return io.NopCloser(bytes.NewReader(f.data)), nil
	}
	stream, err := f.open(ctx)
	if err != nil || f.Hash.Sum == "" {
		return stream, err
	}
	running, err := digest.New(f.Hash.Type)
	if err != nil {
		stream.Close()
		return nil, err
	}
	return &verifier{ReadCloser: stream, file: f, digest: running}, nil
}

// Probe fails if the content cannot be opened.
func (f *File) Probe(ctx context.Context) error {
	stream, err := f.Open(ctx)
	if err != nil {
		return err
	}
	return stream.Close()
}

// Read returns the whole content, which the caller must not change.
func (f *File) Read(ctx context.Context) ([]byte, error) {
	data, whole, err := f.Peek(ctx, MaxInMemory)
	if err == nil && !whole {
		return nil, fmt.Errorf("%s is too large for this use: the limit is %d MiB", f, MaxInMemory>>20)
	}
	return data, err
}

// Peek returns the content if it has at most limit bytes, and keeps it so that
// it is not fetched again. Otherwise it returns just the start, unverified.
func (f *File) Peek(ctx context.Context, limit int64) (data []byte, whole bool, err error) {
	if f.held {
		return f.data, f.Size <= limit, nil
	}
	stream, err := f.Open(ctx)
	if err != nil {
		return nil, false, err
	}
	defer stream.Close()
	if f.Size > limit {
		limit = min(limit, 4096)
	}
	if data, err = io.ReadAll(io.LimitReader(stream, limit+1)); err != nil || int64(len(data)) > limit {
		return data, false, err
	}
	f.held, f.data, f.Size = true, data, int64(len(data))
	return data, true, nil
}

// Matches reports whether a file on the host has this content. Where the hash is known, nothing is fetched.
func (f *File) Matches(ctx context.Context, path string) (bool, error) {
	info, err := os.Stat(path)
	if err != nil || f.Size >= 0 && f.Size != info.Size() {
		return false, err
	}
	if f.held {
		// A file server's lease refuses Holds, which never waits. Hashing waits for the lease to be given up.
		if same, err := host.Holds(path, f.data); !errors.Is(err, syscall.EAGAIN) {
			return same, err
		}
	}
	want, err := f.Sum(ctx)
	if err != nil {
		return false, err
	}
	has, err := HashFile(path, want.Type)
	return has == want, err
}

// Sum returns Hash or, if that is unknown, reads the content for its SHA-256.
func (f *File) Sum(ctx context.Context) (Hash, error) {
	if f.Hash.Sum != "" {
		return f.Hash, nil
	}
	const worthKeeping = 1 << 20
	if _, _, err := f.Peek(ctx, worthKeeping); err != nil {
		return Hash{}, err
	}
	stream, err := f.Open(ctx)
	if err != nil {
		return Hash{}, err
	}
	defer stream.Close()
	return HashOf(stream, "sha256")
}

// Write puts the content at a path, with host.WriteFile. Content that fails its hash changes nothing.
func (f *File) Write(ctx context.Context, path string, options host.WriteOptions) error {
	stream, err := f.Open(ctx)
	if err != nil {
		return err
	}
	defer stream.Close()
	return host.WriteFile(path, stream, options)
}

// Save copies the verified content to a new private file, named as by os.CreateTemp. The caller removes it.
func (f *File) Save(ctx context.Context, dir, pattern string) (string, error) {
	stream, err := f.Open(ctx)
	if err != nil {
		return "", err
	}
	defer stream.Close()
	saved, err := os.CreateTemp(dir, pattern)
	if err != nil {
		return "", err
	}
	_, err = io.Copy(saved, stream)
	if err = errors.Join(err, saved.Close()); err != nil {
		return "", errors.Join(err, os.Remove(saved.Name()))
	}
	return saved.Name(), nil
}

type verifier struct {
	io.ReadCloser
	file   *File
	digest hash.Hash
}

func (v *verifier) Read(p []byte) (int, error) {
	n, err := v.ReadCloser.Read(p)
	v.digest.Write(p[:n])
	if err != io.EOF {
		return n, err
	}
	switch want, got := v.file.Hash, fmt.Sprintf("%x", v.digest.Sum(nil)); {
	case got == want.Sum:
		return n, io.EOF
	case v.file.InTree():
		return n, fmt.Errorf("%s changed during the run; apply again", v.file)
	default:
		return n, fmt.Errorf("the %s checksum of %s is %s, but source_hash gives %s", want.Type, v.file, got, want.Sum)
	}
}
