package ntlm

import (
	"crypto/hmac"
	"crypto/md5"
	"crypto/rc4"
	"errors"
	"slices"
)

// SignatureSize is the length of the signature that starts a sealed message.
const SignatureSize = 16

// Session encrypts and signs the messages of one connection, which must be taken in order.
type Session struct{ out, in direction }

type direction struct {
	signingKey []byte
	cipher     *rc4.Cipher
	sequence   uint32
}

func newSession(key []byte) *Session {
	derive := func(way string) direction {
		signing := md5.Sum(slices.Concat(key, []byte("session key to "+way+" signing key magic constant\x00")))
		sealing := md5.Sum(slices.Concat(key, []byte("session key to "+way+" sealing key magic constant\x00")))
		return direction{signingKey: signing[:], cipher: newCipher(sealing[:])}
	}
	return &Session{out: derive("client-to-server"), in: derive("server-to-client")}
}

func newCipher(key []byte) *rc4.Cipher {
	cipher, _ := rc4.NewCipher(key) // Only a key's length can be wrong, and these are hashes.
	return cipher
}

// Seal returns a signature, and after it the message encrypted.
func (s *Session) Seal(message []byte) []byte {
	sealed := make([]byte, SignatureSize+len(message))
	s.out.cipher.XORKeyStream(sealed[SignatureSize:], message)
	copy(sealed, s.out.sign(message))
	return sealed
}

// Unseal returns the message that the server sealed. After an error, the session is of no use.
func (s *Session) Unseal(sealed []byte) ([]byte, error) {
	if len(sealed) >= SignatureSize {
		message := make([]byte, len(sealed)-SignatureSize)
		s.in.cipher.XORKeyStream(message, sealed[SignatureSize:])
		if hmac.Equal(sealed[:SignatureSize], s.in.sign(message)) {
			return message, nil
		}
	}
	return nil, errors.New("its NTLM signature is wrong")
}

func (d *direction) sign(message []byte) []byte {
	sequence := le32(d.sequence)
	d.sequence++
	checksum := mac(d.signingKey, sequence, message)[:8]
	d.cipher.XORKeyStream(checksum, checksum)
	return slices.Concat(le32(1), checksum, sequence)
}
