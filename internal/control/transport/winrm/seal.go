package winrm

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/pinch/pinch/internal/control/transport/winrm/ntlm"
)

// MS-WSMV frames an encrypted message as something like MIME, but with tabs before headers and no blank line after them.
const (
	sealProtocol = "application/HTTP-SPNEGO-session-encrypted"
	sealedType   = `multipart/encrypted;protocol="` + sealProtocol + `";boundary="Encrypted Boundary"`
	boundary     = "--Encrypted Boundary"
	payloadStart = "Content-Type: application/octet-stream\r\n"
	payloadEnd   = boundary + "--"
)

func seal(session *ntlm.Session, envelope []byte) []byte {
	body := fmt.Appendf(nil, "%s\r\n\tContent-Type: %s\r\n\tOriginalContent: type=%s;Length=%d\r\n%[1]s\r\n\t%[5]s",
		boundary, sealProtocol, soapType, len(envelope), payloadStart)
	body = binary.LittleEndian.AppendUint32(body, ntlm.SignatureSize)
	return append(append(body, session.Seal(envelope)...), payloadEnd+"\r\n"...)
}

func isSealed(header http.Header) bool {
	return strings.HasPrefix(strings.ToLower(header.Get("Content-Type")), "multipart/encrypted")
}

// unseal need not check the frame's lengths, since the signature covers the message.
func unseal(session *ntlm.Session, body []byte) ([]byte, error) {
	const signatureLength = 4
	_, payload, _ := bytes.Cut(body, []byte(payloadStart))
	end := bytes.LastIndex(payload, []byte(payloadEnd))
	if end < signatureLength {
		return nil, errors.New("it is not encrypted")
	}
	return session.Unseal(payload[signatureLength:end])
}
