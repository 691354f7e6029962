package authkeys

import (
	"errors"
	"strings"
)

// unquotedIndex returns where the first of some characters stands outside quotes, or the text's length.
// It also reports whether the quotes before it are closed.
func unquotedIndex(text, characters string) (index int, closed bool) {
	quoted := false
	for i := 0; i < len(text); i++ {
		switch {
		case strings.HasPrefix(text[i:], `\"`):
			i++
		case text[i] == '"':
			quoted = !quoted
		case !quoted && strings.IndexByte(characters, text[i]) >= 0:
			return i, true
		}
	}
	return len(text), !quoted
}

// OptionList returns the key's options, each as it is written.
func (k Key) OptionList() []string {
	var options []string
	for rest := k.Options; rest != ""; {
		end, _ := unquotedIndex(rest, ",")
		options, rest = append(options, rest[:end]), rest[min(end+1, len(rest)):]
	}
	return options
}

// option returns an option's value, without its quotes.
func (k Key) option(name string) (text string, ok bool) {
	for _, option := range k.OptionList() {
		if found, text, _ := strings.Cut(option, "="); strings.EqualFold(found, name) {
			return strings.Trim(text, `"`), true
		}
	}
	return "", false
}

func checkOptions(options string) error {
	if end, closed := unquotedIndex(options, blanks); !closed {
		return errors.New("a quotation in its options is not closed")
	} else if end < len(options) || strings.HasPrefix(options, "#") {
		return errors.New(`its options have a space outside quotes, or start with #; write them as in command="a b"`)
	}
	return nil
}

// StrangeOption returns the first option that OpenSSH 9 does not understand, and refuses the key for, or "".
func (k Key) StrangeOption() string {
	for _, option := range k.OptionList() {
		name, text, valued := strings.Cut(strings.ToLower(option), "=")
		understood := !valued
		switch name {
		case "command", "environment", "expiry-time", "from", "permitlisten", "permitopen", "principals", "tunnel":
			understood = len(text) >= 2 && text[0] == '"' && text[len(text)-1] == '"'
		case "", "restrict", "cert-authority":
		default:
			switch strings.TrimPrefix(name, "no-") {
			case "agent-forwarding", "port-forwarding", "x11-forwarding", "pty", "user-rc", "touch-required", "verify-required":
			default:
				understood = false
			}
		}
		if !understood {
			return option
		}
	}
	return ""
}
