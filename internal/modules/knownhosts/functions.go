package knownhosts

import (
	"context"
	"slices"
	"strconv"
	"strings"

	"github.com/pinch/pinch/internal/engine"
	"github.com/pinch/pinch/internal/host"
	"github.com/pinch/pinch/internal/lang/value"
	"github.com/pinch/pinch/internal/modules/internal/authkeys"
)

// Functions returns the functions of the ssh module that deal with known hosts.
func Functions() []engine.Function {
	return []engine.Function{
		engine.Func("get_known_host_entries", getEntries),
		engine.Func("recv_known_host_entries", receiveEntries),
		engine.Func("check_known_host", checkHost),
		engine.Func("set_known_host", setHost),
		engine.Func("rm_known_host", removeHost),
		engine.Func("hash_known_hosts", hashHosts),
	}
}

type getArgs struct {
	Subject
	Place
	authkeys.Hashing
}

// getEntries returns the saved keys of a host, or None.
func getEntries(ctx context.Context, job *engine.Job, args getArgs) (any, error) {
	_, stored, err := lookUp(ctx, job, args.User, args.Config, address(args.Name, args.Port))
	if err != nil {
		return nil, err
	}
	return describe(stored, args.Hashing)
}

type scanArgs struct {
	// Name is the host's name or address.
	Name string `arg:"hostname,required"`
	// Enc is the type of key to ask for, by default all.
	Enc string `arg:"enc"`
	// Port is the host's SSH port.
	Port int `arg:"port"`
	// Hashed hides the host's name in the result.
	Hashed bool `arg:"hash_known_hosts" default:"true"`
	// Timeout is the number of seconds to wait for the host.
	Timeout int `arg:"timeout" default:"5"`
	authkeys.Hashing
}

// receiveEntries asks a host for its keys with ssh-keyscan, and returns them, or None.
func receiveEntries(ctx context.Context, job *engine.Job, args scanArgs) (any, error) {
	entries, err := args.scan(ctx, job)
	if err != nil {
		return nil, err
	}
	return describe(entries, args.Hashing)
}

func (a scanArgs) scan(ctx context.Context, job *engine.Job) ([]entry, error) {
	argv := []string{"ssh-keyscan", "-T", strconv.Itoa(a.Timeout)}
	if a.Port != 0 {
		argv = append(argv, "-p", strconv.Itoa(a.Port))
	}
	if a.Enc != "" {
		argv = append(argv, "-t", a.Enc)
	}
	result, err := job.Host.Run(ctx, host.Command{Argv: append(argv, "--", a.Name)})
	var entries []entry
	for line := range strings.Lines(result.Stdout) {
		if e, ok := parse(line); ok {
			if a.Hashed {
				e.hosts = hashName(address(a.Name, a.Port))
			}
			entries = append(entries, e)
		}
	}
	return entries, err
}

type checkArgs struct {
	Subject
	// Key is the key to look for, in base64.
	Key string `arg:"key"`
	// Expected is the fingerprint to look for.
	Expected string `arg:"fingerprint"`
	Place
	authkeys.Hashing
}

// checkHost returns add for an unknown host, update for one that is known by another key, or exists.
func checkHost(ctx context.Context, job *engine.Job, args checkArgs) (string, error) {
	_, stored, err := lookUp(ctx, job, args.User, args.Config, address(args.Name, args.Port))
	sought := Present{Expected: args.Expected, Hashing: args.Hashing}.expects
	if args.Key != "" {
		sought = func(e entry) bool { return e.Text == args.Key }
	}
	if len(stored) == 0 {
		return "add", err
	} else if slices.ContainsFunc(stored, sought) {
		return "exists", nil
	}
	return "update", nil
}

// setHost does what ssh_known_hosts.present does. Its result's status is exists or updated.
func setHost(ctx context.Context, job *engine.Job, args Present) (*value.Dict, error) {
	plan, err := args.Check(ctx, job)
	if err != nil {
		return nil, err
	}
	if plan.Apply == nil {
		_, stored, err := lookUp(ctx, job, args.User, args.Config, address(args.Name, args.Port))
		keys := value.NewList()
		for _, e := range stored {
			keys.Append(e.Text)
		}
		return value.NewDict("status", "exists", "keys", keys), err
	}
	outcome, err := plan.Apply(ctx)
	result := value.NewDict("status", "updated")
	result.Update(outcome.Changes)
	return result, err
}

// removeHost removes a host's keys.
func removeHost(ctx context.Context, job *engine.Job, args Absent) (*value.Dict, error) {
	f, err := locate(ctx, job, args.User, args.Config)
	if err != nil {
		return nil, err
	}
	return value.NewDict("status", "removed", "comment", args.Name+" is not in "+f.Path()), f.forget(ctx, job, address(args.Name, args.Port))
}

type hashArgs struct {
	// User is the owner of the file. Without one, it is the system's file.
	User string `arg:"user"`
	// Config is the file, if it is not the usual one.
	Config string `arg:"config"`
}

// hashHosts hides the hosts' names in a file. Lines with wildcards stay as they are.
func hashHosts(ctx context.Context, job *engine.Job, args hashArgs) (*value.Dict, error) {
	f, err := locate(ctx, job, args.User, args.Config)
	if err != nil {
		return nil, err
	}
	return value.NewDict("status", "updated", "comment", "The names in "+f.Path()+" are hashed"), f.rewrite(ctx, job, func(e entry, line string) string {
		if strings.ContainsAny(e.hosts, "|*?!") {
			return line
		}
		var lines strings.Builder
		for name := range strings.SplitSeq(strings.ToLower(e.hosts), ",") {
			lines.WriteString(entry{hashName(name), e.Key}.line())
		}
		return lines.String()
	}, nil)
}
