// Package diff writes the unified diffs that states report.
package diff

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/pmezard/go-difflib/difflib"
)

const (
	// contextLines is how many unchanged lines surround a change.
	contextLines = 3
	// exactLines is the longest text that is matched whole, as Python does. That can take quadratic time.
	exactLines = 2048
	// windowLines is how far ahead a longer text is first searched for the next match.
	windowLines = 256
)

// Unified returns the diff of two texts as Salt's file states show it, or "" if they are the same.
func Unified(before, after string) string { return Named("", "", before, after) }

// Named is Unified with file names in the header.
func Named(beforeName, afterName, before, after string) string {
	if before == after {
		return ""
	}
	a, b := slices.Collect(strings.Lines(before)), slices.Collect(strings.Lines(after))
	var out strings.Builder
	fmt.Fprintf(&out, "--- %s\n+++ %s\n", beforeName, afterName)
	for edits := editsOf(a, b); len(edits) > 0; {
		n := 1
		for n < len(edits) && edits[n].I1-edits[n-1].I2 <= 2*contextLines {
			n++
		}
		writeHunk(&out, a, b, edits[:n])
		edits = edits[n:]
	}
	return out.String()
}

// editsOf returns the ranges of a that are replaced by ranges of b.
func editsOf(a, b []string) []difflib.OpCode {
	var edits []difflib.OpCode
	i, j := 0, 0
	for _, match := range append(matches(a, b), difflib.Match{A: len(a), B: len(b)}) {
		if match.A > i || match.B > j {
			edits = append(edits, difflib.OpCode{I1: i, I2: match.A, J1: j, J2: match.B})
		}
		i, j = match.A+match.Size, match.B+match.Size
	}
	return edits
}

// matches returns the runs of lines that the texts share. Long texts are matched
// a window at a time, which is linear, and right though not always shortest.
func matches(a, b []string) []difflib.Match {
	if max(len(a), len(b)) <= exactLines {
		return matchWhole(a, b)
	}
	var all []difflib.Match
	for i, j, window := 0, 0, windowLines; i < len(a) && j < len(b); {
		found := matchWhole(a[i:min(i+window, len(a))], b[j:min(j+window, len(b))])
		switch {
		case len(found) > 0:
			for _, match := range found {
				all = append(all, difflib.Match{A: i + match.A, B: j + match.B, Size: match.Size})
			}
			last := all[len(all)-1]
			i, j, window = last.A+last.Size, last.B+last.Size, windowLines
		case window < exactLines:
			window *= 2
		default:
			i, j = i+window, j+window
		}
	}
	return all
}

func matchWhole(a, b []string) []difflib.Match {
	blocks := difflib.NewMatcher(a, b).GetMatchingBlocks()
	return blocks[:len(blocks)-1] // the last one only marks the end
}

func writeHunk(out *strings.Builder, a, b []string, edits []difflib.OpCode) {
	first, last := edits[0], edits[len(edits)-1]
	lead, trail := min(contextLines, first.I1), min(contextLines, len(a)-last.I2)
	fmt.Fprintf(out, "@@ -%s +%s @@\n", span(first.I1-lead, last.I2+trail), span(first.J1-lead, last.J2+trail))
	at := first.I1 - lead
	for _, edit := range edits {
		writeLines(out, ' ', a[at:edit.I1])
		writeLines(out, '-', a[edit.I1:edit.I2])
		writeLines(out, '+', b[edit.J1:edit.J2])
		at = edit.I2
	}
	writeLines(out, ' ', a[at:at+trail])
}

func span(start, end int) string {
	switch end - start {
	case 0:
		return fmt.Sprintf("%d,0", start)
	case 1:
		return fmt.Sprint(end)
	}
	return fmt.Sprintf("%d,%d", start+1, end-start)
}

// writeLines shows a line that is not UTF-8 as Latin-1, as Salt does.
func writeLines(out *strings.Builder, mark byte, lines []string) {
	for _, line := range lines {
		out.WriteByte(mark)
		if utf8.ValidString(line) {
			out.WriteString(line)
			continue
		}
		for _, c := range []byte(line) {
			out.WriteRune(rune(c))
		}
	}
}
