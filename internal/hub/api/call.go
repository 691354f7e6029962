package api

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"mime"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/pinch/pinch/internal/lang/value"
	"github.com/pinch/pinch/internal/lang/yaml"
)

const maxBody = 4 << 20

// call is one request and its answer, whose status it audits.
type call struct {
	http.ResponseWriter
	server  *Server
	request *http.Request
	body    []byte
	address string
	// user and session are set once the caller is known. The session is "" for one who gave the user's own secret.
	user, session string
	answered      bool
}

// statusError is an error with its HTTP status.
type statusError struct {
	status int
	text   string
}

func (e statusError) Error() string { return e.text }

func (s *Server) endpoint(serve func(*call) error) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		c := &call{ResponseWriter: w, server: s, request: r}
		c.address, _, _ = net.SplitHostPort(r.RemoteAddr)
		err := c.readBody()
		if err == nil {
			err = serve(c)
		}
		if err != nil && !c.answered {
			c.fail(err)
		}
	})
}

func (c *call) readBody() (err error) {
	control := http.NewResponseController(c)
	_ = control.SetReadDeadline(time.Now().Add(readTimeout)) // a connection that has none to set is gone
	c.body, err = io.ReadAll(http.MaxBytesReader(c.ResponseWriter, c.request.Body, maxBody))
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		return statusError{http.StatusRequestEntityTooLarge, fmt.Sprintf("a request may have at most %d MiB", maxBody>>20)}
	} else if err != nil {
		return err
	}
	c.request.Body = io.NopCloser(bytes.NewReader(c.body))
	return control.SetReadDeadline(time.Time{})
}

func (c *call) Unwrap() http.ResponseWriter { return c.ResponseWriter }

func (c *call) WriteHeader(status int) {
	c.answered = true
	c.server.answers.add(status)
	c.audit("request=%.200q status=%d", c.request.Method+" "+c.request.URL.Path, status)
	c.ResponseWriter.WriteHeader(status)
}

func (c *call) Write(data []byte) (int, error) {
	if !c.answered {
		c.WriteHeader(http.StatusOK)
	}
	return c.ResponseWriter.Write(data)
}

// audit logs what the caller did. Whatever the caller chose must be quoted and bounded.
func (c *call) audit(format string, args ...any) {
	c.server.log.Info(fmt.Sprintf("audit: user=%s from=%s ", cmp.Or(c.user, "-"), c.address) + fmt.Sprintf(format, args...))
}

func (c *call) fail(err error) {
	status := http.StatusBadRequest
	if known, ok := errors.AsType[statusError](err); ok {
		status = known.status
	} else if errors.Is(err, fs.ErrPermission) {
		status = http.StatusForbidden
	} else if errors.Is(err, fs.ErrNotExist) {
		status = http.StatusNotFound
	}
	_ = c.reply(status, "status", status, "return", err.Error()) // the caller is gone
}

// reply answers with a mapping, given as keys and values.
func (c *call) reply(status int, pairs ...any) error {
	kind := "application/json"
	text, err := value.JSON(value.NewDict(pairs...), value.JSONStyle{FiniteOnly: true})
	if strings.Contains(c.request.Header.Get("Accept"), "yaml") {
		kind = "application/x-yaml"
		text, err = yaml.Dump(value.NewDict(pairs...), yaml.Style{})
	}
	if err != nil {
		return statusError{http.StatusInternalServerError, err.Error()}
	}
	c.Header().Set("Content-Type", kind)
	c.WriteHeader(status)
	_, err = io.WriteString(c, strings.TrimSuffix(text, "\n")+"\n")
	return err
}

// chunks returns the body's mappings: Salt's "lowstate".
func (c *call) chunks() ([]*value.Dict, error) {
	body, err := c.parseBody()
	if err != nil {
		return nil, fmt.Errorf("reading the body: %w", err)
	}
	items, isList := value.Items(body)
	if _, single := body.(*value.Dict); single || !isList || len(items) == 0 {
		items = []any{body}
	}
	chunks := make([]*value.Dict, len(items))
	for i, item := range items {
		if chunks[i], _ = item.(*value.Dict); chunks[i] == nil {
			return nil, errors.New("the body must be a mapping, or a list of them")
		}
	}
	return chunks, nil
}

func (c *call) parseBody() (any, error) {
	switch kind, _, _ := mime.ParseMediaType(c.request.Header.Get("Content-Type")); kind {
	case "application/json", "text/plain":
		return value.ParseJSON(bytes.TrimPrefix(c.body, []byte("\uFEFF")))
	case "application/x-yaml", "application/yaml", "text/yaml":
		return yaml.LoadFile("the body", c.body)
	case "application/x-www-form-urlencoded":
		return parseForm(string(c.body))
	}
	return nil, statusError{http.StatusUnsupportedMediaType, "the Content-Type must be application/json, application/x-yaml or application/x-www-form-urlencoded"}
}

// parseForm reads arg and kwarg as YAML, since a form has only text.
func parseForm(text string) (*value.Dict, error) {
	fields, err := url.ParseQuery(text)
	if err != nil || strings.HasPrefix(text, "{") || strings.HasPrefix(text, "[") {
		return nil, errors.New("it is not a form; JSON needs the header Content-Type: application/json")
	}
	chunk := value.NewDict()
	for name, texts := range fields {
		items := make([]any, len(texts))
		for i, text := range texts {
			if items[i] = text; name == "kwarg" || name == "arg" {
				items[i] = typed(text)
			}
		}
		if chunk.Set(name, items[0]); name == "arg" || len(items) > 1 {
			chunk.Set(name, value.ListOf(items))
		}
	}
	return chunk, nil
}

// typed reads a word as the command line does, but leaves key=value for later.
func typed(word string) any {
	if parsed := yaml.ParseArgs([]string{word}, nil); len(parsed.Positional) == 1 {
		return parsed.Positional[0]
	}
	return word
}
