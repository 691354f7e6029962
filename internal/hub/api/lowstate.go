package api

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/pinch/pinch/internal/control/fleet"
	"github.com/pinch/pinch/internal/control/hubclient"
	"github.com/pinch/pinch/internal/control/roster"
	"github.com/pinch/pinch/internal/lang/bind"
	"github.com/pinch/pinch/internal/lang/value"
	"github.com/pinch/pinch/internal/lang/yaml"
	"github.com/pinch/pinch/internal/wire"
)

// command is one mapping of a request.
type command struct {
	Client     string      `arg:"client,required"`
	Function   string      `arg:"fun,required"`
	Target     []string    `arg:"tgt"`
	Kind       string      `arg:"tgt_type|expr_form"`
	Arg        []any       `arg:"arg"`
	Kwarg      *value.Dict `arg:"kwarg"`
	FullReturn bool        `arg:"full_return"`
	// Timeout has no effect: a host answers, or is known to be gone.
	Timeout any `arg:"timeout"`
	// Rest are a runner's named arguments. No other client takes any, since Salt would read them as options.
	Rest *value.Dict `arg:"**"`
}

func commandOf(chunk *value.Dict) (command, error) {
	for _, credential := range []string{"username", "password", "eauth", "token"} {
		chunk.Delete(credential)
	}
	c, err := bind.Call[command](value.Args{Named: chunk})
	switch {
	case err != nil || c.Client == "runner":
		return c, err
	case c.Client != "local" && c.Client != "local_async" && c.Client != "ssh":
		return c, fmt.Errorf("the client '%s' is not local, local_async, ssh or runner", c.Client)
	case c.Rest.Len() > 0:
		return c, fmt.Errorf("the API does not take '%s'; a function's arguments go in arg and kwarg", strings.Join(c.Rest.Names(), "', '"))
	case len(c.Target) == 0 || len(c.Target) > 1 && c.Kind != "list":
		return c, errors.New("tgt must be one target, or a list if tgt_type is list")
	}
	return c, nil
}

// args reads arg as a minion does: key=value is a named argument, and other text stays text.
func (c command) args() value.Args {
	args := value.Args{Named: c.Rest.Clone()}
	for _, item := range c.Arg {
		named, _ := item.(*value.Dict)
		if word, ok := item.(string); ok {
			named = yaml.ParseArgs([]string{word}, nil).Named
		} else if !named.Delete("__kwarg__") {
			named = nil
		}
		if args.Named.Update(named); named.Len() == 0 {
			args.Positional = append(args.Positional, item)
		}
	}
	args.Named.Update(c.Kwarg)
	return args
}

// run returns what Salt's client of that name would.
func (c command) run(ctx context.Context, hub hubclient.Hub) (any, error) {
	ctx, unfollow := context.WithCancel(ctx)
	defer unfollow()
	run, updates, err := hub.Submit(ctx, hubclient.Request{
		Target: roster.Target{Expr: strings.Join(c.Target, ","), Kind: c.Kind}, Function: c.Function, Args: wire.PackArgs(c.args()), Runner: c.Client == "runner",
	})
	returns := value.NewDict()
	switch {
	case errors.Is(err, roster.ErrNoMatch):
		return returns, nil
	case err != nil:
		return nil, err
	case c.Client == "local_async":
		return value.NewDict("jid", run.ID, "minions", run.Hosts), nil
	}
	for update, err := range updates {
		if err != nil {
			return nil, fmt.Errorf("following the job %s: %w", run.ID, err)
		} else if update.Result != nil && c.Client == "runner" {
			return c.shape(run.ID, update.Result.Result()), nil
		} else if update.Result != nil {
			returns.Set(update.Result.Host, c.shape(run.ID, update.Result.Result()))
		}
	}
	return returns, nil
}

func (c command) shape(job string, result fleet.Result) any {
	const unreachable = 255
	returned := result.Value
	if failure, _ := returned.(*value.Dict); result.Err != nil && failure.Has("_error") && c.Client != "ssh" {
		if returned = result.Err.Error(); result.Code == unreachable {
			returned = false
		}
	}
	switch {
	case c.Client == "ssh":
		return value.NewDict("return", returned, "retcode", result.Code, "id", result.Host, "jid", job, "fun", c.Function, "fun_args", c.Arg)
	case c.FullReturn && c.Client == "runner":
		return value.NewDict("return", returned, "jid", job, "fun", "runner."+c.Function, "success", !result.Failed())
	case c.FullReturn:
		return value.NewDict("ret", returned, "retcode", result.Code, "jid", job)
	}
	return returned
}

// runCommands runs the body's commands in order, once all are well formed. A client, if given, replaces theirs.
func runCommands(c *call, hub scoped, client string) (returns []any, _ error) {
	chunks, err := c.chunks()
	if err != nil {
		return nil, err
	}
	commands := make([]command, len(chunks))
	for i, chunk := range chunks {
		if client != "" {
			chunk.Set("client", client)
		}
		if commands[i], err = commandOf(chunk); err != nil {
			return nil, err
		}
	}
	for i, command := range commands {
		returned, err := command.run(c.request.Context(), hub)
		if err != nil && i > 0 {
			return nil, fmt.Errorf("command %d, after those before it had run: %w", i+1, err)
		} else if err != nil {
			return nil, err
		}
		returns = append(returns, returned)
	}
	return returns, nil
}

func welcome(c *call) error {
	if strings.Contains(c.request.Header.Get("Accept"), "text/html") {
		http.Redirect(c, c.request, "/app/", http.StatusFound)
		return nil
	}
	return c.reply(http.StatusOK, "return", "Welcome", "clients", []string{"local", "local_async", "runner", "ssh"})
}

func runAll(c *call, hub scoped) error {
	returns, err := runCommands(c, hub, "")
	if err != nil {
		return err
	}
	return c.reply(http.StatusOK, "return", returns)
}

func getMinions(c *call, hub scoped) error {
	grains := command{Client: "local", Function: "grains.items", Target: []string{cmp.Or(c.request.PathValue("id"), "*")}}
	returned, err := grains.run(c.request.Context(), hub)
	if err != nil {
		return err
	}
	return c.reply(http.StatusOK, "return", value.NewList(returned))
}

func postMinions(c *call, hub scoped) error {
	returns, err := runCommands(c, hub, "local_async")
	if err != nil {
		return err
	}
	links := value.NewList()
	for _, started := range returns {
		if id := started.(*value.Dict).Text("jid"); id != "" {
			links.Append(value.NewDict("href", "/jobs/"+id))
		}
	}
	return c.reply(http.StatusAccepted, "return", returns, "_links", value.NewDict("jobs", links))
}
