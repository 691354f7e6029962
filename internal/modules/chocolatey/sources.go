package chocolatey

import (
	"bytes"
	"context"
	"encoding/base64"
	"encoding/xml"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pinch/pinch/internal/engine"
	"github.com/pinch/pinch/internal/host"
	"github.com/pinch/pinch/internal/lang/value"
	"github.com/pinch/pinch/internal/modules/internal/fetch"
	"github.com/pinch/pinch/internal/modules/internal/tool"
)

// sources has Salt's keys, colons and all.
func (c choco) sources(ctx context.Context) (*value.Dict, error) {
	const columns = 9
	rows, err := c.table(ctx, columns, "source", "list")
	all := value.NewDict()
	for _, row := range rows {
		all.Set(row[0], value.NewDict("URL: ", fetch.Redact(row[1]), "Disabled", row[2], "User: ", row[3]))
	}
	return all, err
}

// listSources returns each source's URL and user, and whether it is disabled.
func listSources(ctx context.Context, job *engine.Job, _ struct{}) (*value.Dict, error) {
	c, err := find(job)
	if err != nil {
		return nil, err
	}
	return c.sources(ctx)
}

type sourceName struct {
	// Name is the source's.
	Name string `arg:"name,required"`
}

type source struct {
	sourceName
	// Location is its URL or folder.
	Location string `arg:"source_location,required"`
	// User logs in to it.
	User string `arg:"username"`
	// Password is the user's. It is stored as Chocolatey stores it, and is in no command line.
	Password string `arg:"password"`
}

type rank struct {
	// Priority orders the sources, from 1. Those with none come last.
	Priority string `arg:"priority"`
}

// SourcePresent makes sure that Chocolatey has a source of some name.
type SourcePresent struct {
	source
	// Force sets the source anew if there is one of that name.
	Force bool `arg:"force"`
	rank
}

// Check implements engine.Checker.
func (s SourcePresent) Check(ctx context.Context, job *engine.Job) (engine.Plan, error) {
	c, err := find(job)
	if err != nil {
		return unread(err)
	}
	before, err := c.sources(ctx)
	if !s.Force && slices.ContainsFunc(before.Names(), func(name string) bool { return strings.EqualFold(name, s.Name) }) {
		return engine.Satisfied("The source %s is already present", s.Name), err
	}
	return tool.Measured("The source "+s.Name, "set", func(ctx context.Context) (*value.Dict, error) {
		_, failure := addSource(ctx, job, addSourceArgs{s.source, s.rank})
		after, err := c.sources(ctx)
		if err != nil {
			return nil, errors.Join(failure, err)
		}
		return differences(before, after), failure
	}), err
}

type addSourceArgs struct {
	source
	rank
}

// addSource adds a source, or replaces the one of that name. It returns what choco printed.
func addSource(ctx context.Context, job *engine.Job, args addSourceArgs) (string, error) {
	if (args.User == "") != (args.Password == "") {
		return "", errors.New("username and password go together")
	}
	c, err := find(job)
	if err != nil {
		return "", err
	}
	words := tool.Words{"source", "add", "--name=" + args.Name, "--source=" + args.Location}
	words.Option("--priority", args.Priority)
	result, err := c.run(ctx, words...)
	if err == nil && args.User != "" {
		err = c.storeLogin(args.source)
	}
	return result.Stdout, err
}

// storeLogin edits choco's settings, since choco takes a password only in its command line or from a keyboard.
func (c choco) storeLogin(s source) error {
	sealed, err := seal([]byte(s.Password))
	if err != nil {
		return fmt.Errorf("encrypting the password: %w", err)
	}
	path := filepath.Join(c.root(), "config", "chocolatey.config")
	settings, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	if settings, err = withLogin(settings, s.Name, s.User, base64.StdEncoding.EncodeToString(sealed)); err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return host.WriteBytes(path, settings, host.WriteOptions{})
}

// withLogin rewrites one source's tag, and keeps every other byte.
func withLogin(settings []byte, name, user, sealed string) ([]byte, error) {
	for decoder := xml.NewDecoder(bytes.NewReader(settings)); ; {
		start := decoder.InputOffset()
		token, err := decoder.RawToken()
		if err != nil {
			return nil, fmt.Errorf("looking for the source %s: %w", name, err)
		}
		tag, _ := token.(xml.StartElement)
		isIt := func(a xml.Attr) bool { return a.Name.Local == "id" && strings.EqualFold(a.Value, name) }
		if tag.Name.Local != "source" || !slices.ContainsFunc(tag.Attr, isIt) {
			continue
		}
		kept := slices.DeleteFunc(tag.Attr, func(a xml.Attr) bool { return a.Name.Local == "user" || a.Name.Local == "password" })
		edited := bytes.NewBufferString("<source")
		for _, a := range append(kept, xml.Attr{Name: xml.Name{Local: "user"}, Value: user}, xml.Attr{Name: xml.Name{Local: "password"}, Value: sealed}) {
			edited.WriteString(" " + a.Name.Local + `="`)
			_ = xml.EscapeText(edited, []byte(a.Value))
			edited.WriteString(`"`)
		}
		end := decoder.InputOffset() - int64(len(">"))
		if settings[end-1] == '/' {
			edited.WriteString(" /")
		}
		return slices.Concat(settings[:start], edited.Bytes(), settings[end:]), nil
	}
}

// enableSource has choco use a source again.
func enableSource(ctx context.Context, job *engine.Job, args sourceName) (string, error) {
	return output(ctx, job, "source", "enable", "--name="+args.Name)
}

// disableSource has choco leave a source out.
func disableSource(ctx context.Context, job *engine.Job, args sourceName) (string, error) {
	return output(ctx, job, "source", "disable", "--name="+args.Name)
}
