package sshclient

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/pinch/pinch/internal/control/transport/remote"
	"golang.org/x/crypto/ssh"
)

const (
	publicKey   = "publickey"
	password    = "password"
	interactive = "keyboard-interactive"
)

// offer is one way to log in.
type offer struct {
	kind   string
	method ssh.AuthMethod
	// identity is set for a key.
	identity *identity
}

// authenticator makes offers to a server one by one, and can say afterwards why none was taken.
type authenticator struct {
	*attempt
	offers []offer

	started      bool
	made         []offer
	serverAllows []string
	// partial counts the offers that were accepted as one of several factors, and partialKey is the last key among them.
	partial      int
	partialKey   ssh.PublicKey
	sentPassword bool
	notes        []string
}

func (a *attempt) authenticator() (*authenticator, error) {
	chosen, others, notes, err := a.pool.keys.identities(a.server.Credentials)
	if err != nil {
		return nil, err
	}
	auth := &authenticator{attempt: a, notes: notes}
	// A password comes before keys that merely happen to be here: those could use up the server's MaxAuthTries.
	auth.offerKeys(chosen)
	if a.server.Password != "" {
		auth.offers = append(auth.offers, offer{kind: password, method: ssh.PasswordCallback(auth.givePassword)}, auth.interactiveOffer())
	}
	auth.offerKeys(others)
	if a.server.Password == "" && a.canAsk() {
		auth.offers = append(auth.offers, auth.interactiveOffer())
	}
	return auth, nil
}

func (a *authenticator) offerKeys(identities []identity) {
	for _, id := range identities {
		a.offers = append(a.offers, offer{kind: publicKey, method: ssh.PublicKeys(signer{id, a}), identity: &id})
	}
}

func (a *authenticator) givePassword() (string, error) {
	a.sentPassword = true
	return string(a.server.Password), nil
}

// interactiveOffer gives the password to the first hidden prompt that asks for one. The rest, such as a one-time code,
// are for the user.
func (a *authenticator) interactiveOffer() offer {
	answered := a.server.Password == ""
	answer := func(instruction, prompt string, hidden bool) (reply string, err error) {
		if hidden && !answered && (!a.canAsk() || !asksForCode(prompt)) {
			answered = true
			return a.givePassword()
		}
		question := remote.Excerpt(instruction + "\n" + prompt)
		// A fleet that lacks the key would otherwise ask for a password host by host.
		if !a.canAsk() || a.server.Password == "" && a.partial == 0 && !asksForCode(prompt) {
			a.notes = append(a.notes, fmt.Sprintf("the server asked %q", question))
			return "", errors.New("no answer")
		}
		a.offClock(func() { reply, err = a.pool.Ask(fmt.Sprintf("(%s) %s ", a.server, question), hidden) })
		return reply, err
	}
	return offer{kind: interactive, method: ssh.KeyboardInteractive(func(_, instruction string, prompts []string, echoes []bool) ([]string, error) {
		replies := make([]string, len(prompts))
		for i, prompt := range prompts {
			var err error
			if replies[i], err = answer(instruction, prompt, !echoes[i]); err != nil {
				return nil, err
			}
		}
		return replies, nil
	})}
}

func asksForCode(prompt string) bool {
	return slices.ContainsFunc([]string{"code", "token", "otp", "one-time"}, func(word string) bool {
		return strings.Contains(strings.ToLower(prompt), word)
	})
}

var errOutOfOffers = errors.New("nothing left to offer")

// next implements ssh.ClientAuthCallback.
func (a *authenticator) next(state *ssh.ClientAuthContext) (ssh.AuthMethod, error) {
	a.started, a.serverAllows = true, state.AllowedMethods
	if len(state.PartialSuccessMethods) > a.partial {
		a.partial, a.partialKey = len(state.PartialSuccessMethods), a.lastKey()
	}
	i := slices.IndexFunc(a.offers, func(o offer) bool {
		return slices.Contains(state.AllowedMethods, o.kind) && slices.Contains(a.server.Methods, o.kind)
	})
	if i < 0 {
		return nil, errOutOfOffers
	}
	chosen := a.offers[i]
	a.made, a.offers = append(a.made, chosen), slices.Delete(a.offers, i, i+1)
	return chosen.method, nil
}

// lastKey returns the key in the latest offer, else the last that was accepted as a factor, else nil.
func (a *authenticator) lastKey() ssh.PublicKey {
	if n := len(a.made); n > 0 && a.made[n-1].identity != nil {
		return a.made[n-1].identity.public
	}
	return a.partialKey
}

// acceptedKey returns the key that logged in, or "".
func (a *authenticator) acceptedKey() string {
	if key := a.lastKey(); key != nil {
		return authorizedKey(key)
	}
	return ""
}

// explain says what was offered in vain, and what to try.
func (a *authenticator) explain(err error) error {
	var keys, causes []string
	for _, made := range a.made {
		if id := made.identity; id != nil && (a.partialKey == nil || !sameKey(a.partialKey, id.public)) {
			keys = append(keys, id.name)
			causes = append(causes, certificateFaults(id, a.server.User)...)
		}
	}
	if a.sentPassword {
		causes = append(causes, "the password was rejected")
	}
	if len(keys) > 0 {
		causes = append(causes, "no key was accepted (tried "+strings.Join(slices.Compact(keys), ", ")+")")
	}
	if len(a.made) == 0 && slices.Contains(a.serverAllows, publicKey) {
		causes = append(causes, "there is no key to offer")
	}
	causes = append(causes, a.notes...)
	switch {
	case !errors.Is(err, errOutOfOffers):
		causes = append(causes, "the server ended the login: "+remote.Excerpt(strings.TrimPrefix(err.Error(), "ssh: handshake failed: ")))
		if len(keys) > 2 {
			causes = append(causes, "name the right key with priv, and set identities_only")
		}
	case !a.sentPassword:
		causes = append(causes, "the server takes "+remote.Excerpt(strings.Join(a.serverAllows, ", "))+a.nextStep())
	}
	denied := fmt.Errorf("permission denied for %s: %s", a.server, strings.Join(causes, "; "))
	if a.sentPassword {
		return denied // Trying a password again and again could lock the account.
	}
	return Transient{denied}
}

func (a *authenticator) nextStep() string {
	if a.server.Password == "" && (slices.Contains(a.serverAllows, password) || slices.Contains(a.serverAllows, interactive)) {
		return ". Check user and priv, or use --askpass (with --key-deploy, only once)"
	}
	return ". Check user and priv"
}

// certificateFaults returns what is plainly wrong with an identity that is a certificate.
func certificateFaults(id *identity, user string) []string {
	cert, ok := id.public.(*ssh.Certificate)
	if !ok {
		return nil
	}
	date := func(seconds uint64) string { return time.Unix(int64(seconds), 0).UTC().Format(time.RFC3339) }
	switch now := uint64(time.Now().Unix()); {
	case now >= cert.ValidBefore:
		return []string{id.name + " expired at " + date(cert.ValidBefore)}
	case now < cert.ValidAfter:
		return []string{id.name + " is not valid until " + date(cert.ValidAfter)}
	case len(cert.ValidPrincipals) > 0 && !slices.Contains(cert.ValidPrincipals, user):
		return []string{id.name + " is for " + strings.Join(cert.ValidPrincipals, ", ")}
	}
	return nil
}
