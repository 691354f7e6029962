// Package ntlm is the client's side of NTLMv2, as MS-NLMP gives it, with channel binding and sealing.
package ntlm

import (
	"bytes"
	"crypto/hmac"
	"crypto/md5"
	"crypto/rand"
	"encoding/binary"
	"errors"
	"slices"
	"strings"
	"time"
	"unicode/utf16"

	"golang.org/x/crypto/md4" //nolint:staticcheck // NTLM is defined on MD4
)

const (
	flagUnicode          = 1 << 0
	flagRequestTarget    = 1 << 2
	flagSign             = 1 << 4
	flagSeal             = 1 << 5
	flagNTLM             = 1 << 9
	flagAlwaysSign       = 1 << 15
	flagExtendedSecurity = 1 << 19
	flagTargetInfo       = 1 << 23
	flagVersion          = 1 << 25
	flag128              = 1 << 29
	flagKeyExchange      = 1 << 30
	flag56               = 1 << 31

	// strongSealing is the only kind that a Session does.
	strongSealing uint32 = flagSign | flagSeal | flagExtendedSecurity | flag128 | flagKeyExchange
	offered              = strongSealing | flagUnicode | flagRequestTarget | flagNTLM | flagAlwaysSign | flagVersion | flag56
)

// The attributes of a challenge's target information.
const (
	attributeEnd       = 0
	attributeFlags     = 6
	attributeTimestamp = 7
	attributeTarget    = 9
	attributeBinding   = 10
)

const (
	magic = "NTLMSSP\x00"
	// version names no release of Windows, and revision 15 of the protocol.
	version = "\x00\x00\x00\x00\x00\x00\x00\x0f"
	// maxTargetInfo leaves an answer room in its 16-bit lengths.
	maxTargetInfo = 16 << 10
)

var errMalformed = errors.New("its NTLM challenge is malformed")

// Login is what it takes to answer a challenge.
type Login struct {
	// User is NAME, DOMAIN\NAME or NAME@DOMAIN.
	User, Password string
	// Service is the server's principal name, such as HTTP/web1.
	Service string
	// Binding is the application data of the TLS channel's binding, if there is one.
	Binding []byte
	// Seal asks for a Session, and refuses a server that cannot give a strong one.
	Seal bool
}

// Negotiate returns the message that opens a login.
func Negotiate() []byte {
	return slices.Concat([]byte(magic), le32(1), le32(offered), make([]byte, 16), []byte(version))
}

// nonces are what differs between two answers to one challenge.
type nonces struct {
	client, sessionKey, timestamp []byte
}

// Answer returns the message that answers a server's challenge, and with Seal the session that follows it.
func (l Login) Answer(challenge []byte) ([]byte, *Session, error) {
	const ticksBefore1970 = 116444736000000000
	random := make([]byte, 24)
	_, _ = rand.Read(random) // never fails
	now := binary.LittleEndian.AppendUint64(nil, uint64(time.Now().UnixNano()/100+ticksBefore1970))
	return l.answer(challenge, nonces{client: random[:8], sessionKey: random[8:], timestamp: now})
}

func (l Login) answer(message []byte, fresh nonces) ([]byte, *Session, error) {
	c, err := parseChallenge(message)
	if err != nil {
		return nil, nil, err
	}
	if l.Seal && c.flags&strongSealing != strongSealing {
		return nil, nil, errors.New("it does not offer NTLM's 128-bit encryption")
	}
	domain, user, qualified := strings.Cut(l.User, `\`)
	if !qualified {
		domain, user = "", l.User // NAME@DOMAIN goes whole, for the server to look up.
	}
	passwordHash := md4.New()
	passwordHash.Write(wide(l.Password))
	key := mac(passwordHash.Sum(nil), wide(strings.ToUpper(user)+domain))

	// A server that gives its time also checks an integrity code over the three messages, and wants no LM response.
	timestamp, lmResponse := c.timestamp, make([]byte, 24)
	if timestamp == nil {
		timestamp, lmResponse = fresh.timestamp, slices.Concat(mac(key, c.nonce, fresh.client), fresh.client)
	}
	blob := slices.Concat([]byte{1, 1, 0, 0, 0, 0, 0, 0}, timestamp, fresh.client, le32(0), l.attributes(c), le32(0))
	proof := mac(key, c.nonce, blob)

	flags := c.flags & (offered | flagTargetInfo)
	sessionKey, wrappedKey := mac(key, proof), []byte(nil)
	if flags&flagKeyExchange != 0 && flags&(flagSign|flagSeal) != 0 {
		wrappedKey = make([]byte, len(fresh.sessionKey))
		newCipher(sessionKey).XORKeyStream(wrappedKey, fresh.sessionKey)
		sessionKey = fresh.sessionKey
	}
	answer := authenticateMessage(flags, lmResponse, slices.Concat(proof, blob), wide(domain), wide(user), nil, wrappedKey)
	if c.timestamp != nil {
		copy(answer[integrityOffset:], mac(sessionKey, Negotiate(), message, answer))
	}
	if !l.Seal {
		return answer, nil, nil
	}
	return answer, newSession(sessionKey), nil
}

// attributes returns the server's target information, with the client's added.
func (l Login) attributes(c *challenge) []byte {
	const hasIntegrityCode = 2
	list := slices.Clone(c.attributes)
	add := func(id uint16, data []byte) { list = slices.Concat(list, le16(id), le16(uint16(len(data))), data) }
	if c.timestamp != nil {
		add(attributeFlags, le32(c.attributeFlags|hasIntegrityCode))
	}
	if l.Binding != nil {
		// This is RFC 2744's structure, with no addresses.
		sum := md5.Sum(slices.Concat(make([]byte, 16), le32(uint32(len(l.Binding))), l.Binding))
		add(attributeBinding, sum[:])
	}
	if l.Service != "" {
		add(attributeTarget, wide(l.Service))
	}
	add(attributeEnd, nil)
	return list
}

const integrityOffset, payloadOffset = 72, 88

func authenticateMessage(flags uint32, fields ...[]byte) []byte {
	header, payload := slices.Concat([]byte(magic), le32(3)), []byte(nil)
	for _, field := range fields {
		size := le16(uint16(len(field)))
		header = slices.Concat(header, size, size, le32(uint32(payloadOffset+len(payload))))
		payload = append(payload, field...)
	}
	return slices.Concat(header, le32(flags), []byte(version), make([]byte, md5.Size), payload)
}

type challenge struct {
	flags, attributeFlags uint32
	nonce, timestamp      []byte
	// attributes holds those that go back unchanged.
	attributes []byte
}

func parseChallenge(message []byte) (*challenge, error) {
	le := binary.LittleEndian
	if len(message) < 48 || !bytes.HasPrefix(message, []byte(magic)) || le.Uint32(message[8:]) != 2 {
		return nil, errMalformed
	}
	c := &challenge{flags: le.Uint32(message[20:]), nonce: message[24:32]}
	size, offset := uint64(le.Uint16(message[40:])), uint64(le.Uint32(message[44:]))
	if c.flags&flagUnicode == 0 || size > maxTargetInfo || offset+size > uint64(len(message)) {
		return nil, errMalformed
	}
	for rest := message[offset : offset+size]; len(rest) >= 4 && le.Uint16(rest) != attributeEnd; {
		id, end := le.Uint16(rest), 4+int(le.Uint16(rest[2:]))
		if end > len(rest) {
			return nil, errMalformed
		}
		data := rest[4:end]
		if id == attributeTimestamp && len(data) == 8 {
			c.timestamp = data
		}
		switch {
		case id == attributeFlags && len(data) == 4:
			c.attributeFlags = le.Uint32(data)
		case id != attributeBinding && id != attributeTarget: // A relay could plant these to have the answer fit another server.
			c.attributes = append(c.attributes, rest[:end]...)
		}
		rest = rest[end:]
	}
	return c, nil
}

func mac(key []byte, parts ...[]byte) []byte {
	hash := hmac.New(md5.New, key)
	for _, part := range parts {
		hash.Write(part)
	}
	return hash.Sum(nil)
}

func wide(text string) []byte {
	encoded, _ := binary.Append(nil, binary.LittleEndian, utf16.Encode([]rune(text)))
	return encoded
}

func le16(n uint16) []byte { return binary.LittleEndian.AppendUint16(nil, n) }
func le32(n uint32) []byte { return binary.LittleEndian.AppendUint32(nil, n) }
