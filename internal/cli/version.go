package cli

import (
	"fmt"
	"runtime"
	"runtime/debug"

	"github.com/spf13/cobra"

	"github.com/pinch/pinch/internal/wire"
)

// version is that of the module, which the Go toolchain takes from git.
func version() string {
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		return info.Main.Version
	}
	return "(devel)"
}

func (a *app) versionCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "version",
		Short: "Show what this program was built with",
		Args:  cobra.NoArgs,
		RunE:  func(*cobra.Command, []string) error { return a.printVersions() },
	}
}

func (a *app) printVersions() error {
	_, err := fmt.Fprintf(a.console.stdout, "pinch %s\nbehaves as: Salt 3007.1\nprotocol: %d\nbuilt with: %s for %s/%s\n",
		version(), wire.Protocol, runtime.Version(), runtime.GOOS, runtime.GOARCH)
	return err
}
