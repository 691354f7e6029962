package cmd

import (
	"cmp"
	"context"
	"crypto/rand"
	"maps"
	"os"
	"path/filepath"
	"strings"

	"github.com/pinch/pinch/internal/engine"
	"github.com/pinch/pinch/internal/host"
)

const localeVariables = `LC_CTYPE LC_NUMERIC LC_TIME LC_COLLATE LC_MONETARY LC_MESSAGES LC_PAPER LC_NAME
	LC_ADDRESS LC_TELEPHONE LC_MEASUREMENT LC_IDENTIFICATION LANGUAGE`

// environment returns all of a command's variables.
func (o Options) environment(ctx context.Context, job *engine.Job, user string) (map[string]string, error) {
	env := map[string]string{}
	if !o.CleanEnv {
		env = job.Host.Env.All()
		delete(env, "NOTIFY_SOCKET")
	}
	if o.ResetSystemLocale {
		for name := range strings.FieldsSeq(localeVariables) {
			env[name] = "C"
		}
	}
	if user == "" {
		maps.Copy(env, o.Env)
	} else {
		account, err := job.Host.User(ctx, user)
		if err != nil {
			return nil, err
		}
		maps.Copy(env, o.loginVariables(ctx, job, account))
		maps.Copy(env, o.Env)
		env["USER"], env["HOME"] = account.Name, account.Home
	}
	if o.PrependPath != "" {
		// An empty entry would put the working folder on the path.
		separator := string(os.PathListSeparator)
		env["PATH"] = strings.TrimSuffix(o.PrependPath+separator+env["PATH"], separator)
	}
	return env, nil
}

// loginVariables returns what a user's login sets. It is asked anew each time, since any state may edit a profile.
// A user who cannot log in still runs commands, with the variables that name the account.
func (o Options) loginVariables(ctx context.Context, job *engine.Job, user host.User) map[string]string {
	// The marker sets the variables apart from whatever a profile prints.
	marker := rand.Text()
	report := "printf " + marker + "; env -0 || cat /proc/self/environ; printf " + marker
	login := host.Command{Argv: []string{o.shell(job), "-l", "-c", report}, User: user.Name, Dir: "/"}
	switch canLogIn := !strings.HasSuffix(user.Shell, "/nologin") && !strings.HasSuffix(user.Shell, "/false"); {
	case os.Geteuid() != 0:
	case (host.FreeBSD || host.MacOS) && canLogIn:
		// This su cannot be told which shell to use. The report means the same in csh.
		login = host.Command{Argv: []string{"su", "-l", user.Name, "-c", report}}
	case host.FreeBSD || host.MacOS:
		login.Argv = []string{"/bin/sh", "-c", "[ ! -r /etc/profile ] || . /etc/profile; " + report}
	case job.Host.Which("su") != "":
		// Only su applies PAM's and login.defs's variables.
		login = host.Command{Argv: []string{"su", "-s", o.shell(job), "-", user.Name, "-c", report}}
	}
	login.Timeout = o.timeLimit()
	variables := map[string]string{"LOGNAME": user.Name}
	result, err := host.Runner{Env: job.Host.Env}.Run(ctx, login)
	parts := strings.Split(result.Stdout, marker)
	if err != nil || len(parts) < 3 {
		job.Log.WarnContext(ctx, "the login environment could not be read", "user", user.Name, "error", err, "stderr", result.Stderr)
		return variables
	}
	for pair := range strings.SplitSeq(parts[1], "\x00") {
		if name, text, ok := strings.Cut(pair, "="); ok && name != "" {
			variables[name] = text
		}
	}
	preferUTF8(variables)
	return variables
}

// preferUTF8 gives a login without a locale the character type C.UTF-8, if the host has it.
// Salt's commands get the same from the Python that reads their login's variables (PEP 538).
func preferUTF8(variables map[string]string) {
	locale := cmp.Or(variables["LC_CTYPE"], variables["LANG"], "C")
	if variables["LC_ALL"] != "" || locale != "C" && locale != "POSIX" {
		return
	}
	if found, _ := filepath.Glob("/usr/lib/locale/C.[Uu][Tt][Ff]*8"); len(found) > 0 {
		variables["LC_CTYPE"] = "C.UTF-8"
	}
}
