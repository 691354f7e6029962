package hubclient

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"runtime"

	"github.com/pinch/pinch/internal/control/config"
)

// Chosen reports whether a configuration sends its calls through a hub, as --roster hub does.
func Chosen(c *config.Config) bool { return c.Options.Text("roster") == "hub" }

// Open returns the hub that a configuration means. It is not reached until it is asked something.
func Open(c *config.Config) (Hub, error) {
	if address := apiSetting(c, "api_url"); address != "" {
		return remote(c, address)
	}
	return Local(c), nil
}

// Dir returns the private folder of the hub that serves a configuration: its store and its socket.
func Dir(c *config.Config) string {
	if dir := c.Options.Text("hub_dir"); dir != "" {
		return c.Path(dir)
	}
	return filepath.Join(c.Dir, "pki", "hub")
}

// Local returns a client of the hub on this machine. Whoever can enter its folder may do anything.
func Local(c *config.Config) Client {
	connect := func(ctx context.Context, _, _ string) (net.Conn, error) {
		conn, err := AtSocket(Dir(c), func(path string) (net.Conn, error) { return new(net.Dialer).DialContext(ctx, "unix", path) })
		if errors.Is(err, fs.ErrPermission) {
			return nil, fmt.Errorf("only the user who runs the hub may use it here: %v", err)
		} else if err != nil {
			return nil, fmt.Errorf("no hub is running for %s; start one with `pinch hub` (%v)", c.Dir, err)
		}
		return conn, nil
	}
	return Client{URL: "http://hub", HTTP: &http.Client{Transport: &http.Transport{DialContext: connect, DisableKeepAlives: true}}}
}

// SocketName is the socket's name in the hub's folder.
const SocketName = "socket"

// AtSocket calls use with a path of the socket in a hub's folder.
func AtSocket[T any](dir string, use func(path string) (T, error)) (result T, _ error) {
	const longest = 100 // that a socket's address can hold
	if path := filepath.Join(dir, SocketName); len(path) <= longest {
		return use(path)
	}
	if runtime.GOOS != "linux" {
		return result, fmt.Errorf("%s is too long a path for a socket to lie in; set hub_dir to a shorter one", dir)
	}
	folder, err := os.Open(dir)
	if err != nil {
		return result, err
	}
	defer folder.Close()
	return use(fmt.Sprintf("/proc/self/fd/%d/%s", folder.Fd(), SocketName))
}
