package postgres

import (
	"crypto/hmac"
	"crypto/md5"
	"crypto/pbkdf2"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"strconv"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"github.com/pinch/pinch/internal/lang/lazy"
	"github.com/pinch/pinch/internal/lang/value"
)

// Method is how a password is hashed. It is empty if none was asked for.
type Method string

const (
	byMD5    Method = "md5"
	bySCRAM  Method = "scram-sha-256"
	byServer Method = "server"
)

// UnmarshalValue implements bind.Unmarshaler.
func (m *Method) UnmarshalValue(v any) error {
	switch strings.ToLower(value.Str(v)) {
	case "none":
	case "true", "md5":
		*m = byMD5
	case "false":
		*m = byServer
	case "scram-sha-256":
		*m = bySCRAM
	default:
		return fmt.Errorf("must be md5, scram-sha-256, True or False, not %s", value.Repr(v))
	}
	return nil
}

var (
	md5Verifier   = lazy.Regexp(`^md5[0-9a-f]{32}$`)
	scramVerifier = lazy.Regexp(`^SCRAM-SHA-256\$(\d+):([^$]+)\$[^:]+:.+$`)
)

func isHashed(password string) bool {
	return md5Verifier().MatchString(password) || scramVerifier().MatchString(password)
}

// hash returns what to send to the server for a password.
func (m Method) hash(role, password string) (string, error) {
	switch {
	case isHashed(password) || m == byServer:
		return password, nil
	case m == bySCRAM:
		return scram(password, []byte(rand.Text()[:16]), 4096)
	}
	return fmt.Sprintf("md5%x", md5.Sum([]byte(password+role))), nil
}

// matches reports whether a stored hash is the password's, by this method if one was asked for.
func (m Method) matches(role, password, stored string) bool {
	if isHashed(password) || password == "" {
		return password == stored
	}
	if parts := scramVerifier().FindStringSubmatch(stored); parts != nil {
		rounds, _ := strconv.Atoi(parts[1])
		salt, _ := base64.StdEncoding.DecodeString(parts[2])
		expected, _ := scram(password, salt, rounds)
		return m != byMD5 && expected == stored
	}
	expected, _ := byMD5.hash(role, password)
	return m != bySCRAM && expected == stored
}

func scram(password string, salt []byte, rounds int) (string, error) {
	salted, err := pbkdf2.Key(sha256.New, saslprep(password), salt, rounds, sha256.Size)
	sign := func(text string) []byte {
		mac := hmac.New(sha256.New, salted)
		mac.Write([]byte(text))
		return mac.Sum(nil)
	}
	stored, encode := sha256.Sum256(sign("Client Key")), base64.StdEncoding.EncodeToString
	return fmt.Sprintf("SCRAM-SHA-256$%d:%s$%s:%s", rounds, encode(salt), encode(stored[:]), encode(sign("Server Key"))), err
}

// saslprep maps and normalises a password as RFC 4013 says, and as libpq does when it logs in.
func saslprep(password string) string {
	return norm.NFKC.String(strings.Map(func(r rune) rune {
		switch {
		case unicode.Is(unicode.Zs, r) || r == '\u200b':
			return ' '
		case strings.ContainsRune("\u00ad\u034f\u1806\u180b\u180c\u180d\u200c\u200d\u2060\ufeff", r) || r >= '\ufe00' && r <= '\ufe0f':
			return -1
		}
		return r
	}, password))
}
