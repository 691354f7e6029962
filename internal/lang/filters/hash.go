package filters

import (
	"crypto/hmac"
	"crypto/sha1"
	"encoding/base64"
	"encoding/hex"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/pinch/pinch/internal/lang/digest"
	"github.com/pinch/pinch/internal/lang/value"
)

func hashFilters() map[string]Filter {
	filters := map[string]Filter{
		"base64_encode": plain(func(t text) string { return base64.StdEncoding.EncodeToString([]byte(t)) }),
		"base64_decode": unary(decodeBase64),
		"hmac":          total(checkHMAC),
		"hmac_compute":  total(func(a hmacArgs) string { return hex.EncodeToString(a.sum()) }),
		"uuid":          plain(nameUUID),
	}
	for _, name := range []string{"md5", "sha1", "sha256", "sha512"} {
		filters[name] = unary(func(t text) (string, error) { return digest.Hex(name, string(t)) })
	}
	return filters
}

func decodeBase64(t text) (any, error) {
	decoded, err := base64.StdEncoding.DecodeString(strings.Join(strings.Fields(string(t)), ""))
	if !utf8.Valid(decoded) {
		return value.Bytes(decoded), err
	}
	return string(decoded), err
}

type hmacArgs struct {
	Message text `arg:"string,required"`
	Key     text `arg:"shared_secret,required"`
}

func (a hmacArgs) sum() []byte { return digest.HMAC(string(a.Message), string(a.Key)) }

type challengeArgs struct {
	hmacArgs
	Challenge text `arg:"challenge_hmac,required"`
}

func checkHMAC(a challengeArgs) bool {
	return hmac.Equal(base64.StdEncoding.AppendEncode(nil, a.sum()), []byte(a.Challenge))
}

// nameUUID returns the version 5 UUID of a name in Salt's namespace.
func nameUUID(name text) string {
	const namespace = "\x91\x63\x3e\xbf\x1c\x86\x5e\x33\x93\x5a\x28\x06\x1f\x4b\x48\x0e"
	id := sha1.Sum([]byte(namespace + name))
	id[6] = id[6]&0x0f | 0x50
	id[8] = id[8]&0x3f | 0x80
	return fmt.Sprintf("%x-%x-%x-%x-%x", id[:4], id[4:6], id[6:8], id[8:10], id[10:16])
}
