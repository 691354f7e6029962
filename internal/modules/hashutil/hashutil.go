// Package hashutil computes digests and HMACs, and converts to and from base64.
package hashutil

import (
	"context"
	"crypto/hmac"
	"encoding/base64"
	"encoding/hex"
	"hash"
	"os"
	"slices"
	"strings"

	"github.com/pinch/pinch/internal/engine"
	"github.com/pinch/pinch/internal/host"
	"github.com/pinch/pinch/internal/lang/digest"
	"github.com/pinch/pinch/internal/lang/filters"
	"github.com/pinch/pinch/internal/lang/value"
	"github.com/pinch/pinch/internal/modules/internal/fetch"
)

// Module returns the hashutil module.
func Module() engine.Module {
	return engine.Module{Name: "hashutil", Functions: []engine.Function{
		engine.Pure("digest", digestText),
		engine.Func("digest_file", digestFile),
		engine.Pure("md5_digest", md5Digest),
		engine.Pure("sha256_digest", sha256Digest),
		engine.Pure("sha512_digest", sha512Digest),
		engine.Pure("base64_b64encode", encode),
		engine.Pure("base64_encodestring", encodeLines),
		engine.Func("base64_encodefile", encodeFile),
		engine.Pure("base64_b64decode", decode),
		engine.Pure("base64_decodestring", decode),
		engine.Func("base64_decodefile", decodeFile),
		engine.Pure("hmac_compute", hmacCompute),
		engine.Pure("hmac_signature", hmacSignature),
		engine.Pure("github_signature", githubSignature),
	}}
}

type textArgs struct {
	// The text.
	Text string `arg:"instr,required"`
}

type algorithm struct {
	// The hash, such as md5, sha256 or sha512.
	Name string `arg:"checksum" default:"md5"`
}

type digestArgs struct {
	textArgs
	algorithm
}

// digestText returns the hash of some text, in hexadecimal.
func digestText(_ context.Context, _ *engine.Job, args digestArgs) (string, error) {
	return digest.Hex(args.Name, args.Text)
}

type digestFileArgs struct {
	// A file on the host.
	Path string `arg:"infile,required"`
	algorithm
}

// digestFile returns the hash of a file, in hexadecimal.
func digestFile(_ context.Context, _ *engine.Job, args digestFileArgs) (string, error) {
	sum, err := fetch.HashFile(args.Path, args.Name)
	return sum.Sum, err
}

// md5Digest returns the MD5 of some text.
func md5Digest(_ context.Context, _ *engine.Job, args textArgs) (string, error) {
	return digest.Hex("md5", args.Text)
}

// sha256Digest returns the SHA-256 of some text.
func sha256Digest(_ context.Context, _ *engine.Job, args textArgs) (string, error) {
	return digest.Hex("sha256", args.Text)
}

// sha512Digest returns the SHA-512 of some text.
func sha512Digest(_ context.Context, _ *engine.Job, args textArgs) (string, error) {
	return digest.Hex("sha512", args.Text)
}

// encode returns text in base64, on one line.
func encode(_ context.Context, _ *engine.Job, args textArgs) (string, error) {
	return base64.StdEncoding.EncodeToString([]byte(args.Text)), nil
}

// encodeLines returns text in base64, in lines of 76 characters.
func encodeLines(_ context.Context, _ *engine.Job, args textArgs) (string, error) {
	var lines []byte
	for chunk := range slices.Chunk([]byte(args.Text), base64.StdEncoding.DecodedLen(76)) {
		lines = append(base64.StdEncoding.AppendEncode(lines, chunk), '\n')
	}
	return string(lines), nil
}

type encodeFileArgs struct {
	// A file on the host.
	Path string `arg:"fname,required"`
}

// encodeFile returns a file in base64, in lines of 76 characters.
func encodeFile(ctx context.Context, job *engine.Job, args encodeFileArgs) (string, error) {
	content, err := os.ReadFile(args.Path)
	if err != nil {
		return "", err
	}
	return encodeLines(ctx, job, textArgs{string(content)})
}

// decode returns what base64 stands for: text if it is UTF-8, and otherwise bytes.
func decode(_ context.Context, _ *engine.Job, args textArgs) (any, error) {
	return filters.All()["base64_decode"](value.NewArgs(args.Text))
}

type decodeFileArgs struct {
	textArgs
	// The file to write on the host.
	Path string `arg:"outfile,required"`
}

// decodeFile writes what base64 stands for to a file.
func decodeFile(ctx context.Context, job *engine.Job, args decodeFileArgs) (bool, error) {
	decoded, err := decode(ctx, job, args.textArgs)
	if err != nil {
		return false, err
	}
	return true, host.WriteBytes(args.Path, []byte(value.Raw(decoded)), host.WriteOptions{})
}

type hmacArgs struct {
	// The message.
	Message string `arg:"string,required"`
	// The key.
	Key string `arg:"shared_secret,required"`
}

// hmacCompute returns a message's HMAC-SHA256, in hexadecimal.
func hmacCompute(_ context.Context, _ *engine.Job, args hmacArgs) (string, error) {
	return hex.EncodeToString(digest.HMAC(args.Message, args.Key)), nil
}

type challengeArgs struct {
	hmacArgs
	// The signature to check.
	Challenge string `arg:"challenge_hmac,required"`
}

// hmacSignature checks a message's HMAC-SHA256, which is given in base64.
func hmacSignature(_ context.Context, _ *engine.Job, args challengeArgs) (bool, error) {
	return hmac.Equal(base64.StdEncoding.AppendEncode(nil, digest.HMAC(args.Message, args.Key)), []byte(args.Challenge)), nil
}

// githubSignature checks a signature in the form that GitHub's webhooks use, such as sha256=HEX.
func githubSignature(_ context.Context, _ *engine.Job, args challengeArgs) (bool, error) {
	name, challenge, _ := strings.Cut(args.Challenge, "=")
	if _, err := digest.New(name); err != nil {
		return false, err
	}
	mac := hmac.New(func() hash.Hash {
		h, _ := digest.New(name)
		return h
	}, []byte(args.Key))
	mac.Write([]byte(args.Message))
	return hmac.Equal(hex.AppendEncode(nil, mac.Sum(nil)), []byte(challenge)), nil
}
