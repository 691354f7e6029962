package files

import (
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/pinch/pinch/internal/wire"
)

// What is sent unasked is bounded, since most of a large tree is never wanted.
const (
	folderEntries  = 2000
	folderBytes    = 512 << 10
	folderFileSize = 64 << 10
	// A host that has wanted this many formulas, or the top file, gets the others too, if the tree is a modest one.
	severalFolders = 3
	treeEntries    = 5000
	treeBytes      = 2 << 20
	firstReadAhead = 64 << 10
	lastReadAhead  = 8 << 20
)

// guesser adds to each answer what the job is likely to ask next, so that round trips do not grow with the tree.
type guesser struct {
	mutex   sync.Mutex
	folders map[[2]string]bool // by environment and name: those that were offered
	// listed is the folder that the job last listed, as file.recurse does before it goes through the files in order.
	listed    wire.Listing
	readAhead map[wire.Want]int // bytes
}

func (g *guesser) add(b *bundler, query wire.FileQuery) {
	g.mutex.Lock()
	defer g.mutex.Unlock()
	if query.Want == wire.WantListing {
		g.listed, g.readAhead = b.Listings[0], map[wire.Want]int{}
	}
	// After NAME.sls, a host looks for NAME/init.sls.
	folder, _, _ := strings.Cut(strings.TrimSuffix(query.Path, ".sls"), "/")
	// A highstate asks for the top file of every environment, which may be every branch in git, so only base's counts.
	highstate := query == wire.FileQuery{Env: "base", Path: "top.sls", Want: wire.WantContent}
	if g.addFolder(b, query.Env, folder, folderBytes) && g.offered(query.Env) == severalFolders || highstate {
		g.addTree(b, query.Env)
	}
	if i, found := slices.BinarySearch(g.listed.Listing.Files, query.Path); found && query.Env == g.listed.Env && query.Want != wire.WantListing {
		g.addFollowing(b, query, g.listed.Listing.Files[i+1:])
	}
}

func (g *guesser) offered(env string) (folders int) {
	for key := range g.folders {
		if key[0] == env {
			folders++
		}
	}
	return folders
}

// addFolder adds a formula's listing and its small files, and reports whether it is one that had not been offered.
func (g *guesser) addFolder(b *bundler, env, folder string, budget int) bool {
	key := [2]string{env, folder}
	if folder == "" || g.folders[key] || len(g.folders) > treeEntries {
		return false
	}
	listing, err := b.list(env, folder, folderEntries)
	if err == nil && len(listing.Files) == 0 {
		return false
	}
	if g.folders == nil {
		g.folders = map[[2]string]bool{}
	}
	if g.folders[key] = true; err == nil {
		b.addListing(env, folder, listing)
		b.addSmall(env, listing.Files, wire.WantContent, folderFileSize, budget)
	}
	return true
}

func (g *guesser) addTree(b *bundler, env string) {
	listing, _ := b.list(env, "", treeEntries) // a larger tree lists nothing
	loose := slices.DeleteFunc(listing.Files, func(name string) bool { return strings.Contains(name, "/") || path.Ext(name) != ".sls" })
	b.addSmall(env, loose, wire.WantContent, folderFileSize, b.size+folderBytes)
	// A host tries both NAME.sls and NAME/init.sls, and at the root no listing rules out the other.
	describe := func(name string) { _ = b.answer(wire.FileQuery{Env: env, Path: name, Want: wire.WantInfo}) } // reported if it is asked for
	for _, name := range loose {
		describe(strings.TrimSuffix(name, ".sls") + "/init.sls")
	}
	for _, dir := range listing.Dirs {
		// A folder that was offered is not offered again, so each needs room for all of its share.
		if !strings.Contains(dir, "/") && b.size < treeBytes {
			g.addFolder(b, env, dir, b.size+folderBytes)
			describe(dir + ".sls")
		}
	}
}

// addFollowing reads further ahead each time: one changed file costs little, and a first copy few round trips.
func (g *guesser) addFollowing(b *bundler, query wire.FileQuery, following []string) {
	budget := min(max(4*g.readAhead[query.Want], firstReadAhead), lastReadAhead)
	g.readAhead[query.Want] = budget
	b.addSmall(query.Env, following, query.Want, wire.InlineLimit, b.size+budget)
}

// addSmall answers for those files that are within a size, until the bundle is full.
func (b *bundler) addSmall(env string, names []string, want wire.Want, largest int64, full int) {
	roots := b.dirs(env)
	for _, name := range names {
		if b.size >= full {
			return
		}
		for _, root := range roots {
			if _, info, ok := b.locate(root, name); ok {
				if info.Size() <= largest {
					_ = b.answer(wire.FileQuery{Env: env, Path: name, Want: want}) // reported if it is asked for
				}
				break
			}
		}
	}
}
