package output

import "strings"

// color holds the parameters of an ANSI escape sequence.
type color string

const (
	plain    color = ""
	red      color = "31"
	green    color = "32"
	cyan     color = "36"
	lightRed color = "1;31"
	yellow   color = "1;33"
)

// page collects lines for people. All text gets onto it through paint, which escapes it.
type page struct {
	Options
	out   strings.Builder
	depth int
}

func (p *page) paint(c color, text string) {
	if text = Escape(text); p.Color && c != plain {
		text = "\x1b[0;" + string(c) + "m" + text + "\x1b[0;0m"
	}
	p.out.WriteString(text)
}

func (p *page) pad(indent int) { p.out.WriteString(strings.Repeat(" ", indent)) }

func (p *page) line(indent int, c color, text string) {
	p.pad(indent)
	p.paint(c, text)
	p.out.WriteByte('\n')
}

// labelled writes text after a label, with its further lines under the first.
func (p *page) labelled(indent int, c color, label, text string) {
	for _, line := range lines(text) {
		p.line(indent, c, label+line)
		label = strings.Repeat(" ", len(label))
	}
}
