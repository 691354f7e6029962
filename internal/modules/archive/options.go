package archive

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/pinch/pinch/internal/lang/lazy"
	"github.com/pinch/pinch/internal/lang/shell"
)

var (
	stripOption = lazy.Regexp(`--strip(?:-components)?(?:\s+|=)["']?(\d+)["']?`)
	// plainOption asks for nothing that Pinch does not do anyway.
	plainOption = lazy.Regexp(`^(-?[xvfzjJap]+|--(extract|verbose|gzip|gunzip|bzip2|xz|lzma|zstd|auto-compress|overwrite))$`)
)

// options is what a state's `options` ask of the extraction.
type options struct {
	words       []string
	strip       int
	noSameOwner bool
	// foreign is set if only the host's tar or unzip can honour them.
	foreign bool
}

func parseOptions(text, format string) (o options, err error) {
	if o.words, err = shell.Split(text); err != nil {
		return o, fmt.Errorf("options: %w", err)
	}
	if format == "zip" {
		o.foreign = slices.ContainsFunc(o.words, func(word string) bool { return word != "-o" && word != "-q" })
		return o, nil
	}
	if found := stripOption().FindStringSubmatch(text); found != nil {
		o.strip, err = strconv.Atoi(found[1])
	}
	for _, word := range strings.Fields(stripOption().ReplaceAllString(text, "")) {
		if word == "--no-same-owner" {
			o.noSameOwner = true
		} else if !plainOption().MatchString(word) {
			o.foreign = true
		}
	}
	return o, err
}

// command returns the command that extracts an archive into the working directory.
func (o options) command(from reader) []string {
	if from.format == "zip" {
		return slices.Concat([]string{"unzip"}, o.words, []string{from.file})
	}
	letters, words := "x", o.words
	if len(words) > 0 && !strings.HasPrefix(words[0], "-") {
		letters, words = letters+strings.NewReplacer("x", "", "f", "").Replace(words[0]), words[1:]
	}
	return slices.Concat([]string{"tar", letters}, words, []string{"-f", from.file})
}
