package pinch_test

import (
	"context"
	"fmt"
	"log"

	"github.com/pinch/pinch"
)

// Ask some of a folder's hosts for a grain.
func Example() {
	ctx := context.Background()
	client, err := pinch.Open(ctx, pinch.Options{Dir: "testdata/folder"})
	if err != nil {
		log.Fatal(err)
	}
	defer client.Close()

	hosts, err := client.Select(ctx, pinch.Target{Expr: "web*"})
	if err != nil {
		log.Fatal(err)
	}
	results, err := hosts.Run(ctx, pinch.Call{Function: "grains.get", Args: []any{"role"}})
	if err != nil {
		log.Fatal(err)
	}
	for result := range results {
		var role string
		if err := result.Err(); err != nil {
			fmt.Println(result.Host(), "failed:", err)
		} else if result.Decode(&role) == nil {
			fmt.Println(result.Host(), role)
		}
	}
	// Unordered output:
	// web1 web
	// web2 web
}

// Preview an SLS file, with inline pillar, on a host that is in no roster file.
func ExampleSelection_Run() {
	ctx := context.Background()
	client, err := pinch.Open(ctx, pinch.Options{
		Dir:    "testdata/folder",
		Roster: map[string]map[string]any{"here": {"type": "local"}},
	})
	if err != nil {
		log.Fatal(err)
	}
	defer client.Close()

	hosts, err := client.Select(ctx, pinch.Target{Expr: "*"})
	if err != nil {
		log.Fatal(err)
	}
	results, err := hosts.Run(ctx, pinch.Call{Function: "state.apply", Args: []any{
		"site",
		pinch.Named{Name: "test", Value: true},
		pinch.Named{Name: "pillar", Value: map[string]int{"release": 7}},
	}})
	if err != nil {
		log.Fatal(err)
	}
	for result := range results {
		var states map[string]struct {
			Name   string
			Result *bool // nil for a change that is pending
		}
		if err := result.Decode(&states); err != nil {
			log.Fatal(result.Err(), err)
		}
		for _, state := range states {
			fmt.Printf("%s: %s is pending: %v\n", result.Host(), state.Name, state.Result == nil)
		}
	}
	// Output: here: release 7 is pending: true
}
