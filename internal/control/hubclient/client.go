package hubclient

import (
	"bytes"
	"context"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"iter"
	"net/http"
	"net/http/httptrace"
	"net/url"
	"sync/atomic"

	"github.com/pinch/pinch/internal/control/roster"
	"github.com/pinch/pinch/internal/wire"
)

// errLost is the error of a call that the hub may or may not have acted on.
var errLost = errors.New("the connection to the hub was lost")

// Client is a Hub that is reached through its Handler.
type Client struct {
	// URL is what Prefix follows.
	URL  string
	HTTP *http.Client
	// Header goes with every call.
	Header http.Header
}

var _ Hub = Client{}

// Select implements Hub.
func (c Client) Select(ctx context.Context, target roster.Target) ([]string, error) {
	return call[[]string](ctx, c, "select", target)
}

// Submit implements Hub.
func (c Client) Submit(ctx context.Context, request Request) (Run, iter.Seq2[Update, error], error) {
	return stream[Run, Update](ctx, c, "submit", request)
}

// Signal implements Hub.
func (c Client) Signal(ctx context.Context, signal Signal) error {
	return c.tell(ctx, "signal", signal)
}

// Jobs implements Hub.
func (c Client) Jobs(ctx context.Context) ([]Job, error) { return call[[]Job](ctx, c, "jobs", none{}) }

// Job implements Hub.
func (c Client) Job(ctx context.Context, id string) (Job, error) { return call[Job](ctx, c, "job", id) }

// Hosts implements Hub.
func (c Client) Hosts(ctx context.Context) ([]Host, error) {
	return call[[]Host](ctx, c, "hosts", none{})
}

// Keys implements Hub.
func (c Client) Keys(ctx context.Context) ([]Key, error) { return call[[]Key](ctx, c, "keys", none{}) }

// Decide implements Hub.
func (c Client) Decide(ctx context.Context, decision Decision) error {
	return c.tell(ctx, "decide", decision)
}

// NewToken implements Hub.
func (c Client) NewToken(ctx context.Context, grant Grant) (Ticket, error) {
	return call[Ticket](ctx, c, "new-token", grant)
}

// RevokeToken implements Hub.
func (c Client) RevokeToken(ctx context.Context, id string) error {
	return c.tell(ctx, "revoke-token", id)
}

// Events implements Hub.
func (c Client) Events(ctx context.Context) (iter.Seq2[Event, error], error) {
	_, events, err := stream[none, Event](ctx, c, "events", none{})
	return events, err
}

func (c Client) tell(ctx context.Context, name string, in any) error {
	_, err := call[none](ctx, c, name, in)
	return err
}

func call[Out any](ctx context.Context, c Client, name string, in any) (Out, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	out, _, err := stream[Out, none](ctx, c, name, in)
	return out, err
}

func stream[Out, Item any](ctx context.Context, c Client, name string, in any) (out Out, _ iter.Seq2[Item, error], _ error) {
	body, err := c.post(ctx, name, in)
	if err != nil {
		return out, nil, err
	}
	first, err := receive[Out](body)
	if err != nil {
		return out, nil, errors.Join(err, body.Close())
	}
	return first.Item, func(yield func(Item, error) bool) {
		defer body.Close()
		for {
			if next, err := receive[Item](body); next.Last || !yield(next.Item, err) || err != nil {
				return
			}
		}
	}, nil
}

func receive[T any](body io.Reader) (f frame[T], err error) {
	if err := wire.Read(body, &f); err != nil {
		return f, fmt.Errorf("%w: %w", errLost, err)
	}
	return f, f.err()
}

func (c Client) post(ctx context.Context, name string, in any) (io.ReadCloser, error) {
	var body bytes.Buffer
	if err := wire.Write(&body, in); err != nil {
		return nil, err
	}
	var sent atomic.Bool
	ctx = httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{WroteHeaders: func() { sent.Store(true) }})
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, c.URL+Prefix+name, &body)
	if err != nil {
		return nil, err
	}
	if c.Header != nil {
		request.Header = c.Header.Clone()
	}
	response, err := c.HTTP.Do(request)
	if unknown, ok := errors.AsType[x509.UnknownAuthorityError](err); ok {
		return nil, fmt.Errorf("%w; give --api-ca what `pinch api ca` prints on the hub", unknown)
	} else if failed, ok := errors.AsType[*url.Error](err); ok && sent.Load() {
		return nil, fmt.Errorf("%w: %w", errLost, failed.Err)
	} else if ok {
		return nil, failed.Err
	} else if err != nil {
		return nil, err
	}
	if response.StatusCode == http.StatusOK {
		return response.Body, nil
	}
	defer response.Body.Close()
	reason, _ := io.ReadAll(io.LimitReader(response.Body, 512)) // the status says enough without it
	text := fmt.Sprintf("the hub answered %s: %s", response.Status, bytes.TrimSpace(reason))
	if response.StatusCode == http.StatusUnauthorized || response.StatusCode == http.StatusForbidden {
		return nil, Error(fs.ErrPermission, text)
	}
	return nil, errors.New(text)
}
