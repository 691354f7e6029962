package ssh

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/pinch/pinch/internal/engine"
	"github.com/pinch/pinch/internal/host"
	"github.com/pinch/pinch/internal/lang/value"
	"github.com/pinch/pinch/internal/modules/internal/authkeys"
	"github.com/pinch/pinch/internal/modules/internal/userfile"
)

type configArgs struct {
	// Config is the file, as an absolute path or one within the home. In it, %u is the user and %h the home.
	Config string `arg:"config" default:".ssh/authorized_keys"`
}

type listArgs struct {
	// User is a user, or a list of them; by default all. Unless it is one user, the result is by user.
	User any `arg:"user"`
	configArgs
	authkeys.Hashing
}

// authKeys returns authorized keys, each with its enc, comment, options and fingerprint.
func authKeys(ctx context.Context, job *engine.Job, args listArgs) (*value.Dict, error) {
	users, err := selectUsers(ctx, job, args.User)
	_, listed := value.Items(args.User)
	single := !listed && value.Truth(args.User)
	all := value.NewDict()
	for _, user := range users {
		keys, err := args.list(ctx, job, user.Name)
		switch {
		case single:
			return keys, err
		case err != nil:
			job.Log.WarnContext(ctx, "a user's keys were left out", "user", user.Name, "error", err)
		case keys.Len() > 0:
			all.Set(user.Name, keys)
		}
	}
	return all, err
}

func (a listArgs) list(ctx context.Context, job *engine.Job, user string) (*value.Dict, error) {
	store, err := authkeys.Locate(ctx, job.Host, user, a.Config)
	if err != nil {
		return nil, err
	}
	keys, err := store.Keys()
	listed := value.NewDict()
	for _, key := range keys {
		fingerprint, err := a.Fingerprint(key)
		if err != nil {
			return nil, err
		}
		listed.Set(key.Text, value.NewDict(
			"enc", key.Type, "comment", strings.Join(strings.Fields(key.Comment), " "),
			"options", value.ListOf(key.OptionList()), "fingerprint", fingerprint,
		))
	}
	return listed, err
}

type userArgs struct {
	// User is the account that the keys log in to.
	User string `arg:"user,required"`
}

type guardArgs struct {
	// AllowLockout permits a change that leaves the controller without a key to log in with.
	AllowLockout bool `arg:"allow_lockout"`
}

type keyArgs struct {
	userArgs
	// Text is the key, in base64.
	Text string `arg:"key,required"`
}

type setArgs struct {
	keyArgs
	authkeys.Defaults
	configArgs
	guardArgs
}

type removeArgs struct {
	keyArgs
	configArgs
	guardArgs
}

type sourceArgs struct {
	userArgs
	// Source is a file of keys, one a line.
	Source string `arg:"source,required"`
	configArgs
	// SaltEnv is the environment of a salt:// source.
	SaltEnv string `arg:"saltenv"`
	guardArgs
}

func (a sourceArgs) keys(ctx context.Context, job *engine.Job) ([]authkeys.Key, error) {
	if a.SaltEnv != "" && strings.HasPrefix(a.Source, "salt://") && !strings.Contains(a.Source, "?") {
		a.Source += "?saltenv=" + a.SaltEnv
	}
	return authkeys.Defaults{}.Fetch(ctx, job, a.Source)
}

// checkKey returns what set_auth_key would do: add, update or, if the key is right already, exists.
func checkKey(ctx context.Context, job *engine.Job, args setArgs) (string, error) {
	key, err := args.Key(args.Text)
	if err != nil {
		return "", err
	}
	return status(ctx, job, args.User, args.Config, key)
}

// checkKeyFile is check_key for each key in a file.
func checkKeyFile(ctx context.Context, job *engine.Job, args sourceArgs) (*value.Dict, error) {
	keys, err := args.keys(ctx, job)
	statuses := value.NewDict()
	for _, key := range keys {
		word, err := status(ctx, job, args.User, args.Config, key)
		if err != nil {
			return nil, err
		}
		statuses.Set(key.Text, word)
	}
	return statuses, err
}

func status(ctx context.Context, job *engine.Job, user, config string, key authkeys.Key) (string, error) {
	store, err := authkeys.Locate(ctx, job.Host, user, config)
	if errors.Is(err, host.ErrNoAccount) {
		return "add", nil
	} else if err != nil {
		return "", err
	}
	content, err := store.Read()
	_, changes := authkeys.Edit{Want: []authkeys.Key{key}}.Apply(string(content))
	return verdict(changes, "exists", "add", "update"), err
}

func verdict(changes []authkeys.Change, none, added, updated string) string {
	if len(changes) == 0 {
		return none
	} else if slices.ContainsFunc(changes, func(c authkeys.Change) bool { return c.Action == authkeys.Updated }) {
		return updated
	}
	return added
}

// setAuthKey adds or updates a key, and returns new, replace or no change.
func setAuthKey(ctx context.Context, job *engine.Job, args setArgs) (engine.Return, error) {
	key, err := args.Key(args.Text)
	if err != nil {
		return failure(ctx, job, "Invalid public key", err)
	}
	return args.set(ctx, job, args.User, args.Config, []authkeys.Key{key})
}

// setAuthKeyFromFile is set_auth_key for all of the keys in a file.
func setAuthKeyFromFile(ctx context.Context, job *engine.Job, args sourceArgs) (engine.Return, error) {
	keys, err := args.keys(ctx, job)
	if err != nil {
		return engine.Return{}, err
	}
	return args.set(ctx, job, args.User, args.Config, keys)
}

func (g guardArgs) set(ctx context.Context, job *engine.Job, user, config string, keys []authkeys.Key) (engine.Return, error) {
	changes, err := g.commit(ctx, job, user, config, authkeys.Edit{Want: keys})
	if errors.Is(err, host.ErrNoAccount) || errors.Is(err, userfile.ErrNoHome) {
		return failure(ctx, job, "fail", err)
	}
	return engine.Return{Value: verdict(changes, "no change", "new", "replace")}, err
}

// failure returns the word that Salt's callers look for, and logs the cause.
func failure(ctx context.Context, job *engine.Job, word string, cause error) (engine.Return, error) {
	job.Log.ErrorContext(ctx, cause.Error())
	return engine.Return{Value: word, Code: 1}, nil
}

// rmAuthKey removes a key, and returns "Key removed" or "Key not present".
func rmAuthKey(ctx context.Context, job *engine.Job, args removeArgs) (string, error) {
	key, err := authkeys.Defaults{}.Key(args.Text)
	if err != nil {
		return "", err
	}
	return args.remove(ctx, job, args.User, args.Config, []authkeys.Key{key})
}

// rmAuthKeyFromFile is rm_auth_key for all of the keys in a file.
func rmAuthKeyFromFile(ctx context.Context, job *engine.Job, args sourceArgs) (string, error) {
	keys, err := args.keys(ctx, job)
	if err != nil {
		return "", err
	}
	return args.remove(ctx, job, args.User, args.Config, keys)
}

func (g guardArgs) remove(ctx context.Context, job *engine.Job, user, config string, keys []authkeys.Key) (string, error) {
	changes, err := g.commit(ctx, job, user, config, authkeys.Edit{Drop: authkeys.Among(keys)})
	if len(changes) > 0 {
		return "Key removed", nil
	} else if err != nil && !errors.Is(err, host.ErrNoAccount) {
		return "", err
	}
	return "Key not present", nil
}

func (g guardArgs) commit(ctx context.Context, job *engine.Job, user, config string, edit authkeys.Edit) ([]authkeys.Change, error) {
	store, err := authkeys.Locate(ctx, job.Host, user, config)
	if err != nil {
		return nil, err
	}
	store.AllowLockout = g.AllowLockout
	return store.Commit(ctx, job, edit)
}
