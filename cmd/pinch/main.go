// Pinch applies a Salt tree to hosts over SSH, with nothing installed on them.
package main

import (
	"os"

	"github.com/pinch/pinch/internal/agent"
	"github.com/pinch/pinch/internal/agent/service"
	"github.com/pinch/pinch/internal/cli"
)

func main() {
	if service.Invoked(os.Args[1:]) {
		os.Exit(service.Main(os.Args[1:]))
	}
	// A build that embeds no agents uploads itself.
	if agent.Launched(os.Args[1:]) {
		os.Exit(agent.Launch(os.Args[1:]))
	}
	os.Exit(cli.Main(os.Args))
}
