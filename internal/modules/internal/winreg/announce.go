package winreg

import (
	"sync"

	"github.com/pinch/pinch/internal/engine"
)

type announcement struct{ area string }

// Announce is Broadcast, once, when the job ends: each window may take seconds to answer.
func Announce(job *engine.Job, area string) {
	engine.Shared[sync.Once](job, announcement{area}).Do(func() { job.AtEnd(func() { _ = Broadcast(area) }) })
}
