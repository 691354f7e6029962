package pillar

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/pinch/pinch/internal/lang/data"
	"github.com/pinch/pinch/internal/lang/lazy"
	"github.com/pinch/pinch/internal/lang/pyre"
	"github.com/pinch/pinch/internal/lang/render"
	"github.com/pinch/pinch/internal/lang/value"
)

// secretsKey finds a compile's *secrets in the context, where the shared stages add to them.
type secretsKey struct{}

// secrets gathers what must be masked in one host's output.
type secrets struct {
	values []string
	// unparsed holds text that was decrypted before its file was parsed, as under #!gpg|yaml.
	unparsed []string
}

var yamlEscape = lazy.Regexp(`\\(x..|u.{4}|U.{8}|.)`)

// addParsed adds the values that a file's decrypted text turned into.
func (s *secrets) addParsed(parsed any) {
	if len(s.unparsed) == 0 {
		return
	}
	// YAML may fold, indent and unescape a value, so compare only letters and digits, with and without those of escapes.
	written := strings.Join(s.unparsed, "")
	plain := essence(written) + " " + essence(yamlEscape().ReplaceAllString(written, ""))
	for _, leaf := range leaves(parsed, 0) {
		firstLine, _, _ := strings.Cut(strings.TrimSpace(leaf), "\n")
		if strings.Contains(plain, essence(firstLine)) {
			s.values = append(s.values, leaf)
		}
	}
	s.unparsed = nil
}

func essence(text string) string {
	return strings.Map(func(r rune) rune {
		if 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9' {
			return r
		}
		return -1
	}, text)
}

// addKey adds all that lies under a nested key, whose parts may be globs.
func (s *secrets) addKey(root any, key string) {
	pattern, rest, nested := strings.Cut(key, ":")
	if items, ok := value.Items(root); ok {
		for i, item := range items {
			s.addKey(value.NewDict(i, item), key)
			s.addKey(item, key)
		}
	}
	mapping, _ := root.(*value.Dict)
	for name, v := range mapping.All() {
		switch {
		case !pyre.Fnmatch(pattern, value.Str(name)):
		case nested:
			s.addKey(v, rest)
		default:
			s.values = append(s.values, leaves(v, 0)...)
		}
	}
}

// leaves returns the texts and numbers within a value.
func leaves(v any, depth int) []string {
	items, nested := value.Items(v)
	switch v := v.(type) {
	case nil, bool:
		return nil
	case *value.Dict:
		for _, item := range v.All() {
			items = append(items, item)
		}
	default:
		if !nested {
			return []string{value.Raw(v)}
		}
	}
	var found []string
	for i := 0; i < len(items) && depth < value.MaxDepth; i++ {
		found = append(found, leaves(items[i], depth+1)...)
	}
	return found
}

// decrypt runs a decrypting renderer over a value. Lists and mappings change in place.
func (c *compiler) decrypt(ctx context.Context, renderer string, v any) (any, error) {
	allowed := c.Decrypters
	if allowed == nil {
		allowed = []string{"gpg", "age"}
	}
	stage := c.job.Stages[renderer]
	if stage == nil || !slices.Contains(allowed, renderer) {
		return nil, fmt.Errorf("'%s' is not one of the decrypt_pillar_renderers (%s)", renderer, strings.Join(allowed, ", "))
	}
	return stage(ctx, render.File{}, v, "")
}

// decryptOverride applies pillar_enc. A host sends the inline pillar, so it is decrypted only if it is the
// one that the operator gave: otherwise any host could have the controller decrypt another's secrets.
func (c *compiler) decryptOverride(ctx context.Context, renderer string) error {
	encrypted := slices.ContainsFunc(leaves(c.override, 0), hasMessage)
	if encrypted && (renderer != "" || len(c.Decrypt) > 0) && !value.Equal(c.override, c.OperatorPillar.Clone()) {
		return errors.New("only the pillar= of the command line can be encrypted, not one that a state or template makes")
	}
	if renderer == "" {
		return nil
	}
	if _, err := replaceTexts(c.override, nil, restoreLineEnds); err != nil {
		return err
	}
	_, err := c.decrypt(ctx, renderer, c.override)
	return err
}

func hasMessage(text string) bool {
	return strings.Contains(text, beginLine(gpgLabel)) || strings.Contains(text, beginLine(ageLabel))
}

// restoreLineEnds reads a command line's \n around a message too, where it would otherwise join the secret.
func restoreLineEnds(v any) (any, error) {
	if text, ok := v.(string); ok && hasMessage(text) {
		return strings.ReplaceAll(text, `\n`, "\n"), nil
	}
	return v, nil
}

// decryptKeys decrypts the keys that the option decrypt_pillar lists.
func (c *compiler) decryptKeys(ctx context.Context, pillar *value.Dict) {
	for _, item := range c.Decrypt {
		renderers, ok := item.(*value.Dict)
		if !ok {
			renderers = value.NewDict(value.Str(item), c.DecryptDefault)
		}
		for _, key := range renderers.Names() {
			found, ok := data.Traverse(pillar, key, c.DecryptDelimiter)
			if !ok {
				continue
			}
			renderer := renderers.Text(key)
			if renderer == "" {
				renderer = c.DecryptDefault
			}
			if plain, err := c.decrypt(ctx, renderer, found); err != nil {
				c.fail(err, "The pillar key '%s' could not be decrypted", key)
			} else if !value.Equal(plain, found) {
				data.Set(pillar, key, c.DecryptDelimiter, plain)
			}
		}
	}
}
