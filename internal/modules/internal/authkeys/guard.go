package authkeys

import (
	"context"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/pinch/pinch/internal/engine"
)

// guard fails if a change to the file would shut the controller out.
func (s Store) guard(ctx context.Context, job *engine.Job, before, after string) error {
	login, ok := Parse(job.Login.Key)
	if !ok {
		return nil
	}
	if s.user.Name != job.Login.User {
		own, err := Locate(ctx, job.Host, job.Login.User, s.config)
		// Windows has many ways to write one account, and sshd may know one that the lookup does not.
		inDoubt := err != nil && runtime.GOOS == "windows"
		if !inDoubt && (err != nil || own.Path() != s.Path()) {
			return nil // then this is not the login's file
		}
	}
	// The file's first content in the run counts, since one state may remove the login's key and a later one its successor.
	proven, _ := engine.Cached(job, provenKey(s.Path()), func() ([]Key, error) {
		return slices.DeleteFunc(Keys(before), func(line Key) bool { return !line.names(login) }), nil
	})
	access := access{proven, append(Keys(strings.Join(job.Login.Held, "\n")), login)}
	if s.AllowLockout || len(proven) == 0 || access.grantedBy(Keys(after)) || !access.grantedBy(Keys(before)) {
		return nil
	}
	return fmt.Errorf("nothing was changed: this run logged in as %s with the key %s, and %s would be left with no key "+
		"that the controller can use; list one, or set allow_lockout: True", job.Login.User, proven[0], s.Path())
}

type provenKey string

// access is the controller's ways in.
type access struct {
	proven []Key // the lines that this run may have logged in by
	held   []Key
}

func (a access) grantedBy(lines []Key) bool {
	// Options that this run came in under are known to work, whatever they look like.
	lost := func(proven Key) bool {
		return !slices.ContainsFunc(lines, func(line Key) bool {
			return line.Options == proven.Options && line.ID() == proven.ID() && line.blob.check(line.Type) == nil
		})
	}
	return !slices.ContainsFunc(a.proven, lost) ||
		slices.ContainsFunc(lines, func(line Key) bool { return line.grantsShell() && slices.ContainsFunc(a.held, line.names) })
}

// names reports whether sshd would match this line to a client's key or certificate.
func (k Key) names(client Key) bool {
	if k.blob.check(k.Type) != nil {
		return false
	}
	_, authority := k.option("cert-authority")
	if strings.HasSuffix(client.Type, certificateSuffix) {
		return authority && strings.Contains(string(client.blob), string(k.blob))
	}
	return !authority && k.ID() == client.ID()
}

// grantsShell reports whether the line's options let a client run a command of its choice.
func (k Key) grantsShell() bool {
	_, forced := k.option("command")
	if expiry, expires := k.option("expiry-time"); expires && expiry <= time.Now().Format("20060102150405") {
		return false
	}
	return !forced && k.StrangeOption() == ""
}
