// Package httpquery is Salt's http module: requests from the host, and states that check their answers.
package httpquery

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/pinch/pinch/internal/engine"
	"github.com/pinch/pinch/internal/host"
	"github.com/pinch/pinch/internal/lang/bind"
	"github.com/pinch/pinch/internal/lang/value"
	"github.com/pinch/pinch/internal/lang/yaml"
	"github.com/pinch/pinch/internal/modules/internal/fetch"
)

// Module returns the http states and functions.
func Module() engine.Module {
	refused := strings.Fields("auth cookies persist_session data_render header_render formdata stream handle opts headers_out decode_out")
	ignored := strings.Fields("backend node port hide_fields cookie_jar cookie_format session_cookie_jar data_renderer header_renderer template_dict decode_body")
	ofStates := append(strings.Fields("text headers decode decode_type"), ignored...)
	return engine.Module{
		Name: "http",
		States: []engine.StateFunction{
			engine.State[Query]("query").Refuses(refused...).Ignores(ofStates...),
			engine.State[WaitForSuccessfulQuery]("wait_for_successful_query").Refuses(refused...).Ignores(ofStates...),
		},
		Functions: []engine.Function{
			engine.Func("query", query).Refuses(refused...).Ignores(ignored...),
			engine.Func("wait_for_successful_query", waitForSuccess).Refuses(refused...).Ignores(ignored...),
		},
	}
}

type exchange struct {
	request
	// When False, a status of 300 or more is an answer like any other, and not an error.
	RaiseError bool `arg:"raise_error" default:"true"`
	// A file on the host to save the body in.
	TextOut string `arg:"text_out"`
}

// answer is a server's response. With a fault, it has a status only if the server gave one.
type answer struct {
	status int
	header http.Header
	body   string
	fault  error
}

func seconds(n float64) time.Duration { return time.Duration(n * float64(time.Second)) }

// send returns an error only for what a retry cannot mend.
func (e exchange) send(ctx context.Context, job *engine.Job, address string) (a answer, err error) {
	limit, _ := bind.As[float64](job.Opts.Get("http_request_timeout"))
	ctx, cancel := context.WithTimeout(ctx, cmp.Or(seconds(limit), time.Hour))
	defer cancel()
	built, err := e.build(ctx, address)
	if err != nil {
		return a, err
	}
	client, err := e.client(job)
	if err != nil {
		return a, err
	}
	response, err := client.Do(built)
	if withURL, ok := errors.AsType[*url.Error](err); ok { // the URL may hold a secret
		return answer{fault: withURL.Err}, nil
	}
	defer response.Body.Close()
	body, err := io.ReadAll(io.LimitReader(response.Body, fetch.MaxInMemory+1))
	a = answer{response.StatusCode, response.Header, string(body), nil}
	switch {
	case err != nil:
		return answer{fault: err}, nil
	case len(body) > fetch.MaxInMemory:
		return answer{}, fmt.Errorf("the answer is over the limit of %d MiB", fetch.MaxInMemory>>20)
	case a.status >= 300 && e.RaiseError:
		a.fault = fmt.Errorf("HTTP %d: %s", a.status, strings.TrimPrefix(response.Status, fmt.Sprint(a.status, " ")))
	case e.TextOut != "":
		err = host.WriteBytes(e.TextOut, body, host.WriteOptions{NewMode: job.Host.Masked(0o666)})
	}
	return a, err
}

type pacing struct {
	// The seconds between attempts.
	Interval float64 `arg:"request_interval" default:"0.5"`
}

// retry calls attempt until it is done or the time is up, which also ends an attempt that hangs.
func (p pacing) retry(ctx context.Context, limit float64, attempt func(context.Context) (done bool)) {
	const grace = 5 * time.Second // for an attempt that starts just in time
	end := time.Now().Add(seconds(limit))
	ctx, cancel := context.WithDeadline(ctx, end.Add(grace))
	defer cancel()
	for !attempt(ctx) && time.Now().Before(end) {
		select {
		case <-ctx.Done():
			return
		case <-time.After(min(seconds(p.Interval), time.Until(end))):
		}
	}
}

type queryArgs struct {
	// The URL.
	URL string `arg:"url,required"`
	exchange
	// Return the parsed body too, as `dict`.
	Decode bool `arg:"decode"`
	// How to parse it: json, yaml, plain, or auto to go by its Content-Type.
	DecodeType string `arg:"decode_type" default:"auto"`
	// Return the status too.
	Status bool `arg:"status"`
	// Return the headers too.
	Headers bool `arg:"headers"`
	// Return the body as `text` too.
	Text bool `arg:"text"`
}

// query sends a request, and returns its `body`, or else an `error`.
func query(ctx context.Context, job *engine.Job, args queryArgs) (*value.Dict, error) {
	a, err := args.send(ctx, job, args.URL)
	switch {
	case err != nil:
		return nil, err
	case a.status == 0 && !args.Status:
		return value.NewDict("error", a.fault.Error()), nil
	case a.status == 0:
		return value.NewDict("status", 0, "error", a.fault.Error()), nil
	case a.fault != nil:
		return value.NewDict("status", a.status, "error", a.fault.Error(), "body", a.body), nil
	}
	result := value.NewDict("body", a.body)
	if args.Status {
		result.Set("status", a.status)
	}
	if args.Headers {
		headers := map[string]string{}
		for name, values := range a.header {
			headers[name] = strings.Join(values, ",")
		}
		result.Set("headers", headers)
	}
	if args.Decode {
		err = a.decode(args.DecodeType, result)
	}
	if args.Text {
		result.Set("text", a.body)
	}
	return result, err
}

func (a answer) decode(format string, result *value.Dict) (err error) {
	if format == "auto" {
		format = "plain"
		for _, known := range []string{"yaml", "json", "xml"} {
			if strings.Contains(cmp.Or(a.header.Get("Content-Type"), "json"), known) {
				format = known
			}
		}
	}
	var parsed any
	switch format {
	case "plain":
		result.Set("text", a.body)
		return nil
	case "json":
		parsed, err = value.ParseJSON([]byte(a.body))
	case "yaml":
		parsed, err = yaml.Load(a.body)
	default:
		err = fmt.Errorf("Pinch decodes json, yaml and plain, not %s", format)
	}
	result.Set("dict", parsed)
	return err
}

type waitArgs struct {
	queryArgs
	// The seconds to keep trying for.
	WaitFor float64 `arg:"wait_for" default:"300"`
	pacing
}

// waitForSuccess repeats a request until there is no error, and returns the last answer.
func waitForSuccess(ctx context.Context, job *engine.Job, args waitArgs) (result *value.Dict, err error) {
	args.retry(ctx, args.WaitFor, func(ctx context.Context) bool {
		result, err = query(ctx, job, args.queryArgs)
		return err != nil || !result.Has("error")
	})
	return result, err
}
