package cp_test

import (
	"os"
	"testing"

	"github.com/pinch/pinch/internal/engine"
	"github.com/pinch/pinch/internal/lang/tree"
	"github.com/pinch/pinch/internal/lang/value"
	"github.com/pinch/pinch/internal/modules/cp"
)

func TestTheCacheEndsWithTheJob(t *testing.T) {
	temporary := t.TempDir()
	t.Setenv("TMPDIR", temporary)
	job := engine.NewJob(engine.Job{Registry: engine.NewRegistry(cp.Module()), Files: tree.Memory{"base": {"app/key": "secret"}}})
	path, err := job.Call(t.Context(), "cp.cache_file", value.NewArgs("salt://app/key"))
	if content, _ := os.ReadFile(value.Str(path)); string(content) != "secret" {
		t.Fatalf("%v holds %q: %v", path, content, err)
	}
	job.End()
	if left, _ := os.ReadDir(temporary); len(left) > 0 {
		t.Errorf("%v is left", left)
	}
}
