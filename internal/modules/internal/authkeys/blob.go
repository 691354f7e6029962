package authkeys

import (
	"encoding/base64"
	"encoding/binary"
	"errors"
	"fmt"
	"strings"
	"unicode"
)

// blob is a public key in SSH's wire form: the name of its type, then fields, each after its length.
// Reading it here, rather than with x/crypto/ssh, keeps a whole SSH stack out of the agent.
type blob string

const certificateSuffix = "-cert-v01@openssh.com"

// decode returns "" for what is not base64. Like sshd, it passes over stray white space.
func decode(text string) blob {
	data, err := base64.StdEncoding.DecodeString(strings.Join(strings.FieldsFunc(text, unicode.IsSpace), ""))
	if err != nil {
		return ""
	}
	return blob(data)
}

// fields splits off as many fields as there are, and reports whether that left nothing.
func (b blob) fields() (fields []string, whole bool) {
	for len(b) >= 4 {
		size := binary.BigEndian.Uint32([]byte(b[:4]))
		if uint64(size) > uint64(len(b)-4) {
			break
		}
		fields, b = append(fields, string(b[4:4+size])), b[4+size:]
	}
	return fields, b == ""
}

func (b blob) typeName() string {
	if fields, _ := b.fields(); len(fields) > 1 {
		return fields[0]
	}
	return ""
}

// identity leaves out the type's name and the zeros before a number, which sshd accepts in several spellings.
func (b blob) identity() string {
	fields, whole := b.fields()
	if !whole || len(fields) < 2 {
		return string(b)
	}
	var id strings.Builder
	for _, field := range fields[1:] {
		field = strings.TrimLeft(field, "\x00")
		fmt.Fprintf(&id, "%d:%s", len(field), field)
	}
	return id.String()
}

// layout returns the sizes of a plain key's fields, with 0 where any will do, or nil for an unknown type.
func layout(keyType string) []int {
	switch family(keyType) {
	case "ssh-ed25519":
		return []int{32}
	case "sk-ssh-ed25519":
		return []int{32, 0}
	case "ssh-rsa":
		return []int{0, 0}
	case "ssh-dss":
		return []int{0, 0, 0, 0}
	case "ecdsa-sha2-nistp256":
		return []int{8, 65}
	case "ecdsa-sha2-nistp384":
		return []int{8, 97}
	case "ecdsa-sha2-nistp521":
		return []int{8, 133}
	case "sk-ecdsa-sha2-nistp256":
		return []int{8, 65, 0}
	}
	return nil
}

func family(keyType string) string {
	return strings.TrimSuffix(strings.TrimSuffix(canonical(keyType), certificateSuffix), "@openssh.com")
}

// canonical returns the name that a key of this type has in its blob.
func canonical(keyType string) string {
	return strings.Replace(strings.Replace(keyType, "rsa-sha2-256", "ssh-rsa", 1), "rsa-sha2-512", "ssh-rsa", 1)
}

func knownType(keyType string) bool { return layout(keyType) != nil }

// check fails for a key that is damaged, or is not of the given type.
func (b blob) check(keyType string) error {
	fields, whole := b.fields()
	if len(fields) < 2 {
		return errors.New("it is not a public key in base64")
	}
	sizes := layout(keyType)
	if fields[0] != canonical(keyType) {
		return fmt.Errorf("it is marked %q, but is of the type %q", keyType, fields[0])
	}
	if fields = fields[1:]; strings.HasSuffix(keyType, certificateSuffix) {
		fields, whole = b.certified(len(sizes))
	}
	damaged := !whole || sizes != nil && len(fields) != len(sizes)
	for i, size := range sizes {
		damaged = damaged || fields[i] == "" || size != 0 && len(fields[i]) != size
	}
	if damaged {
		return errors.New("it is cut short or damaged")
	}
	return nil
}

// certified returns the fields of the key within a certificate, and whether the certificate is whole.
func (b blob) certified(count int) (key []string, whole bool) {
	take := func(count, thenBytes int) []string {
		fields, _ := b.fields()
		fields = fields[:min(count, len(fields))]
		b = b[min(len(b), 4*len(fields)+len(strings.Join(fields, ""))+thenBytes):]
		return fields
	}
	head := take(2+count, 8+4) // the type, a nonce and the key; then the serial and the kind
	take(2, 8+8)               // the ID and the principals; then the dates
	rest, whole := b.fields()  // two sets of options, a spare field, the authority and its signature
	return head[min(2, len(head)):], whole && len(rest) == 5
}
