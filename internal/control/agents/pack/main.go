// Command pack compresses an agent for `make build` to embed.
package main

import (
	"log"
	"os"

	"github.com/pinch/pinch/internal/control/agents"
)

func main() {
	log.SetFlags(0)
	if len(os.Args) != 3 {
		log.Fatal("usage: pack PROGRAM OS-ARCH.gz")
	}
	if err := agents.Pack(os.Args[1], os.Args[2]); err != nil {
		log.Fatal(err)
	}
}
