package agents

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pinch/pinch/internal/control/config"
	"github.com/pinch/pinch/internal/control/release"
	"github.com/pinch/pinch/internal/wire"
)

const (
	indexName = "index.json"
	// maxAgent bounds what is read from a repository, and what that unpacks to.
	maxAgent = 256 << 20
)

// index describes a folder of packed agents.
type index struct {
	Protocol int               `json:"protocol"`
	Agents   map[string]Digest `json:"agents"` // by platform
}

// Configured returns the repository that agent_repo and agent_version name, or else Builtin.
func Configured(c *config.Config) (Source, error) {
	place, version := c.Options.Text("agent_repo"), c.Options.Text("agent_version")
	// The folders to try, in order.
	versions := []string{version, "v" + version}
	if version == "" {
		versions = []string{"", release.Version()}
	}
	switch {
	case place == "" && version != "":
		return nil, errors.New("agent_version picks from agent_repo, which is not set")
	case place == "":
		return Builtin(), nil
	case !strings.Contains(place, "://"):
		dir := folder(c.Path(place))
		return repository(dir.read, versions, dir.versions), nil
	}
	base, err := url.Parse(place)
	if err != nil {
		return nil, fmt.Errorf("agent_repo: %w", errors.Unwrap(err))
	}
	if err := requireTLS(base); err != nil {
		return nil, err
	}
	return repository(site{base}.read, versions, func() []string { return nil }), nil
}

// repository reads the index of the first of some versions that has one, when that is first needed.
func repository(read reader, versions []string, onOffer func() []string) Source {
	return remember(func(ctx context.Context) ([]Binary, error) {
		ctx, cancel := context.WithTimeout(ctx, indexTimeout)
		defer cancel()
		var absent error
		for _, version := range versions {
			within := func(ctx context.Context, name string) ([]byte, error) { return read(ctx, path.Join(version, name)) }
			data, err := within(ctx, indexName)
			if err == nil {
				return listed(data, within, Repository)
			} else if !errors.Is(err, fs.ErrNotExist) {
				return nil, fmt.Errorf("reading the %s of agent_repo: %w", indexName, err)
			}
			absent = cmp.Or(absent, err)
		}
		hint := "check agent_repo, and name a version's folder in it with agent_version"
		if held := onOffer(); len(held) > 0 {
			hint = "set agent_version to one of " + strings.Join(held, ", ")
		}
		return nil, fmt.Errorf("reading the %s of agent_repo: %w; %s", indexName, absent, hint)
	})
}

// listed returns the agents of an index. Each is read only when a host lacks it.
func listed(data []byte, read reader, origin Origin) ([]Binary, error) {
	var held index
	if err := json.Unmarshal(data, &held); err != nil {
		return nil, fmt.Errorf("reading the %s of %s: %w", indexName, origin, err)
	}
	if held.Protocol != wire.Protocol {
		return nil, fmt.Errorf("the agents in %s speak protocol %d, and this Pinch %d: pick another agent_version", origin, held.Protocol, wire.Protocol)
	}
	var binaries []Binary
	for _, platform := range slices.Sorted(maps.Keys(held.Agents)) {
		name, digest := strings.Replace(platform, "/", "-", 1)+".gz", held.Agents[platform]
		if len(digest.SHA256) != 2*sha256.Size || strings.Trim(digest.SHA256, "0123456789abcdef") != "" {
			return nil, fmt.Errorf("the %s of %s has no SHA-256 for %s", indexName, origin, platform)
		}
		binary := packedBinary(platform, digest, func(ctx context.Context) ([]byte, error) {
			packed, err := read(ctx, name)
			if err == nil {
				err = verify(packed, digest)
			}
			if err != nil {
				return nil, fmt.Errorf("the %s of %s: %w; restore it from the release", name, origin, err)
			}
			return packed, nil
		})
		binary.Origin = origin
		binaries = append(binaries, binary)
	}
	return binaries, nil
}

func verify(packed []byte, want Digest) error {
	program, err := gzip.NewReader(bytes.NewReader(packed))
	if err != nil {
		return fmt.Errorf("it is damaged: %w", err)
	}
	switch got, err := digestOf(io.LimitReader(program, maxAgent)); {
	case err != nil:
		return fmt.Errorf("it is damaged: %w", err)
	case got.SHA256 != want.SHA256:
		return fmt.Errorf("its checksum is %s, but the index says %s", got.SHA256, want.SHA256)
	case got != want:
		return fmt.Errorf("its cksum and size are %d and %d, but the index says %d and %d", got.CRC, got.Size, want.CRC, want.Size)
	}
	return nil
}

// WriteIndex makes a folder of packed agents a repository.
func WriteIndex(dir string) error {
	binaries, err := unpackAll(os.DirFS(dir), ".")
	if err != nil {
		return err
	}
	held := index{Protocol: wire.Protocol, Agents: map[string]Digest{}}
	for _, binary := range binaries {
		held.Agents[binary.Platform] = binary.Digest
	}
	data, err := json.MarshalIndent(held, "", "  ")
	if err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(dir, indexName), append(data, '\n'), 0o644)
}
