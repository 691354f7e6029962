// Package nodeset expands ranges in host names: ClusterShell's node[1-3,7], and the numbers in Ansible's node[1:3].
package nodeset

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/pinch/pinch/internal/lang/lazy"
)

// Limit is the most names that a pattern may stand for.
const Limit = 100_000

var (
	errTooMany = fmt.Errorf("it stands for more than %d hosts", Limit)
	errBracket = errors.New("its brackets do not pair up")

	// operand matches a pattern, and the operator that follows it.
	operand = lazy.Regexp(`^((?:[^,!&^\[\]]|\[[^\[\]]*\])*)([,!&^]|$)`)
	span    = lazy.Regexp(`^(\d+)(?:-(\d+)(?:/(\d+))?)?$`)
)

// Expand returns the names in a node set. Its operators apply from left to right.
func Expand(expr string) ([]string, error) {
	var names []string
	for operator := ","; operator != ""; {
		parts := operand().FindStringSubmatch(expr)
		if parts == nil {
			return nil, errBracket
		}
		pattern := strings.TrimSpace(parts[1])
		switch {
		case pattern == "":
			return nil, errors.New("a name is missing beside an operator")
		case strings.ContainsAny(pattern, "@*?"):
			return nil, fmt.Errorf("'%s' needs ClusterShell's groups; expand it with `nodeset -f` first", pattern)
		}
		more, err := Product(pattern, rangeSet)
		if err != nil {
			return nil, err
		}
		if names = combine(names, operator, more); len(names) > Limit {
			return nil, errTooMany
		}
		operator, expr = parts[2], expr[len(parts[0]):]
	}
	return names, nil
}

func combine(left []string, operator string, right []string) []string {
	const inLeft, inRight, inBoth = 1, 2, 3
	sides := map[string]int{}
	for _, name := range left {
		sides[name] = inLeft
	}
	for _, name := range right {
		if sides[name] == 0 {
			left = append(left, name)
		}
		sides[name] |= inRight
	}
	kept := map[string][]int{",": {inLeft, inRight, inBoth}, "!": {inLeft}, "&": {inBoth}, "^": {inLeft, inRight}}[operator]
	return slices.DeleteFunc(left, func(name string) bool { return !slices.Contains(kept, sides[name]) })
}

// Product returns every name that a pattern makes, given what the text within each pair of brackets stands for.
func Product(pattern string, expand func(string) ([]string, error)) ([]string, error) {
	const longestName = 255
	names := []string{""}
	for {
		head, rest, opened := strings.Cut(pattern, "[")
		inside, tail, closed := strings.Cut(rest, "]")
		if opened != closed || strings.Contains(head, "]") {
			return nil, errBracket
		}
		choices := []string{""}
		if opened {
			var err error
			if choices, err = expand(inside); err != nil {
				return nil, err
			}
		}
		if len(choices) > Limit/len(names) {
			return nil, errTooMany
		}
		var longer []string
		for _, name := range names {
			for _, choice := range choices {
				if len(name)+len(head)+len(choice) > longestName {
					return nil, fmt.Errorf("it makes a name of more than %d characters", longestName)
				}
				longer = append(longer, name+head+choice)
			}
		}
		if names, pattern = longer, tail; !opened {
			return names, nil
		}
	}
}

func rangeSet(text string) ([]string, error) {
	var all []string
	for item := range strings.SplitSeq(text, ",") {
		parts := span().FindStringSubmatch(strings.TrimSpace(item))
		if parts == nil {
			return nil, fmt.Errorf("'%s' is neither a number nor a range such as 1-9 or 1-9/2", item)
		}
		if parts[2] == "" {
			parts[2] = parts[1]
		}
		numbers, err := Numbers(parts[1], parts[2], parts[3])
		if err != nil {
			return nil, fmt.Errorf("the range %s: %w", item, err)
		}
		if all = append(all, numbers...); len(all) > Limit {
			return nil, errTooMany
		}
	}
	return all, nil
}

// Numbers returns at least one number, from first to last, padded as first is. The step may be "".
func Numbers(first, last, step string) ([]string, error) {
	if step == "" {
		step = "1"
	}
	from, errFrom := strconv.ParseUint(first, 10, 62)
	to, errTo := strconv.ParseUint(last, 10, 62)
	by, errBy := strconv.ParseUint(step, 10, 62)
	switch {
	case errors.Join(errFrom, errTo, errBy) != nil || by == 0:
		return nil, errors.New("it needs whole numbers, and a step of at least 1")
	case from > to:
		return nil, errors.New("it runs backwards")
	case len(first) > 1 && first[0] == '0' && len(first) != len(last):
		return nil, errors.New("its ends are padded to different lengths")
	case (to-from)/by >= Limit:
		return nil, errTooMany
	}
	var numbers []string
	for n := from; n <= to; n += by {
		numbers = append(numbers, fmt.Sprintf("%0*d", min(len(first), 255), n))
	}
	return numbers, nil
}
