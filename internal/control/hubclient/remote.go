package hubclient

import (
	"cmp"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"os"
	"strings"

	"github.com/pinch/pinch/internal/control/config"
	"github.com/pinch/pinch/internal/wire/dial"
)

// TokenHeader carries a user's secret, or a session's token.
const TokenHeader = "X-Auth-Token"

// apiSetting returns an option, or else its variable: PINCH_API_URL for api_url.
func apiSetting(c *config.Config, option string) string {
	return cmp.Or(c.Options.Text(option), os.Getenv("PINCH_"+strings.ToUpper(option)))
}

// remote returns a client of the API at a URL.
func remote(c *config.Config, address string) (Hub, error) {
	parsed, err := url.Parse(address)
	switch {
	case err != nil || parsed.Host == "" || parsed.User != nil || parsed.RawQuery != "":
		return nil, errors.New("the API's URL must be like https://hub.example.com:4507, with no password in it")
	case parsed.Scheme != "https" && (parsed.Scheme != "http" || !IsLoopback(parsed.Hostname())):
		return nil, fmt.Errorf("the token would reach %s unencrypted; use https://", parsed.Host)
	}
	token, err := apiToken(c)
	if err != nil {
		return nil, err
	}
	// A redirect would carry the token elsewhere.
	client := &http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	if path := apiSetting(c, "api_ca"); path != "" {
		ca, err := os.ReadFile(c.Path(path))
		if err != nil {
			return nil, fmt.Errorf("reading the hub's CA: %w", err)
		}
		pinned, err := dial.NewClient("https://"+parsed.Host, string(ca), tls.Certificate{}, http.ProxyFromEnvironment)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", path, err)
		}
		client = pinned.HTTP
	}
	return Client{URL: strings.TrimRight(parsed.String(), "/"), HTTP: client, Header: http.Header{TokenHeader: {token}}}, nil
}

func apiToken(c *config.Config) (string, error) {
	token := apiSetting(c, "api_token")
	if path := c.Options.Text("api_token_file"); path != "" {
		text, err := os.ReadFile(c.Path(path))
		if err != nil {
			return "", fmt.Errorf("reading the API token: %w", err)
		}
		token = strings.TrimPrefix(string(text), "\uFEFF")
	}
	if words := strings.Fields(token); len(words) == 1 {
		return words[0], nil
	}
	return "", errors.New("one API token is needed, in PINCH_API_TOKEN or --api-token-file; `pinch api add` on the hub makes one")
}

// IsLoopback reports whether a name or address means this machine alone.
func IsLoopback(host string) bool { return host == "localhost" || net.ParseIP(host).IsLoopback() }
