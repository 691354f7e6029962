// Package random makes random text and numbers. With a seed, it makes the same choices as Salt.
package random

import (
	"context"
	"crypto/rand"
	"encoding/base64"
	"errors"
	"fmt"
	"math"
	"math/big"

	"github.com/pinch/pinch/internal/engine"
	"github.com/pinch/pinch/internal/lang/digest"
	"github.com/pinch/pinch/internal/lang/filters"
	"github.com/pinch/pinch/internal/lang/pyrandom"
	"github.com/pinch/pinch/internal/lang/value"
)

const maxLength = 1 << 20

// Module returns the random module.
func Module() engine.Module {
	return engine.Module{Name: "random", Functions: []engine.Function{
		engine.Func("get_str", getStr),
		engine.Func("rand_int", randInt),
		engine.Pure("seed", seed),
		engine.Func("sample", sample),
		engine.Func("shuffle", shuffle),
		engine.Pure("hash", hash),
		engine.Pure("str_encode", strEncode),
		engine.Func("shadow_hash", shadowHash),
	}}
}

type getStrArgs struct {
	// The number of characters.
	Length int `arg:"length" default:"20"`
	// The characters to choose from, in place of the classes below.
	Chars string `arg:"chars"`
	// Use a to z.
	Lowercase bool `arg:"lowercase" default:"true"`
	// Use A to Z.
	Uppercase bool `arg:"uppercase" default:"true"`
	// Use 0 to 9.
	Digits bool `arg:"digits" default:"true"`
	// Use ASCII's punctuation.
	Punctuation bool `arg:"punctuation" default:"true"`
	// Use spaces, tabs and line breaks.
	Whitespace bool `arg:"whitespace"`
	// Use all of the classes.
	Printable bool `arg:"printable"`
}

func (args getStrArgs) alphabet() []rune {
	if args.Chars != "" && !args.Printable {
		return []rune(args.Chars)
	}
	var alphabet []rune
	for class, wanted := range map[string]bool{
		"abcdefghijklmnopqrstuvwxyz": args.Lowercase, "ABCDEFGHIJKLMNOPQRSTUVWXYZ": args.Uppercase, "0123456789": args.Digits,
		"!\"#$%&'()*+,-./:;<=>?@[\\]^_`{|}~": args.Punctuation, " \t\n\r\v\f": args.Whitespace,
	} {
		if wanted || args.Printable {
			alphabet = append(alphabet, []rune(class)...)
		}
	}
	return alphabet
}

// getStr returns random text, fit for a password.
func getStr(_ context.Context, _ *engine.Job, args getStrArgs) (string, error) {
	alphabet := args.alphabet()
	if len(alphabet) == 0 || args.Length < 0 || args.Length > maxLength {
		return "", fmt.Errorf("needs some characters to choose from, and a length from 0 to %d", maxLength)
	}
	text := make([]rune, args.Length)
	for i := range text {
		text[i] = alphabet[secureBelow(int64(len(alphabet)))]
	}
	return string(text), nil
}

func secureBelow(n int64) int64 {
	drawn, _ := rand.Int(rand.Reader, big.NewInt(n)) // the system's source never fails
	return drawn.Int64()
}

// below is Python's randrange(n) after random.seed(seed).
func below(n int64, seed any) (int64, error) {
	switch {
	case n < 1:
		return 0, errors.New("the range is empty")
	case seed == nil:
		return secureBelow(n), nil
	case n > math.MaxInt32:
		return 0, fmt.Errorf("with a seed, the range can hold at most %d numbers", math.MaxInt32)
	}
	if number, ok := seed.(int64); ok {
		return int64(pyrandom.FromNumber(number).Below(int(n))), nil
	}
	return int64(pyrandom.New(value.Raw(seed)).Below(int(n))), nil
}

type seeded struct {
	// With the same seed, the choice is always the same.
	Seed any `arg:"seed"`
}

type randIntArgs struct {
	// The lowest number.
	Start int64 `arg:"start" default:"1"`
	// The highest number.
	End int64 `arg:"end" default:"10"`
	seeded
}

// randInt returns a random whole number.
func randInt(_ context.Context, _ *engine.Job, args randIntArgs) (int64, error) {
	offset, err := below(args.End-args.Start+1, args.Seed)
	return args.Start + offset, err
}

type seedArgs struct {
	// The result is less than this.
	Range int64 `arg:"range" default:"10"`
	// The seed; the host's ID unless given.
	Hash any `arg:"hash"`
}

// seed returns a number that differs between hosts and never changes for one, such as a minute for cron.
func seed(_ context.Context, job *engine.Job, args seedArgs) (int64, error) {
	if args.Hash == nil {
		args.Hash = job.ID()
	}
	return below(args.Range, args.Hash)
}

type sampleArgs struct {
	// The list to choose from.
	Items any `arg:"value,required"`
	// How many to choose.
	Size int `arg:"size,required"`
	seeded
}

// sample returns some of a list's items.
func sample(_ context.Context, _ *engine.Job, args sampleArgs) (any, error) {
	return filters.All()["random_sample"](value.NewArgs(args.Items, args.Size, args.Seed))
}

type shuffleArgs struct {
	// The list to shuffle.
	Items any `arg:"value,required"`
	seeded
}

// shuffle returns a list's items in random order.
func shuffle(_ context.Context, _ *engine.Job, args shuffleArgs) (any, error) {
	return filters.All()["random_shuffle"](value.NewArgs(args.Items, args.Seed))
}

type hashArgs struct {
	// The text.
	Text string `arg:"value,required"`
	// The hash.
	Algorithm string `arg:"algorithm" default:"sha512"`
}

// hash returns the hash of some text, in hexadecimal.
func hash(_ context.Context, _ *engine.Job, args hashArgs) (string, error) {
	return digest.Hex(args.Algorithm, args.Text)
}

type strEncodeArgs struct {
	// The text.
	Text string `arg:"value,required"`
	// Only base64 is supported, as in Salt.
	Encoder string `arg:"encoder" default:"base64"`
}

// strEncode returns text in base64.
func strEncode(_ context.Context, _ *engine.Job, args strEncodeArgs) (string, error) {
	if args.Encoder != "base64" {
		return "", fmt.Errorf("the encoder must be base64, not '%s'", args.Encoder)
	}
	return base64.StdEncoding.EncodeToString([]byte(args.Text)), nil
}

type shadowHashArgs struct {
	// The salt; a random one unless given.
	Salt any `arg:"crypt_salt"`
	// The password; a random one unless given.
	Password *string `arg:"password"`
	// The hash.
	Algorithm string `arg:"algorithm" default:"sha512"`
}

// shadowHash returns a password's hash, in the form of /etc/shadow.
func shadowHash(ctx context.Context, job *engine.Job, args shadowHashArgs) (any, error) {
	if args.Password == nil {
		args.Password = new(rand.Text())
	}
	return job.Call(ctx, "shadow.gen_password", value.NewArgs(args.Password, args.Salt, args.Algorithm))
}
