package roster

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/pinch/pinch/internal/control/config"
)

const (
	rangeTimeout   = time.Minute
	maxRangeAnswer = 16 << 20
)

func readRange(ctx context.Context, from Source) (*Inventory, error) {
	expr, err := from.expression("a range expression, such as %web", "glob", "range")
	if err != nil {
		return nil, err
	}
	names, err := expandRange(ctx, from.Config, expr)
	return named(names), err
}

// expandRange asks the range server which hosts an expression stands for.
func expandRange(ctx context.Context, c *config.Config, expr string) ([]string, error) {
	server := c.Options.Text("range_server")
	if server == "" {
		return nil, fmt.Errorf("expanding '%s' takes a range server: set range_server to its host:port", expr)
	}
	if !strings.Contains(server, "://") {
		server = "http://" + server
	}
	address, err := url.Parse(server)
	if err != nil {
		return nil, errors.New("range_server must be host:port, or a URL")
	}
	list := address.JoinPath("range", "list")
	list.RawQuery = strings.ReplaceAll(url.QueryEscape(expr), "+", "%20")
	names, err := fetchNames(ctx, list.String())
	if err != nil {
		return nil, fmt.Errorf("asking the range server %s for '%s': %w", address.Host, expr, err)
	}
	return names, nil
}

func fetchNames(ctx context.Context, address string) ([]string, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return nil, err
	}
	response, err := (&http.Client{Timeout: rangeTimeout}).Do(request)
	if err != nil {
		return nil, errors.Unwrap(err) // without the URL
	}
	defer response.Body.Close()
	// A server reports a bad expression in this header, with the status 200.
	if complaint := response.Header.Get("RangeException"); complaint != "" {
		return nil, fmt.Errorf("it says %q", complaint)
	} else if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("it answers with the status %d", response.StatusCode)
	}
	body, err := io.ReadAll(http.MaxBytesReader(nil, response.Body, maxRangeAnswer))
	if err != nil {
		return nil, err
	}
	if strings.ContainsAny(string(body), `<>{}"`) {
		return nil, errors.New("its answer is not a list of hosts")
	}
	names := strings.Fields(strings.TrimPrefix(string(body), "\ufeff"))
	slices.Sort(names)
	return slices.Compact(names), nil
}
