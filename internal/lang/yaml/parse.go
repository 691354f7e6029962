package yaml

import (
	"errors"
	"io"
	"strings"

	goyaml "go.yaml.in/yaml/v4"
)

// maxRepairs bounds how often a text is parsed again, which keeps the time linear.
const maxRepairs = 100

const secondDocument = "expected a single document, but found another; remove this '---'"

// parse returns the root node of the only document, or nil if there is none.
func parse(text string) (*goyaml.Node, error) {
	if err := checkCharacters(text); err != nil {
		return nil, err
	}
	for repairs := 0; ; repairs++ {
		root, err := parseStrictly(text)
		fault, isSyntax := errors.AsType[*goyaml.LoadError](err)
		if !isSyntax {
			return root, err
		}
		if strings.Contains(fault.Message, misplacedValue) {
			return parseLeniently(text, fault)
		}
		repaired := repair(text, fault)
		if repaired == text || repairs == maxRepairs {
			return nil, syntaxError(text, fault)
		}
		text = repaired
	}
}

func parseStrictly(text string) (*goyaml.Node, error) {
	decoder := goyaml.NewDecoder(strings.NewReader(text))
	var first, second goyaml.Node
	if err := decoder.Decode(&first); errors.Is(err, io.EOF) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	if err := decoder.Decode(&second); err == nil {
		return nil, errorAt(&second, secondDocument)
	} else if !errors.Is(err, io.EOF) {
		return nil, err
	}
	return first.Content[0], nil
}

// repair respells what Salt's parser lets pass and the standard does not: "a"#comment, [-] and %YAML 1.2.
// It returns the text unchanged for any other fault.
func repair(text string, fault *goyaml.LoadError) string {
	rest := textFrom(text, fault.Mark)
	before := text[:len(text)-len(rest)]
	switch {
	case strings.Contains(fault.Message, "comment without preceding whitespace") && strings.HasPrefix(rest, "#"):
		return before + " " + rest
	case strings.Contains(fault.Message, "cannot start any token") && strings.HasPrefix(rest, "-"):
		return before + "'-'" + rest[1:]
	case strings.Contains(fault.Message, "incompatible YAML document"):
		return before + strings.Replace(rest, "%YAML 1.2", "%YAML 1.1", 1)
	}
	return text
}

// textFrom returns the text from a line and column on.
func textFrom(text string, mark goyaml.Mark) string {
	for range mark.Line - 1 {
		_, text, _ = strings.Cut(text, "\n")
	}
	column := 0
	for i := range text {
		if column++; column >= mark.Column {
			return text[i:]
		}
	}
	return ""
}
