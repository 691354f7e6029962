package wsman

import (
	"bytes"
	"encoding/hex"
	"testing"
)

// The example of NTLMv2 in MS-NLMP 4.2.4: its AUTHENTICATE_MESSAGE, and then a sealed message.
func TestPublishedNTLMExample(t *testing.T) {
	unhex := func(text string) []byte {
		data, err := hex.DecodeString(text)
		if err != nil {
			t.Fatal(err)
		}
		return data
	}
	message := unhex("4e544c4d535350000300000018001800" + "6c00000054005400840000000c000c00" + "48000000080008005400000010001000" +
		"5c00000010001000d8000000358288e2" + "0501280a0000000f44006f006d006100" + "69006e00550073006500720043004f00" +
		"4d005000550054004500520086c35097" + "ac9cec102554764a57cccc19aaaaaaaa" + "aaaaaaaa68cd0ab851e51c96aabc927b" +
		"ebef6a1c010100000000000000000000" + "00000000aaaaaaaaaaaaaaaa00000000" + "02000c0044006f006d00610069006e00" +
		"01000c00530065007200760065007200" + "0000000000000000c5dad2544fc97990" + "94ce1ce90bc9d03e")
	login := &acceptor{challenge: append(make([]byte, 24), unhex("0123456789abcdef")...)}
	account := func(password string) func(user, domain string) (string, bool) {
		return func(user, domain string) (string, bool) { return password, user == "User" && domain == "Domain" }
	}
	if login.accept(message, account("password"), nil) == nil {
		t.Error("a wrong password is accepted")
	}
	if login.accept(message, account("Password"), SelfSigned(t)) == nil {
		t.Error("a login that is not bound to the channel is accepted")
	}
	if err := login.accept(message, account("Password"), nil); err != nil {
		t.Fatal(err)
	}
	signature, sealed := unhex("010000007fb38ec5c55d497600000000"), unhex("54e50165bf1936dc996020c1811b0f06fb5f")
	if got := login.fromClient.unwrap(signature, sealed); !bytes.Equal(got, toUTF16("Plaintext")) {
		t.Errorf("unsealed %q", got)
	}
	if login.fromClient.unwrap(signature, sealed) != nil {
		t.Error("a replayed message is accepted")
	}
}
