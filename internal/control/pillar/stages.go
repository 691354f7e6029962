package pillar

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"time"
	"unicode/utf8"

	"filippo.io/age"
	"filippo.io/age/armor"

	"github.com/pinch/pinch/internal/control/config"
	"github.com/pinch/pinch/internal/host"
	"github.com/pinch/pinch/internal/lang/render"
	"github.com/pinch/pinch/internal/lang/source"
	"github.com/pinch/pinch/internal/lang/value"
)

// gpgTimeout leaves time to type a passphrase or touch a token.
const gpgTimeout = 2 * time.Minute

// The labels follow BEGIN and END in each format's armour.
const (
	gpgLabel = "PGP MESSAGE"
	ageLabel = "AGE ENCRYPTED FILE"
)

func beginLine(label string) string { return "-----BEGIN " + label + "-----" }

// Stages returns the renderers gpg and age, for the master's options.
// They remember what they have decrypted, so make them once for all hosts.
func Stages(opts *value.Dict) map[string]render.Stage {
	baseDir := opts.Text("pinch_base_dir")
	configDir := config.Resolve(baseDir, cmp.Or(opts.Text("config_dir"), "/etc/salt"))
	identityFile := identityPath(baseDir, configDir, opts)
	identities := sync.OnceValues(func() ([]age.Identity, error) { return readIdentities(identityFile) })
	keydir := sync.OnceValue(func() string {
		if named := opts.Text("gpg_keydir"); named != "" {
			return config.Resolve(baseDir, named)
		}
		usual := filepath.Join(configDir, "gpgkeys")
		if _, err := os.Stat(usual); err != nil {
			return "" // the user's own keyring
		}
		return usual
	})
	mustSucceed, given := opts.Lookup("gpg_decrypt_must_succeed")
	gpg := &cipher{
		label:   gpgLabel,
		lenient: given && !value.Truth(mustSucceed),
		open:    func(ctx context.Context, message string) (string, error) { return openGPG(ctx, keydir(), message) },
	}
	ageFile := &cipher{
		label: ageLabel,
		open:  func(_ context.Context, message string) (string, error) { return openAge(identities, message) },
	}
	return map[string]render.Stage{"gpg": gpg.stage(), "age": ageFile.stage()}
}

// cipher decrypts the armoured messages of one format.
type cipher struct {
	label   string
	lenient bool // leave a message that cannot be decrypted as it is
	open    func(ctx context.Context, message string) (string, error)

	pattern func() *regexp.Regexp
	opened  sync.Map // message to a func() (string, error) that decrypts it once
}

func (c *cipher) stage() render.Stage {
	c.pattern = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?s)` + beginLine(c.label) + `.*?-----END ` + c.label + `-----`)
	})
	return func(ctx context.Context, _ render.File, input any, _ string) (any, error) {
		found := &secrets{}
		output, err := replaceTexts(input, nil, func(text any) (any, error) { return c.text(ctx, text, found) })
		if all, ok := ctx.Value(secretsKey{}).(*secrets); ok {
			all.values = append(all.values, found.values...)
			if _, ok := input.(string); ok {
				all.unparsed = append(all.unparsed, found.values...)
			}
		}
		return output, err
	}
}

// replaceTexts replaces, in place, all text and bytes within v. The path leads to v, for errors.
func replaceTexts(v any, path []string, replace func(text any) (any, error)) (_ any, err error) {
	if len(path) > value.MaxDepth {
		return nil, errors.New("the data is nested too deeply")
	}
	switch v := v.(type) {
	case string, value.Bytes:
		replaced, err := replace(v)
		if err != nil && len(path) > 0 {
			err = fmt.Errorf("at the key '%s': %w", strings.Join(path, ":"), err)
		}
		return replaced, err
	case *value.Dict:
		for key, item := range v.All() {
			if item, err = replaceTexts(item, append(path, value.Str(key)), replace); err != nil {
				return nil, err
			}
			v.Set(key, item)
		}
	case *value.List:
		for i, item := range v.Items {
			if v.Items[i], err = replaceTexts(item, append(path, value.Str(int64(i))), replace); err != nil {
				return nil, err
			}
		}
	}
	return v, nil
}

func (c *cipher) text(ctx context.Context, v any, found *secrets) (_ any, err error) {
	text := value.Raw(v)
	if !strings.Contains(text, beginLine(c.label)) {
		return v, nil
	}
	if !c.pattern().MatchString(text) && !c.lenient {
		return nil, fmt.Errorf("the %s has no END line", c.label)
	}
	text = c.pattern().ReplaceAllStringFunc(text, func(message string) string {
		plain, fault := c.once(ctx, message)
		if fault == nil {
			found.values = append(found.values, plain)
			return plain
		}
		if !c.lenient {
			err = cmp.Or(err, fault)
		}
		return message
	})
	// Salt trims binary data too, which corrupts a key that happens to end in that byte.
	if !utf8.ValidString(text) {
		return binary(text, value.Raw(v)), err
	}
	return strings.TrimRight(text, "\n"), err
}

// binary returns decrypted bytes, less the line ends that followed their armour.
func binary(plain, armoured string) value.Bytes {
	after := len(armoured) - len(strings.TrimRight(armoured, "\n"))
	return value.Bytes(plain[:len(plain)-after])
}

func (c *cipher) once(ctx context.Context, message string) (string, error) {
	// A command line carries line ends as \n, and a whole-file pipeline leaves YAML's indentation in.
	var armoured strings.Builder
	for line := range strings.Lines(strings.ReplaceAll(message, `\n`, "\n")) {
		armoured.WriteString(strings.TrimSpace(line) + "\n")
	}
	// One host giving up must not fail the others that wait for this message.
	ctx = context.WithoutCancel(ctx)
	open, _ := c.opened.LoadOrStore(armoured.String(), sync.OnceValues(func() (string, error) { return c.open(ctx, armoured.String()) }))
	return open.(func() (string, error))()
}

func openGPG(ctx context.Context, keydir, message string) (string, error) {
	argv := []string{"gpg", "--batch", "--no-tty", "--quiet", "--status-fd", "2"}
	if keydir != "" {
		argv = append(argv, "--homedir", keydir)
	}
	result, err := host.Runner{}.Run(ctx, host.Command{Argv: append(argv, "--decrypt"), Stdin: strings.NewReader(message), Timeout: gpgTimeout})
	if err != nil {
		return "", fmt.Errorf("running gpg: %w", err)
	}
	// gpg also exits non-zero for a good message whose signer it does not know.
	if result.Code == 0 || strings.Contains(result.Stderr, "[GNUPG:] DECRYPTION_OKAY") && !strings.Contains(result.Stderr, "[GNUPG:] BADSIG") {
		return result.Stdout, nil
	}
	var said []string
	for line := range strings.Lines(result.Stderr) {
		if reason, ok := strings.CutPrefix(line, "gpg: "); ok {
			said = append(said, strings.TrimSpace(reason))
		}
	}
	return "", fmt.Errorf("gpg could not decrypt with the keys in %s (the option gpg_keydir): %s",
		cmp.Or(keydir, "your own keyring"), strings.Join(said, "; "))
}

func identityPath(baseDir, configDir string, opts *value.Dict) string {
	return config.Resolve(baseDir, cmp.Or(opts.Text("age_identity_file"), filepath.Join(configDir, "age.key")))
}

func readIdentities(path string) ([]age.Identity, error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, fmt.Errorf("reading the age_identity_file: %w", err)
	}
	identities, err := age.ParseIdentities(strings.NewReader(source.Text(text)))
	if err != nil {
		return nil, fmt.Errorf("reading the age_identity_file %s: %w", path, err)
	}
	return identities, nil
}

func openAge(identities func() ([]age.Identity, error), message string) (string, error) {
	keys, err := identities()
	if err != nil {
		return "", err
	}
	reader, err := age.Decrypt(armor.NewReader(strings.NewReader(message)), keys...)
	var plain []byte
	if err == nil {
		plain, err = io.ReadAll(reader)
	}
	if err != nil {
		return "", fmt.Errorf("age could not decrypt with the age_identity_file: %w", err)
	}
	return string(plain), nil
}
