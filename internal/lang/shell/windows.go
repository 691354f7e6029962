package shell

import (
	"errors"
	"strings"
)

// SplitWindows returns the words of a command line, as a C program on Windows gets them.
func SplitWindows(line string) []string {
	var words []string
	var word strings.Builder
	started, quoted := false, false
	for i := 0; i < len(line); i++ {
		switch c := line[i]; {
		case c == '\\':
			run := len(line[i:]) - len(strings.TrimLeft(line[i:], `\`))
			if i += run - 1; !strings.HasPrefix(line[i+1:], `"`) {
				word.WriteString(strings.Repeat(`\`, run))
			} else if word.WriteString(strings.Repeat(`\`, run/2)); run%2 == 1 {
				word.WriteByte('"')
				i++
			}
		case c == '"' && quoted && strings.HasPrefix(line[i+1:], `"`):
			word.WriteByte('"')
			i++
		case c == '"':
			quoted = !quoted
		case !quoted && strings.IndexByte(" \t\r\n", c) >= 0:
			if started {
				words = append(words, word.String())
			}
			word.Reset()
			started = false
			continue
		default:
			word.WriteByte(c)
		}
		started = true
	}
	if started {
		words = append(words, word.String())
	}
	return words
}

// QuoteCmd returns text as one word for cmd.exe, in which nothing is expanded. The text must have no line break.
func QuoteCmd(text string) string {
	const safe = `abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789#$*+-./:?@\_`
	if text != "" && strings.Trim(text, safe) == "" {
		return text
	}
	quoted, backslashes := []byte{'"'}, 0
	for _, c := range []byte(text) {
		switch c {
		case '"':
			quoted = append(quoted, strings.Repeat(`\`, backslashes)+`""`...)
		case '%':
			// Quotes do not stop %NAME%. An empty slice of a variable that is always set parts the sign from the name.
			quoted = append(quoted, "%%cd:~,%"...)
		default:
			quoted = append(quoted, c)
		}
		if backslashes++; c != '\\' {
			backslashes = 0
		}
	}
	return string(quoted) + strings.Repeat(`\`, backslashes) + `"`
}

// CmdLine returns the command line on which cmd.exe runs a command just as it is written.
func CmdLine(command string) (string, error) {
	if command = strings.TrimSpace(command); strings.ContainsAny(command, "\r\n") {
		return "", errors.New("cmd.exe would drop all that follows the first line break; join the lines with &&, or use a script or PowerShell")
	}
	return `cmd.exe /d /e:on /v:off /s /c "` + command + `"`, nil
}

// BatchLine returns the command line on which cmd.exe runs a batch file, whose arguments stay text.
func BatchLine(words []string) (string, error) {
	quoted := make([]string, len(words))
	for i, word := range words {
		quoted[i] = QuoteCmd(word)
	}
	return CmdLine(strings.Join(quoted, " "))
}
