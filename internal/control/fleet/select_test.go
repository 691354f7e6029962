package fleet

import (
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/pinch/pinch/internal/control/config"
	"github.com/pinch/pinch/internal/control/roster"
	"github.com/pinch/pinch/internal/lang/value"
	"github.com/pinch/pinch/internal/lang/yaml"
)

// BenchmarkSelectOneOf10000 reports, as select/parse, the time to read a roster and resolve one target in it,
// over the time just to parse its YAML. The two alternate, so that load weighs on both alike.
func BenchmarkSelectOneOf10000(b *testing.B) {
	check := func(err error) {
		if err != nil {
			b.Fatal(err)
		}
	}
	var text strings.Builder
	for n := range 10_000 {
		fmt.Fprintf(&text, "web%d:\n  host: 10.0.%d.%d\n  user: deploy\n  sudo: True\n  grains: {slot: s%[1]d}\n", n, n/250, n%250+1)
	}
	dir := b.TempDir()
	check(os.WriteFile(filepath.Join(dir, "roster"), []byte(text.String()), 0o600))
	c, err := config.Load(config.Request{WorkDir: dir, Overrides: value.NewDict("config_dir", dir, "root_dir", dir, "ssh_config_file", "none")})
	check(err)
	for _, target := range []roster.Target{{Kind: "glob", Expr: "web7777"}, {Kind: "pcre", Expr: "web7{4}"}, {Kind: "grain", Expr: "slot:s7777"}} {
		b.Run(target.Kind, func(b *testing.B) {
			var parsing, selecting time.Duration
			for b.Loop() {
				start := time.Now()
				_, err := yaml.Load(text.String())
				check(err)
				parsed := time.Now()
				f, err := Open(b.Context(), c, Options{Log: slog.New(slog.DiscardHandler)})
				check(err)
				picked, err := f.Select(b.Context(), target)
				if check(err); len(picked.Hosts) != 1 {
					b.Fatalf("picked %d hosts", len(picked.Hosts))
				}
				_, err = f.Describe(b.Context(), picked.Hosts[0])
				check(err)
				f.Close()
				parsing, selecting = parsing+parsed.Sub(start), selecting+time.Since(parsed)
			}
			b.ReportMetric(float64(selecting)/float64(parsing), "select/parse")
		})
	}
}
