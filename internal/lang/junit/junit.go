// Package junit writes test results as the JUnit XML that CI systems read.
package junit

import (
	"encoding/xml"
	"strconv"
	"strings"

	"github.com/pinch/pinch/internal/lang/value"
)

// SummaryKey is the key of the last item of saltcheck's results.
const SummaryKey = "TEST RESULTS"

// Case is one test. At most one of its notes is set; with none, it passed.
type Case struct {
	Name    string  `xml:"name,attr"`
	Class   string  `xml:"classname,attr"`
	Time    Seconds `xml:"time,attr"`
	Failure *Note   `xml:"failure"`
	Error   *Note   `xml:"error"`
	Skipped *Note   `xml:"skipped"`
}

// Note says why a test did not pass.
type Note struct {
	Message string `xml:"message,attr"`
	Text    string `xml:",chardata"`
}

// NewNote returns a note whose message is the text's first line.
func NewNote(text string) *Note {
	first, _, _ := strings.Cut(text, "\n")
	return &Note{first, text}
}

// Seconds is a time, which is written without an exponent.
type Seconds float64

// MarshalText implements encoding.TextMarshaler.
func (s Seconds) MarshalText() ([]byte, error) {
	return strconv.AppendFloat(nil, float64(s), 'f', 4, 64), nil
}

// Suite is the tests of one host.
type Suite struct {
	Name string `xml:"name,attr"`
	totals
	Cases []Case `xml:"testcase"`
}

type totals struct {
	Tests    int     `xml:"tests,attr"`
	Failures int     `xml:"failures,attr"`
	Errors   int     `xml:"errors,attr"`
	Skipped  int     `xml:"skipped,attr"`
	Time     Seconds `xml:"time,attr"`
}

func (t *totals) add(c Case) {
	t.Tests++
	t.Time += c.Time
	switch {
	case c.Failure != nil:
		t.Failures++
	case c.Error != nil:
		t.Errors++
	case c.Skipped != nil:
		t.Skipped++
	}
}

// Document returns the XML of some suites.
func Document(suites ...Suite) (string, error) {
	var all struct {
		XMLName xml.Name `xml:"testsuites"`
		totals
		Suites []Suite `xml:"testsuite"`
	}
	for _, suite := range suites {
		for _, c := range suite.Cases {
			suite.add(c)
			all.add(c)
		}
		all.Suites = append(all.Suites, suite)
	}
	text, err := xml.MarshalIndent(all, "", "  ")
	return xml.Header + string(text) + "\n", err
}

// Checks returns the cases in what saltcheck returned on a host, or false if v is something else.
func Checks(host string, v any) ([]Case, bool) {
	items, _ := value.Items(v)
	if len(items) == 0 {
		return nil, false
	}
	if summary, _ := items[len(items)-1].(*value.Dict); !summary.Has(SummaryKey) {
		return nil, false
	}
	var cases []Case
	for _, item := range items[:len(items)-1] {
		states, _ := item.(*value.Dict)
		for _, state := range states.Names() {
			tests, class := states.Dict(state), host+"."+state
			if tests.Len() == 0 {
				cases = append(cases, Case{Name: "missing_test", Class: class, Skipped: NewNote(state + " has no tests")})
			}
			for _, name := range tests.Names() {
				cases = append(cases, check(name, class, tests.Dict(name)))
			}
		}
	}
	return cases, true
}

func check(name, class string, result *value.Dict) Case {
	seconds, _ := result.Get("duration").(float64)
	c := Case{Name: name, Class: class, Time: Seconds(seconds)}
	switch status := result.Text("status"); status {
	case "Pass":
	case "Skip":
		c.Skipped = NewNote(status)
	default:
		if reason := result.Text("reason"); reason != "" {
			status += ": " + reason
		}
		for _, key := range result.Names() {
			if part := result.Dict(key); part != nil {
				status += "\n" + key + ": " + part.Text("status")
			}
		}
		c.Failure = NewNote(status)
	}
	return c
}
