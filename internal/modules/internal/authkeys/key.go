// Package authkeys reads and edits authorized_keys files.
package authkeys

import (
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"strings"
)

const (
	blanks        = " \t"
	byteOrderMark = "\ufeff"
)

// Key is a line that holds a key.
type Key struct {
	Options string // as written, with their commas
	Type    string
	Text    string // the key itself, in base64
	Comment string
	blob    blob
}

// IsRemark reports whether a line is blank or a comment.
func IsRemark(line string) bool {
	line = strings.TrimLeft(strings.TrimPrefix(line, byteOrderMark), blanks+"\r\n")
	return line == "" || line[0] == '#'
}

// Parse reads a line as sshd does. It also finds damaged keys and those of unknown
// types, so that no line that any sshd would accept is overlooked.
func Parse(line string) (Key, bool) {
	if IsRemark(line) {
		return Key{}, false
	}
	line, _, _ = strings.Cut(line, "\x00") // sshd reads C strings
	line, marked := strings.CutPrefix(line, byteOrderMark)
	line = strings.Trim(line, blanks+"\r\n")
	key, ok := parseBare(line)
	if !ok {
		end, _ := unquotedIndex(line, blanks)
		key, ok = parseBare(strings.TrimLeft(line[end:], blanks))
		key.Options = line[:end]
	}
	if marked {
		key.Options = byteOrderMark + key.Options // which is how sshd sees it, and why it refuses the key
	}
	return key, ok
}

// parseBare reads a line that has no options.
func parseBare(line string) (Key, bool) {
	var key Key
	key.Type, line = cutWord(line)
	key.Text, key.Comment = cutWord(line)
	if key.Type == "" || strings.Trim(key.Type, "abcdefghijklmnopqrstuvwxyz0123456789@.-") != "" {
		return Key{}, false
	}
	key.blob = decode(key.Text)
	return key, key.blob != "" && (knownType(key.Type) || key.blob.typeName() != "")
}

func cutWord(line string) (word, rest string) {
	if end := strings.IndexAny(line, blanks+"\r"); end >= 0 {
		return line[:end], strings.TrimLeft(line[end:], blanks+"\r")
	}
	return line, ""
}

// ID is the same for all of the ways to write one key.
func (k Key) ID() string { return k.blob.identity() }

// Line returns the key's line. As in Salt, a space follows the key even when no comment does.
func (k Key) Line() string {
	return strings.TrimPrefix(k.Options+" ", " ") + k.Type + " " + k.Text + " " + k.Comment + "\n"
}

// Fingerprint returns the fingerprint as OpenSSH shows it.
func (k Key) Fingerprint() string {
	sum := sha256.Sum256([]byte(k.blob))
	return "SHA256:" + base64.RawStdEncoding.EncodeToString(sum[:])
}

// String names the key for people. The comment is quoted, since the file's owner may have written it.
func (k Key) String() string {
	if k.Comment == "" {
		return k.Fingerprint()
	}
	return fmt.Sprintf("%q (%s)", k.Comment, k.Fingerprint())
}

func (k Key) equal(other Key) bool {
	words := func(text string) string { return strings.Join(strings.Fields(text), " ") }
	return k.Options == other.Options && k.Type == other.Type && k.Text == other.Text && words(k.Comment) == words(other.Comment)
}
