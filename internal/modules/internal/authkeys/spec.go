package authkeys

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/pinch/pinch/internal/engine"
	"github.com/pinch/pinch/internal/modules/internal/fetch"
)

// Defaults holds what a key has unless its own line says otherwise.
type Defaults struct {
	// Enc is the type of a key that is given without one. The type within the key wins over it.
	Enc string `arg:"enc"`
	// Comment is for a key that has none of its own.
	Comment string `arg:"comment"`
	// Options lists sshd's options, such as no-pty, for a key that has none of its own.
	Options []string `arg:"options"`
}

// Key reads and checks a key that an operator gave: a whole line, or base64 with perhaps a comment.
func (d Defaults) Key(given string) (Key, error) {
	given = strings.TrimSpace(strings.TrimPrefix(given, byteOrderMark))
	if strings.ContainsAny(given+d.Comment+strings.Join(d.Options, ""), "\r\n\x00") {
		return Key{}, errors.New("a key, its comment and its options must be on one line")
	}
	key, ok := Parse(given)
	if !ok {
		key = Key{}
		key.Text, key.Comment = cutWord(given)
		key.blob = decode(key.Text)
		var err error
		if key.Type, err = d.typeOf(key.blob); err != nil {
			return Key{}, err
		}
	}
	key.Comment = cmp.Or(key.Comment, strings.TrimSpace(d.Comment))
	key.Options = cmp.Or(key.Options, strings.Join(d.Options, ","))
	if err := cmp.Or(key.blob.check(key.Type), checkOptions(key.Options)); err != nil {
		return Key{}, fmt.Errorf("the key is not valid: %w", err)
	}
	if read, _ := Parse(key.Line()); !read.equal(key) {
		return Key{}, errors.New("the key is not valid: sshd would not read its line as it is meant")
	}
	return key, nil
}

func (d Defaults) typeOf(key blob) (string, error) {
	own := key.typeName()
	switch d.Enc {
	case "", "r", "rsa", "d", "dsa", "dss", "e", "ecdsa", "ed25519":
		return own, nil
	}
	if canonical(d.Enc) == own {
		return d.Enc, nil
	} else if !knownType(d.Enc) {
		return "", fmt.Errorf("'%s' is not a type of key; try ssh-ed25519 or ssh-rsa", d.Enc)
	}
	return own, nil
}

// Fetch reads and checks a file of keys. A file without any is an error, never a wish for none.
func (d Defaults) Fetch(ctx context.Context, job *engine.Job, source string) ([]Key, error) {
	content, err := fetch.Read(ctx, job, source)
	if err != nil {
		return nil, err
	}
	d.Comment = "" // each key is somebody's own
	var keys []Key
	for i, line := range strings.Split(string(content), "\n") {
		if IsRemark(line) {
			continue
		}
		key, err := d.Key(line)
		if err != nil {
			return nil, fmt.Errorf("%s, line %d: %w", fetch.Redact(source), i+1, err)
		}
		keys = append(keys, key)
	}
	if len(keys) == 0 {
		return nil, fmt.Errorf("%s holds no keys", fetch.Redact(source))
	}
	return keys, nil
}
