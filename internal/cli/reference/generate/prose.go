package main

import (
	"regexp"
	"slices"
	"strings"
)

// continuation is a line end within a paragraph.
var continuation = regexp.MustCompile(`(?m)^(\S.*)\n(\S)`)

// prose turns a Go comment into one for users: a paragraph a line, without the Go name that it starts with.
func prose(comment, goName string) string {
	text := strings.TrimSpace(comment)
	for continuation.MatchString(text) {
		text = continuation.ReplaceAllString(text, "$1 $2")
	}
	return capitalised(withoutSubject(strings.ReplaceAll(text, "\t", "    "), goName))
}

// withoutSubject leaves a comment whose first word merely happens to be the name, as in "Force the removal".
func withoutSubject(text, name string) string {
	if rest, ok := strings.CutPrefix(text, name+", "); ok {
		return rest
	}
	rest, ok := strings.CutPrefix(text, name+" ")
	if !ok {
		return text
	}
	verb, object, _ := strings.Cut(rest, " ")
	isVerb := strings.HasSuffix(strings.TrimRight(verb, ",.:"), "s") && verb != "this" && verb != "its" && !strings.HasPrefix(object, "are ")
	switch {
	case verb == "is" || verb == "are" || verb == "holds":
		return object
	case isVerb || !isCapital(name) || slices.Contains([]string{"also", "can", "may", "must", "only"}, verb):
		return rest
	}
	return text
}

func isCapital(word string) bool { return word != "" && word[0] >= 'A' && word[0] <= 'Z' }

// capitalised leaves a first word that is a name, such as state.apply or dir_mode.
func capitalised(text string) string {
	first, _, _ := strings.Cut(text, " ")
	if text == "" || text[0] < 'a' || text[0] > 'z' || strings.ContainsAny(strings.TrimRight(first, ".:"), "._:/") {
		return text
	}
	return strings.ToUpper(text[:1]) + text[1:]
}
