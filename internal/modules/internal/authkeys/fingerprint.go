package authkeys

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/pinch/pinch/internal/lang/digest"
)

// Hashing holds the argument that picks the hash of Salt's fingerprints.
type Hashing struct {
	// HashType is the hash behind fingerprints that are written in hex: sha256 unless given.
	HashType string `arg:"fingerprint_hash_type"`
}

// Fingerprint returns a key's fingerprint as Salt writes it: pairs of hex digits, between colons.
func (h Hashing) Fingerprint(key Key) (string, error) {
	sum, err := digest.New(strings.ToLower(cmp.Or(h.HashType, "sha256")))
	if err != nil {
		return "", err
	}
	sum.Write([]byte(key.blob))
	return strings.ReplaceAll(fmt.Sprintf("% x", sum.Sum(nil)), " ", ":"), nil
}
