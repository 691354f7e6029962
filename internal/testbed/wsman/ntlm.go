package wsman

import (
	"bytes"
	"crypto/hmac"
	"crypto/md5"
	"crypto/rand"
	"crypto/rc4"
	"crypto/sha256"
	"crypto/sha512"
	"crypto/tls"
	"encoding/binary"
	"errors"
	"strings"
	"time"

	"golang.org/x/crypto/md4" //nolint:staticcheck // NTLM is defined on MD4
	"golang.org/x/text/encoding/unicode"
)

// The bits of NegotiateFlags (MS-NLMP 2.2.2.5).
const (
	// Unicode, a target that is a domain, NTLM, and target information.
	alwaysGranted = 0x00810205
	// Signing, sealing, always signing, extended session security, version, 128 and 56 bits, and key exchange.
	grantedIfAsked = 0xe2088030
	// Signing, sealing, extended session security, 128 bits and key exchange.
	confidential = 0x60080030
	keyExchange  = 0x40000000
)

// acceptor is the server's side of one NTLMv2 login (MS-NLMP 3.2.5).
type acceptor struct {
	negotiate, challenge []byte
	// These are set by a login that allows sealing.
	fromClient, toClient *sealer
}

// field says where a part of a message's payload is.
type field struct {
	Len, MaxLen uint16
	Offset      uint32
}

func (f field) in(message []byte) []byte {
	if end := int64(f.Offset) + int64(f.Len); end <= int64(len(message)) {
		return message[f.Offset:end]
	}
	return nil
}

func messageType(message []byte) byte {
	if len(message) < 16 || !bytes.HasPrefix(message, []byte("NTLMSSP\x00")) {
		return 0
	}
	return message[8]
}

func pack(parts ...any) []byte {
	var packed bytes.Buffer
	for _, part := range parts {
		_ = binary.Write(&packed, binary.LittleEndian, part)
	}
	return packed.Bytes()
}

func toUTF16(text string) []byte {
	encoded, _ := unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM).NewEncoder().Bytes([]byte(text))
	return encoded
}

func fromUTF16(data []byte) string {
	decoded, _ := unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM).NewDecoder().Bytes(data)
	return string(decoded)
}

func newAcceptor(negotiate []byte) *acceptor {
	const headerSize, secondsFrom1601 = 56, 11644473600
	pair := func(id uint16, data []byte) []byte { return pack(id, uint16(len(data)), data) }
	name := toUTF16(Domain)
	info := pack(pair(2, name), pair(1, toUTF16("WIN1")), pair(4, toUTF16(DNSDomain)),
		pair(7, pack((time.Now().Unix()+secondsFrom1601)*1e7)), pair(0, nil))
	nameSize, infoSize := uint16(len(name)), uint16(len(info))
	return &acceptor{negotiate: negotiate, challenge: pack(
		[]byte("NTLMSSP\x00"), uint32(2), field{nameSize, nameSize, headerSize},
		binary.LittleEndian.Uint32(negotiate[12:])&grantedIfAsked|alwaysGranted, []byte(rand.Text()[:8]), uint64(0),
		field{infoSize, infoSize, headerSize + uint32(nameSize)}, []byte{10, 0, 0x39, 0x38, 0, 0, 0, 15}, name, info,
	)}
}

// accept checks an AUTHENTICATE_MESSAGE. If the channel has a certificate, the message must be bound to it.
func (a *acceptor) accept(message []byte, passwordOf func(user, domain string) (string, bool), certificate *tls.Certificate) error {
	var header struct {
		_                                             [12]byte
		LM, NT, Domain, User, Workstation, SessionKey field
		Flags                                         uint32
	}
	const proofSize, pairsOffset = 16, 44
	_, err := binary.Decode(message, binary.LittleEndian, &header)
	response := header.NT.in(message)
	if err != nil || messageType(message) != 3 || len(response) < pairsOffset {
		return errors.New("not an NTLMv2 response")
	}
	user, domain := fromUTF16(header.User.in(message)), fromUTF16(header.Domain.in(message))
	password, known := passwordOf(user, domain)
	ntHash := md4.New()
	ntHash.Write(toUTF16(password))
	responseKey := hmacMD5(ntHash.Sum(nil), toUTF16(strings.ToUpper(user)+domain))
	proof := hmacMD5(responseKey, pack(a.challenge[24:32], response[proofSize:]))
	if !known || !bytes.Equal(proof, response[:proofSize]) {
		return errors.New("wrong user or password")
	}
	sessionKey := hmacMD5(responseKey, proof)
	if header.Flags&keyExchange != 0 {
		sessionKey = crypt(newRC4(sessionKey), header.SessionKey.in(message))
	}
	pairs := pairsIn(response[pairsOffset:])
	if flags := pairs[6]; len(flags) == 4 && flags[0]&2 != 0 {
		blanked := pack(message[:72], [16]byte{}, message[88:])
		if !bytes.Equal(message[72:88], hmacMD5(sessionKey, pack(a.negotiate, a.challenge, blanked))) {
			return errors.New("wrong MIC")
		}
	}
	if certificate != nil && !bytes.Equal(pairs[10], bindingsOf(certificate)) {
		return errors.New("wrong channel bindings")
	}
	if header.Flags&confidential == confidential {
		a.fromClient, a.toClient = newSealer(sessionKey, "client-to-server"), newSealer(sessionKey, "server-to-client")
	}
	return nil
}

func pairsIn(list []byte) map[uint16][]byte {
	pairs := map[uint16][]byte{}
	for reader := bytes.NewBuffer(list); ; {
		var pair struct{ ID, Len uint16 }
		if binary.Read(reader, binary.LittleEndian, &pair) != nil || pair.ID == 0 {
			return pairs
		}
		pairs[pair.ID] = reader.Next(int(pair.Len))
	}
}

// bindingsOf hashes a gss_channel_bindings_struct that holds RFC 5929's tls-server-end-point.
func bindingsOf(certificate *tls.Certificate) []byte {
	data := pack([]byte("tls-server-end-point:"), sha256.Sum256(certificate.Leaf.Raw))
	if strings.Contains(certificate.Leaf.SignatureAlgorithm.String(), "SHA384") {
		data = pack([]byte("tls-server-end-point:"), sha512.Sum384(certificate.Leaf.Raw))
	}
	return pack(md5.Sum(pack([4]uint32{}, uint32(len(data)), data)))
}

// sealer protects the messages that go one way (MS-NLMP 3.4).
type sealer struct {
	signKey []byte
	handle  *rc4.Cipher
	seqNum  uint32
}

func newSealer(sessionKey []byte, mode string) *sealer {
	key := func(use string) []byte {
		return pack(md5.Sum(pack(sessionKey, []byte("session key to "+mode+" "+use+" key magic constant"), byte(0))))
	}
	return &sealer{signKey: key("signing"), handle: newRC4(key("sealing"))}
}

func (s *sealer) signature(message []byte) []byte {
	defer func() { s.seqNum++ }()
	return pack(uint32(1), crypt(s.handle, hmacMD5(s.signKey, pack(s.seqNum, message))[:8]), s.seqNum)
}

func (s *sealer) wrap(message []byte) (signature, encrypted []byte) {
	encrypted = crypt(s.handle, message)
	return s.signature(message), encrypted
}

// unwrap returns nil if the signature is wrong.
func (s *sealer) unwrap(signature, encrypted []byte) []byte {
	if message := crypt(s.handle, encrypted); bytes.Equal(signature, s.signature(message)) {
		return message
	}
	return nil
}

func hmacMD5(key, data []byte) []byte {
	hash := hmac.New(md5.New, key)
	hash.Write(data)
	return hash.Sum(nil)
}

func newRC4(key []byte) *rc4.Cipher {
	handle, _ := rc4.NewCipher(key) // Every key here is 16 bytes.
	return handle
}

func crypt(handle *rc4.Cipher, data []byte) []byte {
	out := make([]byte, len(data))
	handle.XORKeyStream(out, data)
	return out
}
