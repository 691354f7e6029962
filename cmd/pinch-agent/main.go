// Command pinch-agent is the program that pinch uploads to a host and runs there.
package main

import (
	"os"

	"github.com/pinch/pinch/internal/agent"
	"github.com/pinch/pinch/internal/agent/service"
)

func main() {
	if service.Invoked(os.Args[1:]) {
		os.Exit(service.Main(os.Args[1:]))
	}
	os.Exit(agent.Launch(os.Args[1:]))
}
