package grains_test

import (
	"os"
	"strings"
	"testing"

	"github.com/pinch/pinch/internal/engine"
	"github.com/pinch/pinch/internal/lang/value"
	"github.com/pinch/pinch/internal/modules/grains"
)

func TestSetvalKeepsWhatTheFileHolds(t *testing.T) {
	for before, after := range map[string]string{"zone: a\r\n": "tier: gold\nzone: a\n", "zone: [a\n": "", "- a\n": ""} {
		job := engine.NewJob(engine.Job{
			Registry: engine.NewRegistry(grains.Module()), Grains: value.NewDict(), Opts: value.NewDict("config_dir", t.TempDir()),
		})
		path := grains.File(job.Opts)
		if err := os.WriteFile(path, []byte(before), 0o600); err != nil {
			t.Fatal(err)
		}
		_, err := job.Call(t.Context(), "grains.setval", value.NewArgs("tier", "gold"))
		saved, _ := os.ReadFile(path)
		if after != "" && (err != nil || string(saved) != after || !job.Grains.Has("tier")) {
			t.Errorf("%q became %q: %v", before, saved, err)
		}
		if after == "" && (err == nil || !strings.Contains(err.Error(), path) || string(saved) != before || job.Grains.Has("tier")) {
			t.Errorf("the malformed %q became %q: %v", before, saved, err)
		}
	}
}
