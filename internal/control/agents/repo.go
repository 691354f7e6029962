package agents

import (
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/netip"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/pinch/pinch/internal/control/config"
	"github.com/pinch/pinch/internal/wire"
)

const (
	indexName = "index.json"
	// maxAgent bounds what is read from a repository, and what that unpacks to.
	maxAgent        = 256 << 20
	downloadTimeout = 10 * time.Minute
)

// index describes a folder of packed agents.
type index struct {
	Protocol int               `json:"protocol"`
	Agents   map[string]Digest `json:"agents"` // by platform
}

// Configured returns the repository that agent_repo and agent_version name, or else Builtin.
func Configured(c *config.Config) (Source, error) {
	place, version := c.Options.Text("agent_repo"), c.Options.Text("agent_version")
	switch {
	case place == "" && version != "":
		return nil, errors.New("agent_version picks from agent_repo, which is not set")
	case place == "":
		return Builtin(), nil
	case !strings.Contains(place, "://"):
		dir := filepath.Join(c.Path(place), version)
		return repository(func(name string) ([]byte, error) { return os.ReadFile(filepath.Join(dir, name)) }), nil
	}
	base, err := url.Parse(place)
	if err != nil {
		return nil, fmt.Errorf("agent_repo: %w", errors.Unwrap(err))
	}
	if err := requireTLS(base); err != nil {
		return nil, err
	}
	return repository(func(name string) ([]byte, error) { return download(base.JoinPath(version, name)) }), nil
}

// requireTLS is needed because the checksums come from the same place as the programs, which then run as root.
func requireTLS(address *url.URL) error {
	if ip, _ := netip.ParseAddr(address.Hostname()); address.Scheme == "https" || address.Scheme == "http" && ip.IsLoopback() {
		return nil
	}
	return fmt.Errorf("agent_repo must be a folder or an https URL, not %s", address.Redacted())
}

func download(address *url.URL) ([]byte, error) {
	client := http.Client{Timeout: downloadTimeout, CheckRedirect: func(next *http.Request, earlier []*http.Request) error {
		if len(earlier) == 10 {
			return errors.New("too many redirects")
		}
		return requireTLS(next.URL)
	}}
	response, err := client.Get(address.String())
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("%s answered %s", address.Redacted(), response.Status)
	}
	return io.ReadAll(io.LimitReader(response.Body, maxAgent))
}

// repository reads the index when it is first needed, and an agent only when a host lacks it.
func repository(read func(name string) ([]byte, error)) Source {
	return once(func() ([]Binary, error) {
		var listed index
		data, err := read(indexName)
		if err == nil {
			err = json.Unmarshal(data, &listed)
		}
		if err != nil {
			return nil, fmt.Errorf("reading the %s of agent_repo: %w", indexName, err)
		}
		if listed.Protocol != wire.Protocol {
			return nil, fmt.Errorf("the agents in agent_repo speak protocol %d, and this Pinch %d: pick another agent_version", listed.Protocol, wire.Protocol)
		}
		var binaries []Binary
		for _, platform := range slices.Sorted(maps.Keys(listed.Agents)) {
			name, digest := strings.Replace(platform, "/", "-", 1)+".gz", listed.Agents[platform]
			if len(digest.SHA256) != 2*sha256.Size || strings.Trim(digest.SHA256, "0123456789abcdef") != "" {
				return nil, fmt.Errorf("the %s of agent_repo has no SHA-256 for %s", indexName, platform)
			}
			binaries = append(binaries, packedBinary(platform, digest, func() ([]byte, error) {
				packed, err := read(name)
				if err == nil {
					err = verify(packed, digest)
				}
				if err != nil {
					return nil, fmt.Errorf("the %s of agent_repo: %w", name, err)
				}
				return packed, nil
			}))
		}
		return binaries, nil
	})
}

func verify(packed []byte, digest Digest) error {
	program, err := gzip.NewReader(bytes.NewReader(packed))
	if err != nil {
		return err
	}
	hash := sha256.New()
	if _, err := io.Copy(hash, io.LimitReader(program, maxAgent)); err != nil {
		return err
	}
	if got := fmt.Sprintf("%x", hash.Sum(nil)); got != digest.SHA256 {
		return fmt.Errorf("its checksum is %s, but the index says %s", got, digest.SHA256)
	}
	return nil
}

// WriteIndex makes a folder of packed agents a repository.
func WriteIndex(dir string) error {
	binaries, err := unpackAll(os.DirFS(dir), ".")
	if err != nil {
		return err
	}
	listed := index{Protocol: wire.Protocol, Agents: map[string]Digest{}}
	for _, binary := range binaries {
		listed.Agents[binary.Platform] = binary.Digest
	}
	data, err := json.MarshalIndent(listed, "", "  ")
	if err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(dir, indexName), append(data, '\n'), 0o644)
}
