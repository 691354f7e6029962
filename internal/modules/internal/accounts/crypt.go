package accounts

import (
	"cmp"
	"crypto/rand"
	"crypto/sha256"
	"crypto/sha512"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/go-crypt/x/crypt"
)

// Hash hashes a password as crypt(3) does, with md5, sha256 or sha512. An empty salt means a random one.
func Hash(password, algorithm, salt string) (string, error) {
	id, ok := map[string]string{"md5": "1", "sha256": "5", "sha512": "6"}[algorithm]
	if !ok {
		return "", fmt.Errorf("the algorithm '%s' is not supported; use sha512, sha256 or md5", algorithm)
	}
	return hashWith(password, id, cmp.Or(salt, rand.Text()))
}

// HashLike hashes a password with an existing hash's method and salt, so that
// an unchanged password gives the same hash. Failing that, it uses sha512.
func HashLike(password, existing string) (string, error) {
	if parts := strings.SplitN(existing, "$", 3); len(parts) == 3 {
		if hash, err := hashWith(password, parts[1], parts[2]); err == nil {
			return hash, nil
		}
	}
	return Hash(password, "sha512", "")
}

// hashWith takes a setting of the form [rounds=N$]SALT[$ANYTHING].
func hashWith(password, id, setting string) (string, error) {
	prefix, rounds := "$"+id+"$", 5000
	if rest, ok := strings.CutPrefix(setting, "rounds="); ok && id != "1" {
		count, salt, _ := strings.Cut(rest, "$")
		var err error
		if rounds, err = strconv.Atoi(count); err != nil || rounds < 1000 || rounds > 999_999_999 {
			return "", errors.New("the rounds must be from 1000 to 999999999")
		}
		prefix, setting = prefix+"rounds="+count+"$", salt
	}
	salt, _, _ := strings.Cut(setting, "$")
	salt = salt[:min(len(salt), 16)]
	var key []byte
	switch id {
	case "1":
		salt = salt[:min(len(salt), 8)]
		key = crypt.KeyMD5Crypt([]byte(password), []byte(salt))
	case "5":
		key = crypt.KeySHACrypt(sha256.New, []byte(password), []byte(salt), rounds)
	case "6":
		key = crypt.KeySHACrypt(sha512.New, []byte(password), []byte(salt), rounds)
	default:
		return "", errors.ErrUnsupported
	}
	return prefix + salt + "$" + string(key), nil
}
