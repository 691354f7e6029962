package pkgrepo

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pinch/pinch/internal/engine"
	"github.com/pinch/pinch/internal/host"
	"github.com/pinch/pinch/internal/lang/bind"
	"github.com/pinch/pinch/internal/lang/lazy"
	"github.com/pinch/pinch/internal/modules/internal/fetch"
)

// Key holds the arguments that give an apt repository's signing key.
type Key struct {
	// The key's salt:// or HTTP(S) URL, or its path (apt).
	KeyURL string `arg:"key_url,off"`
	// The key itself, in ASCII armour (apt).
	KeyText string `arg:"key_text,off"`
	// The ID of the key to get from keyserver, or a list of them (apt).
	KeyID KeyIDs `arg:"keyid"`
	// The server that has keyid (apt).
	KeyServer string `arg:"keyserver,off"`
	// When False, or where there is no apt-key, the key goes to the file that signed-by names (apt).
	AptKey bool `arg:"aptkey" default:"true"`
	// Whether key_url may use plain HTTP (apt).
	AllowInsecureKey bool `arg:"allow_insecure_key" default:"true"`
}

// KeyIDs are the IDs or fingerprints of OpenPGP keys.
type KeyIDs []string

// UnmarshalValue implements bind.Unmarshaler. YAML reads 0x1234ABCD as a number.
func (k *KeyIDs) UnmarshalValue(v any) error {
	items, err := bind.As[[]any](v)
	for _, item := range items {
		id, err := bind.As[string](item)
		if err != nil {
			return err
		}
		if _, isText := item.(string); !isText {
			id = fmt.Sprintf("%08X", item)
		}
		*k = append(*k, id)
	}
	return err
}

func (k KeyIDs) String() string { return strings.Join(k, ", ") }

var keyIDSyntax = lazy.Regexp(`^(0x)?[[:xdigit:]]{8,64}$`)

func (k KeyIDs) validate() error {
	if i := slices.IndexFunc(k, func(id string) bool { return !keyIDSyntax().MatchString(id) }); i >= 0 {
		return fmt.Errorf("the keyid %q is not 8 or more hexadecimal digits", k[i])
	}
	return nil
}

func (k Key) given() bool { return k.KeyURL != "" || k.KeyText != "" || len(k.KeyID) > 0 }

func usesAptKey(job *engine.Job, allowed bool) bool {
	return allowed && job.Host.Which("apt-key") != ""
}

// install puts the key where apt looks for it. Of several, keyid wins, and then key_url.
func (k Key) install(ctx context.Context, job *engine.Job, signedBy string) error {
	viaAptKey := usesAptKey(job, k.AptKey)
	if !viaAptKey && !filepath.IsAbs(signedBy) && (k.given() || !k.AptKey && signedBy == "") {
		return errors.New("without apt-key, the line needs [signed-by=/etc/apt/keyrings/NAME.gpg] to say where its key goes")
	}
	if !k.given() {
		return nil
	}
	if viaAptKey && len(k.KeyID) > 0 && k.KeyID.allTrusted(ctx, job) {
		return nil
	}
	key, err := k.obtain(ctx, job)
	if err != nil {
		return fmt.Errorf("getting the repository's key: %w", err)
	}
	binary, err := dearmour(key)
	if err != nil {
		return err
	}
	if viaAptKey {
		_, err := job.Host.Check(ctx, host.Command{Argv: []string{"apt-key", "add", "-"}, Stdin: strings.NewReader(binary)})
		return err
	}
	// apt tells a keyring's format by its name.
	if strings.HasSuffix(signedBy, ".asc") {
		if key == binary {
			return fmt.Errorf("the key is binary, but apt expects ASCII armour in %s; end the name in .gpg", signedBy)
		}
		return write(signedBy, key)
	}
	return write(signedBy, binary)
}

func (k KeyIDs) allTrusted(ctx context.Context, job *engine.Job) bool {
	return k.validate() == nil && !slices.ContainsFunc(k, func(id string) bool {
		out, err := job.Host.Output(ctx, "apt-key", "export", id)
		return err != nil || !strings.HasPrefix(out, "-----BEGIN PGP")
	})
}

func (k Key) obtain(ctx context.Context, job *engine.Job) (string, error) {
	switch {
	case len(k.KeyID) > 0:
		return k.receive(ctx, job)
	case k.KeyURL == "":
		return k.KeyText, nil
	case !k.AllowInsecureKey && strings.HasPrefix(strings.ToLower(strings.TrimSpace(k.KeyURL)), "http:"):
		return "", errors.New("key_url uses plain HTTP, which allow_insecure_key forbids")
	}
	data, err := fetch.Read(ctx, job, strings.TrimSpace(k.KeyURL))
	return string(data), err
}

// withGPG runs gpg in a home of its own, and leaves neither that nor gpg's daemons behind.
func withGPG(ctx context.Context, job *engine.Job, use func(gpg func(words ...string) (string, error)) error) error {
	home, err := os.MkdirTemp("", host.Scratch(""))
	if err != nil {
		return err
	}
	err = use(func(words ...string) (string, error) {
		return job.Host.Output(ctx, append([]string{"gpg", "--batch", "--homedir", home}, words...)...)
	})
	if _, err := job.Host.Output(context.WithoutCancel(ctx), "gpgconf", "--homedir", home, "--kill", "all"); err != nil {
		job.Log.Debug("could not stop gpg's daemons", "error", err)
	}
	return errors.Join(err, os.RemoveAll(home))
}

func (k Key) receive(ctx context.Context, job *engine.Job) (key string, err error) {
	if k.KeyServer == "" {
		return "", errors.New("keyid needs keyserver")
	}
	if err := k.KeyID.validate(); err != nil {
		return "", err
	}
	err = withGPG(ctx, job, func(gpg func(...string) (string, error)) error {
		if _, err := gpg(append([]string{"--keyserver=" + k.KeyServer, "--keyserver-options=honor-http-proxy", "--recv-keys"}, k.KeyID...)...); err != nil {
			return err
		}
		key, err = gpg(append([]string{"--armor", "--export"}, k.KeyID...)...)
		return err
	})
	return key, err
}

var armouredKey = lazy.Regexp(`(?s)-----BEGIN PGP PUBLIC KEY BLOCK-----(.*?)-----END PGP PUBLIC KEY BLOCK-----`)

// dearmour returns public keys in binary form, and refuses anything else, such as a web server's error page.
func dearmour(key string) (string, error) {
	var binary []byte
	for _, block := range armouredKey().FindAllStringSubmatch(key, -1) {
		var body strings.Builder
		for line := range strings.Lines(block[1]) {
			// Headers have a colon, and the checksum is an equals sign and four characters.
			if line = strings.TrimSpace(line); !strings.Contains(line, ":") && (len(line) != 5 || line[0] != '=') {
				body.WriteString(line)
			}
		}
		decoded, err := base64.StdEncoding.DecodeString(body.String())
		if err != nil {
			return "", fmt.Errorf("the key's ASCII armour is damaged: %w", err)
		}
		binary = append(binary, decoded...)
	}
	if binary != nil {
		key = string(binary)
	}
	// These are the first bytes that a public key packet can have (RFC 9580, section 4.2).
	if key == "" || !slices.Contains([]byte{0x98, 0x99, 0x9a, 0xc6}, key[0]) {
		return "", errors.New("what was given as the repository's key is not an OpenPGP public key")
	}
	return key, nil
}

func (r Removal) removeKeys(ctx context.Context, job *engine.Job) error {
	if err := r.KeyID.validate(); err != nil {
		return err
	}
	for _, id := range r.KeyID {
		var err error
		if usesAptKey(job, r.AptKey) {
			_, err = job.Host.Output(ctx, "apt-key", "del", id)
		} else {
			err = removeKeyring(ctx, job, strings.ToUpper(strings.TrimPrefix(id, "0x")))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

var primaryFingerprint = lazy.Regexp(`(?m)^pub:.*\nfpr:+([[:xdigit:]]+):`)

// removeKeyring removes the keyrings that hold a key, and refuses to take other keys with it.
func removeKeyring(ctx context.Context, job *engine.Job, id string) error {
	files, _ := filepath.Glob("/etc/apt/keyrings/*")
	return withGPG(ctx, job, func(gpg func(...string) (string, error)) error {
		for _, file := range files {
			// A file that is no keyring does not hold the key.
			out, err := gpg("--with-colons", "--show-keys", file)
			if _, ran := errors.AsType[*host.ExitError](err); err != nil && !ran {
				return err
			}
			keys := primaryFingerprint().FindAllStringSubmatch(out, -1)
			if !slices.ContainsFunc(keys, func(match []string) bool { return strings.HasSuffix(match[1], id) }) {
				continue
			}
			if len(keys) > 1 {
				return fmt.Errorf("%s holds other keys too", file)
			}
			if err := os.Remove(file); err != nil {
				return err
			}
		}
		return nil
	})
}
