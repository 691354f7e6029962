// Terraform-provider-salt lets OpenTofu and Terraform list hosts for Pinch, and apply a Salt tree to them.
package main

import (
	"context"
	"log"
	"os"

	"github.com/pinch/pinch/internal/agent"
	"github.com/pinch/pinch/internal/provider"
)

func main() {
	// A build that embeds no agents uploads itself.
	if agent.Launched(os.Args[1:]) {
		os.Exit(agent.Launch(os.Args[1:]))
	}
	if err := provider.Serve(context.Background()); err != nil {
		log.Fatal(err)
	}
}
