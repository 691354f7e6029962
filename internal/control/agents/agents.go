// Package agents supplies the agent programs that the controller uploads to hosts.
package agents

import (
	"compress/gzip"
	"context"
	"fmt"
	"io"
	"os"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
)

// Source lists the agents that can be uploaded, at most one a platform. It is safe for concurrent use.
type Source func(ctx context.Context) ([]Binary, error)

// Binary is an agent for one platform.
type Binary struct {
	// Platform is Go's name for it, such as linux/amd64.
	Platform string
	Digest
	// Packed is true when Gzip has nothing to compress, so it costs no more than Open.
	Packed bool
	// Open reads the program.
	Open func() (io.ReadCloser, error)
	// Gzip returns the program compressed. Callers share the bytes.
	Gzip func() ([]byte, error)
}

const ownPlatform = runtime.GOOS + "/" + runtime.GOARCH

// Builtin returns the agents that `make build` embedded, and the running program if none of them is for its platform.
func Builtin() Source {
	return once(func() ([]Binary, error) {
		binaries, err := unpackAll(embedded, "packed")
		if err != nil || !isAgent() || slices.ContainsFunc(binaries, func(b Binary) bool { return b.Platform == ownPlatform }) {
			return binaries, err
		}
		path, err := os.Executable()
		if err != nil {
			return nil, fmt.Errorf("finding this program, to use it as the agent: %w", err)
		}
		self, err := fromFile(path)
		return append(binaries, self), err
	})
}

// isAgent reports whether the running program is one of Pinch's own. One that only imports the client must never be
// uploaded and run on a host.
func isAgent() bool {
	build, ok := debug.ReadBuildInfo()
	return ok && strings.HasPrefix(build.Path, "github.com/pinch/pinch/")
}

// File returns one agent: a pinch or pinch-agent program for this machine's platform.
func File(path string) Source {
	return once(func() ([]Binary, error) {
		binary, err := fromFile(path)
		return []Binary{binary}, err
	})
}

func once(load func() ([]Binary, error)) Source {
	load = sync.OnceValues(load)
	return func(context.Context) ([]Binary, error) { return load() }
}

func fromFile(path string) (Binary, error) {
	digest, err := digestFile(path)
	if err != nil {
		return Binary{}, fmt.Errorf("reading the agent: %w", err)
	}
	return Binary{
		Platform: ownPlatform,
		Digest:   digest,
		Open:     func() (io.ReadCloser, error) { return os.Open(path) },
		Gzip:     sync.OnceValues(func() ([]byte, error) { return compress(path, gzip.BestSpeed, "") }),
	}, nil
}
