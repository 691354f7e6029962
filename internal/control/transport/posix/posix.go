// Package posix drives a host that has a POSIX shell: it runs commands, through sudo if asked, and starts the agent.
//
// A login shell, which may be csh or fish, only ever sees one simple command that starts /bin/sh.
package posix

import (
	"fmt"
	"log/slog"
	"strings"
	"time"

	"github.com/pinch/pinch/internal/control/transport/remote"
	"github.com/pinch/pinch/internal/lang/lazy"
)

// Host is a machine reached through a Runner.
type Host struct {
	Runner remote.Runner
	// Indirect limits the Runner to starting /bin/sh alone, for wrappers that may or may not parse their arguments again.
	Indirect bool
	// Terminal says that commands get a terminal.
	Terminal bool
	// Near says that round trips cost little, and that sending is quicker than compressing.
	Near bool
	// Sudo is nil when commands run as the login user.
	Sudo *Sudo
	// Path replaces PATH; variables in it are expanded.
	Path string
	// Umask, if set, applies to the agent and to commands.
	Umask *uint32
	// Timeout bounds the wait for a shell.
	Timeout time.Duration
	Log     *slog.Logger
}

// Quote makes text one word of a POSIX shell.
func Quote(text string) string {
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}

var variable = lazy.Regexp(`\$(\w+|\{\w+\})`)

// quotePath is Quote, except that variables and a leading ~/ are left for the host to expand.
func quotePath(text string) string {
	if rest, ok := strings.CutPrefix(text, "~/"); ok {
		text = "$HOME/" + rest
	}
	return variable().ReplaceAllString(Quote(text), `'"$0"'`)
}

// encode turns a script into one line for `printf %b`, which means the same between single quotes in every shell.
// Windows's cmd knows no single quotes, so the line also holds nothing that it would take for a second command.
func encode(script string) string {
	var line strings.Builder
	for _, b := range []byte(script) {
		if b < ' ' || b > '~' || b == '\'' || b == '\\' || strings.IndexByte(`!&|<>`, b) >= 0 {
			fmt.Fprintf(&line, `\0%03o`, b)
		} else {
			line.WriteByte(b)
		}
	}
	return line.String()
}

func (h *Host) setUmask() string {
	if h.Umask == nil {
		return ""
	}
	return fmt.Sprintf("umask %04o\n", *h.Umask)
}
