package files

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"slices"

	"github.com/pinch/pinch/internal/lang/tree"
	"github.com/pinch/pinch/internal/wire"
)

// prefetchBytes bounds what goes with a job.
const prefetchBytes = 8 << 20

// Serve adds the handlers that give one job the tree.
func (t *Tree) Serve(handlers wire.Handlers) {
	var guess guesser
	wire.FetchFiles.Handle(handlers, func(_ context.Context, query wire.FileQuery) (wire.Bundle, error) {
		b := bundler{Tree: t}
		if err := b.answer(query); err != nil {
			return wire.Bundle{}, err
		}
		guess.add(&b, query)
		return b.Bundle, nil
	})
	wire.OpenFile.HandleStream(handlers, func(_ context.Context, _ wire.Peer, query wire.FileQuery) (tree.Info, func(*wire.Stream), error) {
		found, err := t.find(query.Env, query.Path)
		if err != nil {
			return tree.Info{}, nil, err
		}
		content, err := os.Open(found.path)
		return found.info, func(stream *wire.Stream) {
			defer content.Close()
			_, _ = io.Copy(stream, content) // the agent checks the hash of what arrives
		}, err
	})
}

// Prefetch answers the queries that a job is expected to make. What fails is left for the job to ask.
func (t *Tree) Prefetch(ctx context.Context, queries []wire.FileQuery) wire.Bundle {
	b := bundler{Tree: t}
	b.Bundle.Envs, _ = t.Envs(ctx) // never fails
	answered := map[wire.FileQuery]bool{}
	for _, query := range slices.Concat(t.custom(), queries) {
		if b.size < prefetchBytes && !answered[query] {
			answered[query] = true
			_ = b.answer(query)
		}
	}
	return b.Bundle
}

type bundler struct {
	*Tree
	wire.Bundle
	size int
}

func (b *bundler) answer(query wire.FileQuery) error {
	if query.Want == wire.WantListing {
		listing, err := b.list(query.Env, query.Path, maxListing)
		if err == nil {
			b.addListing(query.Env, query.Path, listing)
		}
		return err
	}
	found, err := b.find(query.Env, query.Path)
	answer := wire.File{Env: query.Env, Path: query.Path, Info: found.info, Missing: errors.Is(err, fs.ErrNotExist)}
	if err == nil && query.Want == wire.WantContent && found.info.Size <= wire.InlineLimit {
		answer.Content, err = found.read()
	}
	if err != nil && !answer.Missing {
		return err
	}
	b.Files = append(b.Files, answer)
	b.size += len(answer.Path) + len(answer.Content)
	return nil
}

func (b *bundler) addListing(env, dir string, listing tree.Listing) {
	b.Listings = append(b.Listings, wire.Listing{Env: env, Dir: dir, Listing: listing})
	for _, name := range listing.Files {
		b.size += len(name)
	}
}
