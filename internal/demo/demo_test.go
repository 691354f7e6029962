package main

import (
	"strings"
	"testing"

	"github.com/pinch/pinch/internal/testbed"
)

func TestDemoChangesThenConverges(t *testing.T) {
	var out strings.Builder
	if err := demo(testbed.Pinch(t), "../../examples/quickstart", &out); err != nil {
		t.Fatalf("%v\n%s", err, &out)
	}
	first, second, _ := strings.Cut(out.String(), "# The second")
	if got := strings.Count(first, "Succeeded: 3 (changed=3)"); got != len(hosts) {
		t.Errorf("the first run changed everything on %d hosts:\n%s", got, first)
	}
	if strings.Count(second, "Succeeded: 3\n") != len(hosts) {
		t.Errorf("the second run did not find every host converged:\n%s", second)
	}
}
