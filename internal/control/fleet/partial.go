package fleet

import (
	"fmt"
	"strings"

	"github.com/pinch/pinch/internal/lang/value"
	"github.com/pinch/pinch/internal/wire"
)

// maxPartial bounds the bytes of a host's results that are held in case its link is cut.
const maxPartial = 64 << 20

// partialRun is what a host has reported of a state run so far.
type partialRun struct {
	finished value.Dict
	running  string // a state's key
	size     int
}

// start notes the state that is running, and describes it.
func (p *partialRun) start(state *wire.StateStarted) string {
	p.running = state.Key
	return describeState(state)
}

func describeState(state *wire.StateStarted) string {
	module, id, _, function := splitKey(state.Key)
	return fmt.Sprintf("%d/%d %s.%s %s", state.Number, state.Total, module, function, id)
}

func (p *partialRun) finish(state *wire.StateFinished) {
	if state.Key == p.running {
		p.running = ""
	}
	if p.size += len(state.Key) + state.Result.Weight(); p.size < maxPartial {
		p.finished.Set(state.Key, state.Result.Any)
	}
}

// cutShort returns the states that finished, and after them a failed one, so that nobody takes the run for complete.
func (p *partialRun) cutShort(cause error) Result {
	key, comment := p.running, "The outcome of this state is unknown, and the later ones were not reported: "
	if key == "" {
		if p.finished.Len() == 0 {
			return failure(codeConnection, cause)
		}
		key, comment = "pinch_|-connection_|-connection_|-lost", "The remaining states were not reported: "
	}
	_, id, name, _ := splitKey(key)
	p.finished.Set(key, value.NewDict(
		"name", name, "changes", value.NewDict(), "result", false, "comment", comment+cause.Error(),
		"__sls__", nil, "__id__", id, "__run_num__", p.finished.Len(),
	))
	return Result{Value: &p.finished, Code: codeConnection, Err: cause}
}

func splitKey(key string) (module, id, name, function string) {
	parts := append(strings.SplitN(key, "_|-", 4), "", "", "")
	return parts[0], parts[1], parts[2], parts[3]
}
