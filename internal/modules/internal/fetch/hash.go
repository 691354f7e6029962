package fetch

import (
	"context"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"strings"
	"unicode"

	"github.com/pinch/pinch/internal/engine"
	"github.com/pinch/pinch/internal/lang/digest"
)

// Hash is a checksum.
type Hash struct {
	Type string // such as "sha256"
	Sum  string // in lower-case hex
}

var typeByLength = map[int]string{32: "md5", 40: "sha1", 56: "sha224", 64: "sha256", 96: "sha384", 128: "sha512"}

const hashTypes = "md5, sha1, sha224, sha256, sha384 or sha512"

// HashOf hashes all that a reader yields.
func HashOf(content io.Reader, kind string) (Hash, error) {
	running, err := digest.New(kind)
	if err != nil {
		return Hash{}, err
	}
	_, err = io.Copy(running, content)
	return Hash{kind, fmt.Sprintf("%x", running.Sum(nil))}, err
}

// HashFile hashes a file on the host.
func HashFile(path, kind string) (Hash, error) {
	file, err := os.Open(path)
	if err != nil {
		return Hash{}, err
	}
	defer file.Close()
	return HashOf(file, kind)
}

// ParseHash reads HASH, TYPE=HASH or TYPE:HASH.
func ParseHash(text string) (Hash, error) {
	kind, sum := "", strings.ToLower(text)
	if at := strings.IndexAny(sum, "=:"); at >= 0 {
		kind, sum = strings.TrimSpace(sum[:at]), sum[at+1:]
	}
	found, ok := bareHash(strings.TrimSpace(sum))
	switch {
	case !ok:
		return Hash{}, fmt.Errorf("'%s' is not a hash: give the hex digits of an %s", Redact(text), hashTypes)
	case kind != "" && kind != found.Type:
		return Hash{}, fmt.Errorf("the hash '%s' has the length of %s, not of '%s'", found.Sum, found.Type, kind)
	}
	return found, nil
}

func bareHash(word string) (Hash, bool) {
	kind, ok := typeByLength[len(word)]
	word = strings.ToLower(word)
	return Hash{kind, word}, ok && strings.Trim(word, "0123456789abcdef") == ""
}

// Expected returns the hash that SourceHash stands for. In a file of hashes, the line
// is the one for SourceHashName, else for target's name, else for source's, else the first.
func (s Spec) Expected(ctx context.Context, job *engine.Job, source, target string) (Hash, error) {
	if !strings.Contains(s.SourceHash, "://") && !filepath.IsAbs(s.SourceHash) {
		return ParseHash(s.SourceHash)
	}
	var sums []byte
	file, err := s.locate(ctx, job, s.SourceHash)
	if err == nil {
		sums, err = file.Read(ctx)
	}
	if err != nil {
		// Not wrapped: a missing file of hashes is not a missing source.
		return Hash{}, fmt.Errorf("reading source_hash: %s", err.Error())
	}
	source, _, _ = strings.Cut(source, "?")
	found, ok := pickHash(string(sums), s.SourceHashName, target, source)
	if !ok {
		return Hash{}, fmt.Errorf("the source_hash file %s holds no hash", file)
	}
	return found, nil
}

func pickHash(sums, name, target, source string) (best Hash, found bool) {
	bestRank := 0
	for line := range strings.Lines(strings.TrimPrefix(sums, "\ufeff")) {
		line = strings.TrimSpace(line)
		sum, ok := hashIn(line)
		rank := 1
		switch {
		case lineNames(line, name, name, " \t*"):
			rank = 4
		case lineNames(line, target, path.Base(target), " \t*/\\"):
			rank = 3
		case lineNames(line, source, path.Base(source), " \t*/\\"):
			rank = 2
		}
		if ok && rank > bestRank {
			best, bestRank = sum, rank
		}
	}
	return best, bestRank > 0
}

func hashIn(line string) (Hash, bool) {
	for word := range strings.FieldsFuncSeq(line, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }) {
		if sum, ok := bareHash(word); ok {
			return sum, true
		}
	}
	return Hash{}, false
}

// lineNames reports whether a line is "HASH name", "name HASH", or BSD's "TYPE (name) = HASH".
func lineNames(line, full, base, separators string) bool {
	if full == "" {
		return false
	}
	if before, ok := strings.CutSuffix(line, base); ok {
		return strings.TrimRight(before, separators) != before
	}
	return strings.HasPrefix(line, full+" ") || strings.HasPrefix(line, full+"\t") || strings.Contains(line, " ("+base+") = ")
}
