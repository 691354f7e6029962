package aliases

import (
	"context"
	"errors"
	"strings"

	"github.com/pinch/pinch/internal/engine"
	"github.com/pinch/pinch/internal/lang/lazy"
	"github.com/pinch/pinch/internal/modules/internal/sysfile"
)

const file = sysfile.Option("aliases.file")

var aliasLine = lazy.Regexp(`^([^:#\s][^:#]*?)\s*:\s*(.*?)(\s+#.*)?$`)

// entry is an alias with its continuation lines or, without a name, any other line.
type entry struct{ text, name, target, comment string }

func parse(text string) []entry {
	var entries []entry
	for line := range strings.Lines(text) {
		line = strings.TrimRight(line, " \t\r\n")
		content := strings.TrimSpace(line)
		if last := len(entries) - 1; last >= 0 && entries[last].name != "" && content != line && !strings.HasPrefix(content, "#") {
			entries[last].text += "\n" + line
			entries[last].target = strings.TrimSpace(entries[last].target + " " + content)
		} else if parts := aliasLine().FindStringSubmatch(line); parts != nil {
			entries = append(entries, newEntry(parts[1], parts[2], parts[3]))
		} else {
			entries = append(entries, entry{text: line})
		}
	}
	return entries
}

func newEntry(name, target, comment string) entry {
	return entry{strings.TrimSpace(name + ": " + target + comment), name, target, comment}
}

func load(ctx context.Context, job *engine.Job) ([]entry, error) {
	_, text, err := file.Read(ctx, job)
	return parse(text), err
}

func targetOf(ctx context.Context, job *engine.Job, name string) (target string, err error) {
	entries, err := load(ctx, job)
	for _, e := range entries {
		if e.name == name {
			target = e.target
		}
	}
	return target, err
}

func check(name, target string) error {
	if read := parse(newEntry(name, target, "").text); target == "" || len(read) != 1 || read[0].name != name || read[0].target != target {
		return errors.New("an alias needs a name without a colon, and a target; each on one line and without a comment")
	}
	return nil
}

// store sets an alias or, without a target, removes it. Then it has the mail server read the file.
func store(ctx context.Context, job *engine.Job, name, target string) error {
	changed, err := file.Edit(ctx, job, func(text string) string {
		var edited strings.Builder
		pending := target != ""
		for _, e := range parse(text) {
			if e.name != name {
				edited.WriteString(e.text + "\n")
			} else if pending {
				edited.WriteString(newEntry(name, target, e.comment).text + "\n")
				pending = false
			}
		}
		if pending {
			edited.WriteString(newEntry(name, target, "").text + "\n")
		}
		return edited.String()
	})
	if changed && err == nil && job.Host.Which("newaliases") != "" {
		if _, err := job.Host.Output(ctx, "newaliases"); err != nil {
			return staleError{err}
		}
	}
	return err
}

// staleError says that the file has changed, and the mail server does not know it.
type staleError struct{ error }
