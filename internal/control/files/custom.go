package files

import (
	"context"
	"path"
	"slices"

	"github.com/pinch/pinch/internal/modules/custom"
	"github.com/pinch/pinch/internal/wire"
)

// customQueries are what every job asks about custom code. Answered unasked, they cost no round trip.
func (t *Tree) customQueries() []wire.FileQuery {
	var queries []wire.FileQuery
	envs, _ := t.Envs(context.Background()) // never fails
	if !slices.Contains(envs, "base") {
		envs = append(envs, "base")
	}
	for _, env := range envs {
		for _, folder := range custom.Folders() {
			queries = append(queries, wire.FileQuery{Env: env, Path: folder, Want: wire.WantListing})
		}
	}
	for _, folder := range custom.Folders() {
		listing, _ := t.list("base", folder, maxListing) // a fault is reported when the job asks
		for _, name := range listing.Files {
			query := wire.FileQuery{Env: "base", Path: name, Want: wire.WantInfo}
			if path.Ext(name) == ".py" {
				query.Want = wire.WantContent
			}
			queries = append(queries, query)
		}
	}
	return queries
}
