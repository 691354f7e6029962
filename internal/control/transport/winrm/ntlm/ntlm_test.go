package ntlm

import (
	"bytes"
	"encoding/binary"
	"encoding/hex"
	"strings"
	"testing"
)

// The CHALLENGE_MESSAGE of MS-NLMP 4.2.4.
func publishedChallenge() []byte {
	message, _ := hex.DecodeString("4e544c4d53535000020000000c000c00" + "3800000033828ae20123456789abcdef" + "00000000000000002400240044000000" +
		"060070170000000f5300650072007600" + "6500720002000c0044006f006d006100" + "69006e0001000c005300650072007600" + "6500720000000000")
	return message
}

func TestPublishedExample(t *testing.T) {
	fixed := nonces{client: bytes.Repeat([]byte{0xaa}, 8), sessionKey: bytes.Repeat([]byte{0x55}, 16), timestamp: make([]byte, 8)}
	answer, session, err := Login{User: `Domain\User`, Password: "Password", Seal: true}.answer(publishedChallenge(), fixed)
	if err != nil {
		t.Fatal(err)
	}
	field := func(at int) []byte {
		return answer[binary.LittleEndian.Uint32(answer[at+4:]):][:binary.LittleEndian.Uint16(answer[at:])]
	}
	for _, c := range []struct {
		name string
		got  []byte
		want string
	}{
		{"LMv2 response", field(12), "86c35097ac9cec102554764a57cccc19aaaaaaaaaaaaaaaa"},
		{"NTLMv2 proof", field(20)[:16], "68cd0ab851e51c96aabc927bebef6a1c"},
		{"domain", field(28), "44006f006d00610069006e00"},
		{"user", field(36), "5500730065007200"},
		{"encrypted session key", field(52), "c5dad2544fc9799094ce1ce90bc9d03e"},
		{"sealed message", session.Seal(wide("Plaintext")), "010000007fb38ec5c55d497600000000" + "54e50165bf1936dc996020c1811b0f06fb5f"},
	} {
		if got := hex.EncodeToString(c.got); got != c.want {
			t.Errorf("the %s is %s, not %s", c.name, got, c.want)
		}
	}
}

func TestWeakSealingIsRefused(t *testing.T) {
	for _, flag := range []uint32{flagSeal, flagSign, flag128, flagExtendedSecurity, flagKeyExchange} {
		message := publishedChallenge()
		binary.LittleEndian.PutUint32(message[20:], binary.LittleEndian.Uint32(message[20:])&^flag)
		if answer, _, err := (Login{User: "ann", Seal: true}).Answer(message); answer != nil || err == nil || !strings.Contains(err.Error(), "128-bit") {
			t.Errorf("without the flag %#x: %v", flag, err)
		}
	}
}

func FuzzAnswer(f *testing.F) {
	for size := range len(publishedChallenge()) + 1 {
		f.Add(publishedChallenge()[:size])
	}
	f.Fuzz(func(t *testing.T, challenge []byte) {
		_, session, err := Login{User: "ann", Password: "x", Binding: []byte("b"), Seal: true}.Answer(challenge)
		if err != nil {
			return
		}
		if _, err := session.Unseal(challenge); err == nil {
			t.Error("a message that was never sealed is accepted")
		}
	})
}
