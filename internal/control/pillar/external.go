package pillar

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/pinch/pinch/internal/host"
	"github.com/pinch/pinch/internal/lang/bind"
	"github.com/pinch/pinch/internal/lang/shell"
	"github.com/pinch/pinch/internal/lang/source"
	"github.com/pinch/pinch/internal/lang/value"
	"github.com/pinch/pinch/internal/lang/yaml"
)

const (
	commandTimeout = 2 * time.Minute
	idVariable     = "PINCH_ID"
)

// external merges each ext_pillar over pillar. Unlike Salt, it counts one that fails
// as a fault: states that run without their pillar can do harm.
func (c *compiler) external(ctx context.Context, pillar *value.Dict) *value.Dict {
	if len(c.External) > 0 {
		pillar = c.merge(pillar, c.override)
	}
	for _, entry := range c.External {
		for _, name := range entry.Names() {
			if slices.Contains(c.Excluded, name) {
				continue
			}
			more, err := c.runExternal(ctx, name, arguments(entry.Get(name)))
			if err != nil {
				c.fail(err, "The ext_pillar '%s' failed", name)
			}
			pillar = c.merge(pillar, more)
		}
	}
	return pillar
}

// arguments reads an ext_pillar's settings, which are named, listed or a single value.
func arguments(settings any) value.Args {
	if named, ok := settings.(*value.Dict); ok {
		return value.Args{Named: named}
	} else if items, ok := value.Items(settings); ok {
		return value.Args{Positional: items}
	}
	return value.NewArgs(settings)
}

func (c *compiler) runExternal(ctx context.Context, name string, args value.Args) (*value.Dict, error) {
	switch name {
	case "cmd_json":
		return c.command(ctx, args, plainCommand, func(text string) (any, error) { return value.ParseJSON([]byte(text)) })
	case "cmd_yaml":
		return c.command(ctx, args, shellCommand, yaml.Load)
	case "file_tree":
		return c.fileTree(ctx, args)
	case "git":
		return c.git(ctx, args)
	}
	return nil, errors.New("it is not one that Pinch has (cmd_json, cmd_yaml, file_tree and git); list it in exclude_ext_pillar to go without")
}

type commandArgs struct {
	Command string `arg:"command,required"`
}

// command runs a command in which %s stands for the host's ID, and parses what it prints.
func (c *compiler) command(
	ctx context.Context, args value.Args, argvOf func(line, id string) ([]string, error), parse func(string) (any, error),
) (*value.Dict, error) {
	config, err := bind.Call[commandArgs](args)
	if err != nil {
		return nil, err
	}
	argv, err := argvOf(config.Command, c.job.ID())
	if err != nil {
		return nil, err
	}
	result, err := c.job.Host.Run(ctx, host.Command{
		Argv: argv, Dir: c.BaseDir, Env: map[string]string{idVariable: c.job.ID()}, Timeout: commandTimeout,
	})
	switch {
	case err != nil:
		return nil, err
	case result.TimedOut:
		return nil, fmt.Errorf("the command took more than %s", commandTimeout)
	case result.Code != 0:
		result.Stdout = "" // it may be pillar
		return nil, &host.ExitError{Program: "the command", Result: result}
	case strings.TrimSpace(result.Stdout) == "":
		return nil, nil
	}
	parsed, err := parse(source.Text([]byte(result.Stdout)))
	if err != nil {
		return nil, fmt.Errorf("in the command's output: %w", err)
	}
	mapping, err := bind.As[*value.Dict](parsed)
	if err != nil {
		return nil, fmt.Errorf("the command's output %w", err)
	}
	return mapping, nil
}

// plainCommand splits a line into words, and only then puts the ID in.
func plainCommand(line, id string) ([]string, error) {
	argv, err := shell.Split(line)
	for i, word := range argv {
		argv[i] = strings.ReplaceAll(word, "%s", id)
	}
	return argv, err
}

// shellCommand turns each %s into a variable that holds the ID, so that the shell never parses the ID itself.
func shellCommand(line, _ string) ([]string, error) {
	const variable = "${" + idVariable + "}"
	references := map[byte]string{0: `"` + variable + `"`, '"': variable, '\'': `'"` + variable + `"'`}
	var script strings.Builder
	var quote byte
	for i := 0; i < len(line); i++ {
		switch char := line[i]; {
		case strings.HasPrefix(line[i:], "%s"):
			script.WriteString(references[quote])
			i++
			continue
		case char == '\\' && quote != '\'' && i+1 < len(line):
			script.WriteByte(char)
			i++
		case char == quote:
			quote = 0
		case quote == 0 && (char == '"' || char == '\''):
			quote = char
		}
		script.WriteByte(line[i])
	}
	return []string{"sh", "-c", script.String()}, nil
}
