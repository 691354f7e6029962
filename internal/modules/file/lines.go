package file

import (
	"strings"

	"github.com/pinch/pinch/internal/host"
	"github.com/pinch/pinch/internal/lang/value"
)

// textList returns a list's items as text, or the value itself if it is no list.
func textList(v any) []string {
	items, ok := value.Items(v)
	if !ok {
		items = []any{v}
	}
	texts := make([]string, len(items))
	for i, item := range items {
		texts[i] = value.Raw(item)
	}
	return texts
}

// splitLines returns a text's lines without their ends, which are \n, \r\n or \r.
func splitLines(text string) []string {
	if text == "" {
		return nil
	}
	text = strings.ReplaceAll(strings.ReplaceAll(text, "\r\n", "\n"), "\r", "\n")
	return strings.Split(strings.TrimSuffix(text, "\n"), "\n")
}

func joinLines(lines []string, end string) string {
	if len(lines) == 0 {
		return ""
	}
	return strings.Join(lines, end) + end
}

// lineEnd returns the ending of a text's first line, and the system's if there is none.
func lineEnd(text string) string {
	if first, _, found := strings.Cut(text, "\n"); !found {
		return host.LineEnd()
	} else if strings.HasSuffix(first, "\r") {
		return "\r\n"
	}
	return "\n"
}

// terminated returns a text whose last line, if there is one, has an ending.
func terminated(text string) string {
	if text == "" || strings.HasSuffix(text, "\n") {
		return text
	}
	return text + lineEnd(text)
}

// bare returns a line without its ending.
func bare(line string) string { return strings.TrimRight(line, "\r\n") }

// onlyCRLF reports whether a text has line ends, and all of them are CRLF.
func onlyCRLF(text string) bool {
	ends := strings.Count(text, "\n")
	return ends > 0 && ends == strings.Count(text, "\r\n") && !strings.Contains(text, "\r\r")
}
