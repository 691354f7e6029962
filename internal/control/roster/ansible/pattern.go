package ansible

import (
	"cmp"
	"errors"
	"fmt"
	"net/netip"
	"strconv"
	"strings"

	"github.com/pinch/pinch/internal/control/roster/nodeset"
	"github.com/pinch/pinch/internal/lang/lazy"
)

const letters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"

var (
	withPort  = lazy.Regexp(`^((?:[^:\[\]]|\[[^\]]*\])+):(\d+)$`)
	rangeSpec = lazy.Regexp(`^(\d*|[a-zA-Z]):(\d+|[a-zA-Z])(?::(\d+))?$`)
)

// expand returns the names that a pattern stands for, and its port or 0.
func expand(pattern string) (names []string, port int, err error) {
	if address, err := netip.ParseAddrPort(pattern); err == nil {
		return []string{address.Addr().String()}, int(address.Port()), nil
	}
	if parts := withPort().FindStringSubmatch(pattern); parts != nil {
		if port, err = strconv.Atoi(parts[2]); err != nil {
			return nil, 0, errors.New("its port is too large")
		}
		pattern = parts[1]
	}
	if pattern == "" || pattern == "---" || strings.Contains(pattern, ",") || strings.HasSuffix(pattern, ":") && !strings.HasSuffix(pattern, "::") {
		return nil, 0, errors.New("that is not one name or address")
	}
	names, err = nodeset.Product(pattern, expandRange)
	return names, port, err
}

// expandRange reads first:last or first:last:step, in numbers or in letters.
func expandRange(text string) ([]string, error) {
	parts := rangeSpec().FindStringSubmatch(text)
	if parts == nil {
		return nil, fmt.Errorf("[%s] is not a range such as [01:20], [1:9:2] or [a:f]", text)
	}
	first, last := cmp.Or(parts[1], "0"), parts[2]
	from, to := strings.Index(letters, first), strings.Index(letters, last)
	lettered := from >= 0 && to >= 0
	if lettered {
		first, last = strconv.Itoa(from), strconv.Itoa(to)
	}
	items, err := nodeset.Numbers(first, last, parts[3])
	if err != nil {
		return nil, fmt.Errorf("the range [%s]: %w", text, err)
	}
	if lettered {
		for i, item := range items {
			n, _ := strconv.Atoi(item) // written just above
			items[i] = letters[n : n+1]
		}
	}
	return items, nil
}
