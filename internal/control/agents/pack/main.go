// Command pack compresses an agent for `make build` to embed, and indexes its folder as an agent repository.
package main

import (
	"log"
	"os"
	"path/filepath"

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
	if err := agents.WriteIndex(filepath.Dir(os.Args[2])); err != nil {
		log.Fatal(err)
	}
}
