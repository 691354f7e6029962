package winservice

import (
	"errors"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/pinch/pinch/internal/engine"
)

// fakeManager has what Wine's lacks: dependants, and services that hang or fail. Each needs the next of winrm, web, app and db.
type fakeManager struct {
	manager
	services map[string]*service
	calls    []string
	// fails names the call that fails, and ends the state in which a start leaves a service.
	fails string
	ends  uint32
}

func (m *fakeManager) query(name string) (service, error) { return *m.services[name], nil }

func (m *fakeManager) dependants(name string) ([]string, error) {
	order := []string{"winrm", "web", "app", "db"}
	return slices.DeleteFunc(order[:slices.Index(order, name)], func(other string) bool { return m.services[other].state == stopped }), nil
}

func (m *fakeManager) overWinRM() bool { return true }

func (m *fakeManager) move(verb, name string, to uint32) error {
	if m.calls = append(m.calls, verb+" "+name); m.fails == verb+" "+name {
		return errors.New("refused")
	}
	m.services[name].state = to
	return nil
}

func (m *fakeManager) start(name string) error { return m.move("start", name, m.ends) }
func (m *fakeManager) stop(name string) error  { return m.move("stop", name, stopped) }

func TestControl(t *testing.T) {
	db := patient{named{"db"}, 0}
	for name, c := range map[string]struct {
		prepare      func(*fakeManager)
		action       string
		calls, fault string
	}{
		"dependants follow a restart": {nil, "restart", "stop web, stop app, stop db, start db, start app, start web", ""},
		"a stopped one stays so":      {func(m *fakeManager) { m.services["web"].state = stopped }, "restart", "stop app, stop db, start db, start app", ""},
		"they return after a failure": {func(m *fakeManager) { m.fails = "stop db" }, "restart", "stop web, stop app, stop db, start app, start web", "refused"},
		"a disabled one is spared":    {func(m *fakeManager) { m.services["app"].startType = startDisabled }, "restart", "", "app is disabled"},
		"so is the way in":            {func(m *fakeManager) { m.services["winrm"].state = running }, "restart", "", "came through WinRM"},
		"a stop names them":           {nil, "stop", "", "must be stopped first: web, app"},
		"the agent is spared":         {func(m *fakeManager) { m.services["db"].pid = uint32(os.Getpid()) }, "stop", "", "runs this job"},
		"a start hangs":               {func(m *fakeManager) { m.ends = starting }, "start", "start db", "still in the state 'Start Pending'"},
		"a start fails": {func(m *fakeManager) {
			m.ends, m.services["db"] = stopped, &service{state: stopped, exitCode: serviceSpecificError, ownCode: 7}
		}, "start", "start db", "its own error 7"},
	} {
		m := &fakeManager{ends: running, services: map[string]*service{"winrm": {state: stopped}, "web": {state: running}, "app": {state: running}, "db": {state: running}}}
		if c.prepare != nil {
			c.prepare(m)
		}
		job := engine.NewJob(engine.Job{})
		_, _ = engine.Cached(job, managerKey{}, func() (manager, error) { return m, nil })
		action := db.restart
		switch c.action {
		case "start":
			action = db.start
		case "stop":
			action = db.stop
		}
		err := action(t.Context(), job)
		if calls := strings.Join(m.calls, ", "); calls != c.calls || (err == nil) != (c.fault == "") || err != nil && !strings.Contains(err.Error(), c.fault) {
			t.Errorf("%s: called %q and gave %v; want %q and %q", name, calls, err, c.calls, c.fault)
		}
	}
}
