// Command pack compresses an agent for `make build` to embed, and indexes its folder as an agent repository.
// Given only a folder, it indexes that.
package main

import (
	"log"
	"os"
	"path/filepath"

	"github.com/pinch/pinch/internal/control/agents"
)

func main() {
	log.SetFlags(0)
	var dir string
	switch args := os.Args[1:]; len(args) {
	case 1:
		dir = args[0]
	case 2:
		dir = filepath.Dir(args[1])
		if err := agents.Pack(args[0], args[1]); err != nil {
			log.Fatal(err)
		}
	default:
		log.Fatal("usage: pack PROGRAM FOLDER/OS-ARCH.gz, or pack FOLDER")
	}
	if err := agents.WriteIndex(dir); err != nil {
		log.Fatal(err)
	}
}
