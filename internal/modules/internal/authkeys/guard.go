package authkeys

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/pinch/pinch/internal/engine"
)

// guard fails if a change to the file would shut the controller out.
func (s Store) guard(ctx context.Context, job *engine.Job, before, after string) error {
	login, ok := Parse(job.Login.Key)
	if !ok || s.AllowLockout {
		return nil
	}
	if s.user.Name != job.Login.User {
		if own, err := Locate(ctx, job.Host, job.Login.User, s.config); err != nil || own.Path() != s.Path() {
			return nil //nolint:nilerr // then this is not the login's file
		}
	}
	proven := slices.DeleteFunc(Keys(before), func(line Key) bool { return !line.names(login) })
	if len(proven) == 0 {
		return nil
	}
	held := append(Keys(strings.Join(job.Login.Held, "\n")), login)
	for _, line := range Keys(after) {
		// Options that this run came in under are known to work, whatever they look like.
		unchanged := len(proven) == 1 && line.Options == proven[0].Options && line.names(login)
		if unchanged || line.grantsShell() && slices.ContainsFunc(held, line.names) {
			return nil
		}
	}
	return fmt.Errorf("nothing was changed: this run logged in as %s with the key %s, and %s would be left with no key "+
		"that the controller can use; list one, or set allow_lockout: True", job.Login.User, proven[0], s.Path())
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
