package api

import (
	"fmt"
	"maps"
	"net/http"
	"runtime"
	"slices"
	"strconv"
	"sync"

	"github.com/pinch/pinch/internal/control/hubclient"
)

// answerCounts counts the API's answers by status.
type answerCounts struct {
	mutex    sync.Mutex
	byStatus map[string]int64
}

func (a *answerCounts) add(status int) {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	if a.byStatus == nil {
		a.byStatus = map[string]int64{}
	}
	a.byStatus[strconv.Itoa(status)]++
}

func (a *answerCounts) all() map[string]int64 {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	return maps.Clone(a.byStatus)
}

// serveMetrics writes Prometheus's text format. It needs no login, so it has totals and no names.
func (s *Server) serveMetrics(w http.ResponseWriter, r *http.Request) {
	keys, err := s.hub.Keys(r.Context())
	if err != nil {
		http.Error(w, "the keys cannot be read", http.StatusServiceUnavailable)
		return
	}
	byState := map[string]int64{string(hubclient.Accepted): 0, string(hubclient.Pending): 0, string(hubclient.Rejected): 0}
	for _, key := range keys {
		byState[string(key.State)]++
	}
	one := func(n int) map[string]int64 { return map[string]int64{"": int64(n)} }
	counts := &s.hub.Counts
	w.Header().Set("Content-Type", "text/plain; version=0.0.4; charset=utf-8")
	for _, m := range []struct {
		name, kind, help, label string
		samples                 map[string]int64
	}{
		{"pinch_hosts_connected", "gauge", "Tunnels that this hub holds.", "", one(s.hub.Connected())},
		{"pinch_keys", "gauge", "Keys of the whole cluster.", "state", byState},
		{"pinch_jobs_total", "counter", "Jobs on hosts that this hub took.", "", map[string]int64{"": counts.Jobs.Load()}},
		{"pinch_results_total", "counter", "Hosts' results in those jobs.", "outcome", map[string]int64{"succeeded": counts.Succeeded.Load(), "failed": counts.Failed.Load()}},
		{"pinch_api_requests_total", "counter", "Answers of the API.", "code", s.answers.all()},
		{"go_goroutines", "gauge", "Goroutines that exist.", "", one(runtime.NumGoroutine())},
	} {
		fmt.Fprintf(w, "# HELP %s %s\n# TYPE %[1]s %[3]s\n", m.name, m.help, m.kind)
		for _, key := range slices.Sorted(maps.Keys(m.samples)) {
			labels := ""
			if m.label != "" {
				labels = fmt.Sprintf("{%s=%q}", m.label, key)
			}
			fmt.Fprintf(w, "%s%s %d\n", m.name, labels, m.samples[key])
		}
	}
}
