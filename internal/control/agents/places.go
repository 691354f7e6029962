package agents

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/netip"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"time"
)

const (
	indexTimeout    = 30 * time.Second
	downloadTimeout = 10 * time.Minute
)

// reader reads a file of a repository. For one that is not there, the error matches fs.ErrNotExist.
type reader func(ctx context.Context, name string) ([]byte, error)

// folder is a repository on this machine.
type folder string

func (f folder) read(_ context.Context, name string) ([]byte, error) {
	return os.ReadFile(filepath.Join(string(f), name))
}

// versions lists the folders within it that have an index.
func (f folder) versions() (names []string) {
	entries, _ := os.ReadDir(string(f)) // it only adds a hint to an error
	for _, entry := range entries {
		if _, err := os.Stat(filepath.Join(string(f), entry.Name(), indexName)); err == nil {
			names = append(names, entry.Name())
		}
	}
	return names
}

// site is a repository on a web server.
type site struct{ base *url.URL }

// requireTLS is needed because the checksums come from the same place as the programs, which then run as root.
func requireTLS(address *url.URL) error {
	if ip, _ := netip.ParseAddr(address.Hostname()); address.Scheme == "https" || address.Scheme == "http" && ip.IsLoopback() {
		return nil
	}
	return fmt.Errorf("agent_repo must be a folder or an https URL, not %s", address.Redacted())
}

func (s site) read(ctx context.Context, name string) ([]byte, error) {
	address := s.base.JoinPath(name)
	client := http.Client{Timeout: downloadTimeout, CheckRedirect: func(next *http.Request, earlier []*http.Request) error {
		if len(earlier) == 10 {
			return errors.New("too many redirects")
		}
		return requireTLS(next.URL)
	}}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address.String(), nil)
	if err != nil {
		return nil, err
	}
	if path.Ext(name) == ".gz" {
		// Some servers label these files as gzip-encoded, and Go would then unpack them.
		request.Header.Set("Accept-Encoding", "identity")
	}
	response, err := client.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return nil, refusal{address, response.StatusCode}
	}
	return io.ReadAll(io.LimitReader(response.Body, maxAgent))
}

// refusal is a server's answer that is not the file.
type refusal struct {
	address *url.URL
	status  int
}

func (r refusal) Error() string {
	return fmt.Sprintf("%s answered %d %s", r.address.Redacted(), r.status, http.StatusText(r.status))
}

// Is also takes 403 for a missing file, because that is what a bucket that may not be listed answers.
func (r refusal) Is(target error) bool {
	return target == fs.ErrNotExist && (r.status == http.StatusNotFound || r.status == http.StatusForbidden)
}
