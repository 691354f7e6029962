// Package ssh reads and edits OpenSSH's files: authorized keys, known hosts and key pairs.
package ssh

import (
	"context"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/pinch/pinch/internal/engine"
	"github.com/pinch/pinch/internal/host"
	"github.com/pinch/pinch/internal/lang/bind"
	"github.com/pinch/pinch/internal/lang/value"
	"github.com/pinch/pinch/internal/modules/internal/userfile"
	"github.com/pinch/pinch/internal/modules/knownhosts"
)

// Module returns the ssh module.
func Module() engine.Module {
	return engine.Module{Name: "ssh", Functions: append(knownhosts.Functions(),
		engine.Func("auth_keys", authKeys),
		engine.Func("check_key", checkKey).Ignores("cache_keys", "fingerprint_hash_type"),
		engine.Func("check_key_file", checkKeyFile).Ignores("fingerprint_hash_type"),
		engine.Func("set_auth_key", setAuthKey).Ignores("cache_keys", "fingerprint_hash_type"),
		engine.Func("set_auth_key_from_file", setAuthKeyFromFile).Ignores("fingerprint_hash_type"),
		engine.Func("rm_auth_key", rmAuthKey).Ignores("fingerprint_hash_type"),
		engine.Func("rm_auth_key_from_file", rmAuthKeyFromFile).Ignores("fingerprint_hash_type"),
		engine.Func("host_keys", hostKeys),
		engine.Func("user_keys", userKeys),
	)}
}

type hostKeysArgs struct {
	// KeyDir is the folder that holds the keys.
	KeyDir string `arg:"keydir" default:"/etc/ssh"`
	// Private includes the private keys.
	Private bool `arg:"private" default:"true"`
	// Certs includes the certificates.
	Certs bool `arg:"certs" default:"true"`
}

// hostKeys returns the host's keys, under names such as ed25519.pub. A key that cannot be read is empty.
func hostKeys(_ context.Context, _ *engine.Job, args hostKeysArgs) (*value.Dict, error) {
	entries, err := os.ReadDir(args.KeyDir)
	pattern := regexp.MustCompile(`^ssh_host_(.+)_key((-cert)?\.pub)?$`)
	keys := value.NewDict()
	for _, entry := range entries {
		if parts := pattern.FindStringSubmatch(entry.Name()); parts != nil && (args.Private || parts[2] != "") && (args.Certs || parts[3] == "") {
			content, _ := os.ReadFile(filepath.Join(args.KeyDir, entry.Name()))
			keys.Set(parts[1]+parts[2], strings.TrimSpace(string(content)))
		}
	}
	return keys, err
}

type userKeysArgs struct {
	// User is a user or a list of them, by default all.
	User any `arg:"user"`
	// PubFile names the public key in place of the usual ones. False leaves them out.
	PubFile any `arg:"pubfile"`
	// PrvFile names the private key in place of the usual ones. False leaves them out.
	PrvFile any `arg:"prvfile"`
}

// userKeys returns the key pairs in users' .ssh folders.
func userKeys(ctx context.Context, job *engine.Job, args userKeysArgs) (*value.Dict, error) {
	users, err := selectUsers(ctx, job, args.User)
	all := value.NewDict()
	for _, user := range users {
		keys := value.NewDict()
		for _, name := range slices.Concat(keyFiles(args.PubFile, ".pub"), keyFiles(args.PrvFile, "")) {
			path := name
			if filepath.IsAbs(name) {
				name = filepath.Base(name)
			} else {
				path = filepath.Join(".ssh", name)
			}
			if file, err := userfile.At(&user, path); err == nil {
				if content, _ := file.Read(); content != nil {
					keys.Set(name, strings.TrimSpace(string(content)))
				}
			}
		}
		if keys.Len() > 0 {
			all.Set(user.Name, keys)
		}
	}
	return all, err
}

func keyFiles(given any, suffix string) []string {
	if given == false {
		return nil
	} else if name, ok := given.(string); ok && name != "" {
		return []string{name}
	}
	return []string{"id_rsa" + suffix, "id_dsa" + suffix, "id_ecdsa" + suffix, "id_ed25519" + suffix}
}

// selectUsers returns those of the named users who exist, or else all.
func selectUsers(ctx context.Context, job *engine.Job, named any) ([]host.User, error) {
	if !value.Truth(named) {
		return job.Host.Users(ctx)
	}
	names, err := bind.As[[]string](named)
	var users []host.User
	for _, name := range names {
		if user, err := job.Host.User(ctx, name); err == nil {
			users = append(users, user)
		}
	}
	return users, err
}
