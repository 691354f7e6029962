package cli

import (
	"context"
	"fmt"
	"runtime"
	"strings"

	"github.com/spf13/cobra"

	"github.com/pinch/pinch/internal/control/agents"
	"github.com/pinch/pinch/internal/control/release"
	"github.com/pinch/pinch/internal/wire"
)

func version() string { return release.Version() }

func (a *app) versionCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "version",
		Short: "Show this program's version, and the agents that it carries",
		Args:  cobra.NoArgs,
		RunE:  func(cmd *cobra.Command, _ []string) error { return a.printVersions(cmd.Context()) },
	}
}

func (a *app) printVersions(ctx context.Context) error {
	carried, err := agents.Builtin()(ctx)
	if err != nil {
		return err
	}
	_, err = fmt.Fprintf(a.console.stdout, "pinch %s\nbehaves as: Salt 3007.1\nprotocol: %d\nagents: %s\nbuilt with: %s for %s/%s\n",
		version(), wire.Protocol, strings.Join(agents.Platforms(carried), ", "), runtime.Version(), runtime.GOOS, runtime.GOARCH)
	return err
}
