// Command pinch-agent is the program that pinch uploads to a host and runs there.
package main

import (
	"os"

	"github.com/pinch/pinch/internal/agent"
)

func main() {
	os.Exit(agent.Launch(os.Args[1:]))
}
