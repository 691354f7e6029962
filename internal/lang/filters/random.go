package filters

import (
	"crypto/rand"
	"encoding/base64"
	"errors"
	"fmt"
	"math/big"

	"github.com/pinch/pinch/internal/lang/digest"
	"github.com/pinch/pinch/internal/lang/pyrandom"
	"github.com/pinch/pinch/internal/lang/value"
)

func randomFilters() map[string]Filter {
	return map[string]Filter{
		"random_hash":    typed(randomHash),
		"rand_str":       typed(randomHash),
		"random_str":     unary(randomText),
		"random_sample":  typed(sample),
		"random_shuffle": typed(shuffle),
		"gen_mac":        plain(randomMAC),
	}
}

func randomBytes(count int) []byte {
	b := make([]byte, count)
	rand.Read(b)
	return b
}

type randomHashArgs struct {
	Size int64  `arg:"size" default:"9999999999"`
	Type string `arg:"hash_type" default:"md5"`
}

func randomHash(a randomHashArgs) (string, error) {
	if a.Size < 0 {
		return "", errors.New("the size cannot be negative")
	}
	n, err := rand.Int(rand.Reader, new(big.Int).SetUint64(uint64(a.Size)+1))
	if err != nil {
		return "", err
	}
	return digest.Hex(a.Type, n.String())
}

func randomText(size int) (string, error) {
	const longest = 1 << 20
	if size < 0 || size > longest {
		return "", fmt.Errorf("the size must be from 0 to %d", longest)
	}
	return base64.StdEncoding.EncodeToString(randomBytes(size))[:size], nil
}

func randomMAC(prefix string) string {
	b := randomBytes(3)
	return fmt.Sprintf("%s:%02X:%02X:%02X", prefix, b[0], b[1], b[2])
}

type sampleArgs struct {
	Items sequence `arg:"value,required"`
	Size  int      `arg:"size,required"`
	Seed  any      `arg:"seed"`
}

func sample(a sampleArgs) ([]any, error) {
	if a.Size < 0 || a.Size > len(a.Items) {
		return nil, fmt.Errorf("cannot take %d of %d items", a.Size, len(a.Items))
	}
	if a.Seed == nil {
		a.Seed = rand.Text()
	}
	seed, err := digest.Hex("sha512", value.Raw(a.Seed))
	return pyrandom.Sample(pyrandom.New(seed), a.Items, a.Size), err
}

type shuffleArgs struct {
	Items sequence `arg:"value,required"`
	Seed  any      `arg:"seed"`
}

func shuffle(a shuffleArgs) ([]any, error) { return sample(sampleArgs{a.Items, len(a.Items), a.Seed}) }
