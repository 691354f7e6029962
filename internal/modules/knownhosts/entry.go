package knownhosts

import (
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha1" // OpenSSH's format for hashed names
	"encoding/base64"
	"fmt"
	"path"
	"strings"

	"github.com/pinch/pinch/internal/lang/value"
	"github.com/pinch/pinch/internal/modules/internal/authkeys"
)

const hashPrefix = "|1|"

// entry is a line that gives a host's key.
type entry struct {
	hosts string // patterns between commas, or one hashed name
	authkeys.Key
}

// parse passes over the lines for authorities and revoked keys, which are never changed.
func parse(line string) (entry, bool) {
	fields := strings.Fields(line)
	if len(fields) < 3 || strings.ContainsAny(fields[0][:1], "#@") {
		return entry{}, false
	}
	key, ok := authkeys.Parse(strings.Join(fields[1:], " "))
	return entry{fields[0], key}, ok && key.Options == ""
}

func (e entry) line() string {
	return strings.TrimSpace(e.hosts+" "+e.Key.Line()) + "\n"
}

// matches reports whether ssh would use the entry for an address.
func (e entry) matches(address string) bool {
	if hashed, ok := strings.CutPrefix(e.hosts, hashPrefix); ok {
		encoded, _, _ := strings.Cut(hashed, "|")
		salt, err := base64.StdEncoding.DecodeString(encoded)
		return err == nil && hashWith(salt, address) == e.hosts
	}
	literalBrackets := strings.NewReplacer("[", `\[`, "]", `\]`)
	found := false
	for pattern := range strings.SplitSeq(strings.ToLower(e.hosts), ",") {
		pattern, negated := strings.CutPrefix(pattern, "!")
		if ok, _ := path.Match(literalBrackets.Replace(pattern), address); ok && negated {
			return false
		} else if ok {
			found = true
		}
	}
	return found
}

func hashName(address string) string {
	salt := make([]byte, sha1.Size)
	rand.Read(salt)
	return hashWith(salt, address)
}

func hashWith(salt []byte, address string) string {
	mac := hmac.New(sha1.New, salt)
	mac.Write([]byte(address))
	return hashPrefix + base64.StdEncoding.EncodeToString(salt) + "|" + base64.StdEncoding.EncodeToString(mac.Sum(nil))
}

// address returns the name under which ssh looks a host up.
func address(hostname string, port int) string {
	hostname = strings.ToLower(hostname)
	if port == 0 || port == 22 {
		return hostname
	}
	return fmt.Sprintf("[%s]:%d", hostname, port)
}

// describe returns entries as Salt does, which is None for none.
func describe(entries []entry, hashing authkeys.Hashing) (any, error) {
	if len(entries) == 0 {
		return nil, nil
	}
	list := value.NewList()
	for _, e := range entries {
		fingerprint, err := hashing.Fingerprint(e.Key)
		if err != nil {
			return nil, err
		}
		list.Append(value.NewDict("hostname", e.hosts, "key", e.Text, "enc", e.Type, "fingerprint", fingerprint))
	}
	return list, nil
}
