package packages

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
)

// similarVersions returns two versions that share most parts, since those are the pairs that are hard to order.
func similarVersions(random *rand.Rand, odd []string) (a, b string) {
	pick := func(items ...string) string { return items[random.IntN(len(items))] }
	part := func() string {
		return pick(append([]string{"", ".", ".", "..", "+", "~"}, odd...)...) + pick("0", "1", "01", "9", "10", "a", "B", "rc", "18446744073709551616")
	}
	parts := []string{pick("", "", "0:", "2:"), pick("0", "1"), part(), part(), part(), "-1", part()}
	other := slices.Clone(parts)
	switch i := random.IntN(len(parts)); i {
	case 0:
		other[0] = pick("", "0:", "1:", "10:")
	case 1, 5:
		other[4] = pick("", ".", "~", other[4]+".")
	default:
		other[i] = pick("", part(), part())
	}
	return strings.Join(parts, ""), strings.Join(other, "")
}

// checkOrder compares pkg.version_cmp with the package manager's own tool.
func (pm packageManager) checkOrder(m machine) {
	const count = 200
	random := rand.New(rand.NewPCG(1, 2))
	var pairs, calls []string
	for range count {
		a, b := similarVersions(random, map[string][]string{"dnf": {"^", "_"}, "pacman": {"_"}}[pm.name])
		pairs = append(pairs, a+" "+b)
		calls = append(calls, fmt.Sprintf("{{ salt['pkg.version_cmp']('%s', '%s') }}", a, b))
	}
	want := strings.Fields(m.sh("while read -r a b; do " + pm.compare + "; done <<'END'\n" + strings.Join(pairs, "\n") + "\nEND"))
	m.write("salt/order.sls", "orders: ["+strings.Join(calls, ", ")+"]")
	var got struct{ Orders []int }
	m.call(&got, "slsutil.renderer", "salt://order.sls")
	if len(want) != count || len(got.Orders) != count {
		m.Fatalf("got %d orders and the tool's %d, want %d of each", len(got.Orders), len(want), count)
	}
	for i, pair := range pairs {
		if strconv.Itoa(got.Orders[i]) != want[i] {
			m.Errorf("%s: got %d, but the tool says %s", pair, got.Orders[i], want[i])
		}
	}
}
