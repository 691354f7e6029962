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
	"time"

	"github.com/pinch/pinch/internal/control/release"
)

// Source lists the agents that can be uploaded, at most one a platform. It is safe for concurrent use.
type Source func(ctx context.Context) ([]Binary, error)

// Binary is an agent for one platform.
type Binary struct {
	// Platform is Go's name for it, such as linux/amd64.
	Platform string
	Digest
	Origin Origin
	// Packed is true when Gzip has nothing to compress, so it costs no more than Open.
	Packed bool
	// Open reads the program.
	Open func() (io.ReadCloser, error)
	// Gzip returns the program compressed. Callers share the bytes.
	Gzip func() ([]byte, error)
}

// Origin is where an agent is kept, in the words of an error.
type Origin string

// An agent that the program itself holds has the zero Origin.
const (
	Beside     Origin = "the agents installed with Pinch"
	Repository Origin = "agent_repo"
)

// Missing returns the error for a host whose platform none of the agents fits.
func Missing(platform string, held []Binary) error {
	others := "nor for any other platform"
	if len(held) > 0 {
		others = "only for " + strings.Join(Platforms(held), ", ")
	}
	if len(held) > 0 && held[0].Origin == Repository {
		return fmt.Errorf("agent_repo has no agent for %s, %s; a release's agent repository has one for every supported platform", platform, others)
	}
	return fmt.Errorf("this pinch has no agent for %s, %s; for every supported platform, install a whole release or set "+
		"agent_repo to its agent repository, or for this one run `make build AGENTS=OS-ARCH`", platform, others)
}

// Platforms returns the agents' platforms, in order.
func Platforms(binaries []Binary) []string {
	platforms := make([]string, len(binaries))
	for i, binary := range binaries {
		platforms[i] = binary.Platform
	}
	return slices.Sorted(slices.Values(platforms))
}

const ownPlatform = runtime.GOOS + "/" + runtime.GOARCH

// Builtin returns the agents that the build embedded, those that a release installed beside the program, and the running
// program if none of them is for its platform.
func Builtin() Source {
	return remember(func(context.Context) ([]Binary, error) {
		binaries, err := unpackAll(embedded, "packed")
		if err != nil {
			return nil, err
		}
		program, unknown := os.Executable()
		if index := release.AgentIndex(); index != "" && unknown == nil {
			more, err := beside(program, index)
			if err != nil {
				return nil, err
			}
			binaries = append(binaries, more...)
		}
		if !isAgent() || slices.ContainsFunc(binaries, func(b Binary) bool { return b.Platform == ownPlatform }) {
			return binaries, nil
		}
		if unknown != nil {
			return nil, fmt.Errorf("finding this program, to use it as the agent: %w", unknown)
		}
		self, err := fromFile(program)
		return append(binaries, self), err
	})
}

// isAgent reports whether the running program is one of Pinch's own. One that only imports the client must never be
// uploaded and run on a host.
func isAgent() bool {
	build, ok := debug.ReadBuildInfo()
	return ok && strings.HasPrefix(build.Path, release.Module+"/")
}

// File returns one agent: a pinch or pinch-agent program for this machine's platform.
func File(path string) Source {
	return remember(func(context.Context) ([]Binary, error) {
		binary, err := fromFile(path)
		return []Binary{binary}, err
	})
}

// retryAfter is how long a failure is remembered: the hosts that wait together share it, and a hub outlives it.
const retryAfter = 5 * time.Second

// remember returns a function that calls load, for one caller at a time, until it succeeds.
func remember[T any](load func(context.Context) (T, error)) func(context.Context) (T, error) {
	var (
		mutex  sync.Mutex
		loaded bool
		result T
		err    error
		retry  time.Time
	)
	return func(ctx context.Context) (T, error) {
		mutex.Lock()
		defer mutex.Unlock()
		if !loaded && !time.Now().Before(retry) {
			result, err = load(ctx)
			if loaded = err == nil; ctx.Err() == nil { // A caller that gave up says nothing about the next.
				retry = time.Now().Add(retryAfter)
			}
		}
		return result, err
	}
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
