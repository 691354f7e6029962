package fetch

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/pinch/pinch/internal/engine"
	"github.com/pinch/pinch/internal/lang/bind"
)

// stallLimit is how long a server may stay silent. A download that keeps moving has no limit.
const stallLimit = 60 * time.Second

var errStalled = fmt.Errorf("the server sent nothing for %s", stallLimit)

// Redact hides what may be credentials in an HTTP or similar URL: the user, the password and the query.
func Redact(text string) string {
	scheme, rest, ok := strings.Cut(text, "://")
	if !ok || scheme == "salt" || scheme == "file" {
		return text
	}
	// The last @ counts, since people leave a / or ? in a password unescaped.
	at, query := strings.LastIndex(rest, "@"), strings.Index(rest, "?")
	if query >= 0 && query < at {
		return scheme + "://<redacted>"
	}
	if query >= 0 {
		rest = rest[:query] + "?<redacted>"
	}
	if at >= 0 {
		rest = "<redacted>" + rest[at:]
	}
	return scheme + "://" + rest
}

type clientKey struct{ verify bool }

// Client returns the job's HTTP client. It goes through the proxy in the options proxy_host
// and proxy_port, or else the environment's, and leaves compressed content as it is.
func Client(job *engine.Job, verify bool) *http.Client {
	client, _ := engine.Cached(job, clientKey{verify}, func() (*http.Client, error) {
		return &http.Client{Transport: &http.Transport{
			Proxy:              func(request *http.Request) (*url.URL, error) { return proxyFor(job, request) },
			TLSClientConfig:    &tls.Config{InsecureSkipVerify: !verify}, // only on verify_ssl: False
			DisableCompression: true,
			IdleConnTimeout:    10 * time.Second,
		}}, nil
	})
	return client
}

func proxyFor(job *engine.Job, request *http.Request) (*url.URL, error) {
	if job.Opts.Text("proxy_host") == "" {
		return http.ProxyFromEnvironment(request)
	}
	if direct, err := bind.As[[]string](job.Opts.Get("no_proxy")); err != nil {
		return nil, fmt.Errorf("the option no_proxy %w", err)
	} else if slices.Contains(direct, request.URL.Hostname()) {
		return nil, nil
	}
	proxy := &url.URL{Scheme: "http", Host: net.JoinHostPort(job.Opts.Text("proxy_host"), job.Opts.Text("proxy_port"))}
	if user := job.Opts.Text("proxy_username"); user != "" {
		proxy.User = url.UserPassword(user, job.Opts.Text("proxy_password"))
	}
	return proxy, nil
}

func download(ctx context.Context, client *http.Client, address string) (io.ReadCloser, error) {
	ctx, cancel := context.WithCancelCause(ctx)
	body := &body{address: Redact(address), cancel: cancel, stall: time.AfterFunc(stallLimit, func() { cancel(errStalled) })}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		body.Close()
		return nil, fmt.Errorf("%s is not a valid URL; special characters in a password need %%-escapes", body.address)
	}
	request.Header.Set("User-Agent", "Pinch")
	response, err := client.Do(request) //nolint:bodyclose // body closes it
	if err != nil {
		body.Close()
		return nil, body.failure(err)
	}
	body.content = response.Body
	if response.StatusCode/100 == 2 {
		return body, nil
	}
	body.Close()
	err = body.failure(fmt.Errorf("the server answered %d %s", response.StatusCode, http.StatusText(response.StatusCode)))
	if response.StatusCode == http.StatusNotFound {
		err = missing(err.Error())
	}
	return nil, err
}

// body is a response that gives up when the server stalls.
type body struct {
	content io.ReadCloser
	address string
	cancel  context.CancelCauseFunc
	stall   *time.Timer
}

func (b *body) Read(p []byte) (int, error) {
	b.stall.Reset(stallLimit)
	n, err := b.content.Read(p)
	b.stall.Stop()
	if err != nil && !errors.Is(err, io.EOF) {
		err = b.failure(err)
	}
	return n, err
}

func (b *body) Close() error {
	b.stall.Stop()
	defer b.cancel(nil)
	if b.content == nil {
		return nil
	}
	return b.content.Close()
}

func (b *body) failure(err error) error {
	if withURL, ok := errors.AsType[*url.Error](err); ok {
		err = withURL.Err
	}
	return fmt.Errorf("downloading %s: %w", b.address, err)
}
