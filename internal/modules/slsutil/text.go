package slsutil

import (
	"context"
	"errors"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/pinch/pinch/internal/engine"
	"github.com/pinch/pinch/internal/lang/serial"
	"github.com/pinch/pinch/internal/lang/value"
)

const maxBannerWidth = 10_000

type serializeArgs struct {
	// The format, such as json, yaml or toml.
	Format string `arg:"serializer,required"`
	// The value to write.
	Value any `arg:"obj,required"`
	// The serializer's options.
	Options *value.Dict `arg:"**"`
}

// serialize writes a value in a format.
func serialize(_ context.Context, _ *engine.Job, args serializeArgs) (string, error) {
	return serial.Serialize(args.Format, args.Value, args.Options)
}

type deserializeArgs struct {
	// The format, such as json, yaml or toml.
	Format string `arg:"serializer,required"`
	// The text to read.
	Text string `arg:"stream_or_string,required"`
	// The serializer's options.
	Options *value.Dict `arg:"**"`
}

// deserialize reads a value from text in a format.
func deserialize(_ context.Context, _ *engine.Job, args deserializeArgs) (any, error) {
	return serial.Deserialize(args.Format, args.Text, args.Options)
}

// The default words are Salt's, so that a file which Salt wrote does not change.
type bannerArgs struct {
	// The width in characters.
	Width int `arg:"width" default:"72"`
	// What starts a comment.
	Comment string `arg:"commentchar" default:"#"`
	// The character of the top and bottom lines.
	Border string `arg:"borderchar" default:"#"`
	// A line to put before the banner, such as /*.
	Start *string `arg:"blockstart"`
	// A line to put after it.
	End *string `arg:"blockend"`
	// The heading.
	Title string `arg:"title" default:"THIS FILE IS MANAGED BY SALT - DO NOT EDIT"`
	// The body.
	Text string `arg:"text" default:"The contents of this file are managed by Salt. Any changes to this file may be overwritten automatically and without warning."`
	// End with a line break.
	Newline bool `arg:"newline"`
}

// banner returns a boxed comment that says a file is managed.
func banner(_ context.Context, _ *engine.Job, args bannerArgs) (string, error) {
	length := utf8.RuneCountInString
	spaces := func(n int) string { return strings.Repeat(" ", max(n, 0)) }
	left, right := strings.TrimRight(args.Comment, " \t"), strings.TrimSpace(args.Comment)
	inner := args.Width - length(left) - length(right) - 2
	if inner <= 0 || args.Width > maxBannerWidth {
		return "", errors.New("the width must leave room for text, and be at most 10000")
	}
	_, first := utf8.DecodeRuneInString(args.Border)
	border := args.Comment + strings.Repeat(args.Border[:first], inner+2) + right
	spacer := args.Comment + spaces(args.Width-2*length(args.Comment)) + args.Comment
	boxed := func(line string, indent int) string {
		return left + " " + spaces(indent) + line + spaces(inner-indent-length(line)) + " " + right
	}

	lines := []string{border, spacer}
	for _, line := range wrap(args.Title, inner) {
		margin := inner - length(line)
		lines = append(lines, boxed(line, margin/2+margin&inner&1)) // as Python's str.center rounds
	}
	lines = append(lines, spacer)
	for _, line := range wrap(args.Text, inner) {
		lines = append(lines, boxed(line, 0))
	}
	lines = append(lines, border)
	if args.Start != nil {
		lines = slices.Insert(lines, 0, *args.Start)
	}
	if args.End != nil {
		lines = append(lines, *args.End)
	}
	if args.Newline {
		lines = append(lines, "")
	}
	return strings.Join(lines, "\n"), nil
}

// wrap breaks text into lines as Python's textwrap does: at spaces, after hyphens, and within a word that fits no line.
func wrap(text string, width int) []string {
	var lines []string
	var line []rune
	flush := func() {
		if trimmed := strings.TrimRight(string(line), " "); trimmed != "" {
			lines = append(lines, trimmed)
		}
		line = nil
	}
	text = strings.NewReplacer("\n", " ", "\r", " ", "\t", " ").Replace(text)
	for _, piece := range regexp.MustCompile(` +|[^ ]*?\pL\pL-\b|[^ ]+`).FindAllString(text, -1) {
		chunk := []rune(piece)
		if len(line)+len(chunk) > width && (len(chunk) <= width || piece[0] == ' ') {
			flush()
		}
		if piece[0] == ' ' && len(line) == 0 && len(lines) > 0 {
			continue
		}
		for len(line)+len(chunk) > width {
			room := width - len(line)
			line, chunk = append(line, chunk[:room]...), chunk[room:]
			flush()
		}
		line = append(line, chunk...)
	}
	flush()
	return lines
}
