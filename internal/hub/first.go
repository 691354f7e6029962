package hub

import (
	"errors"
	"fmt"
	"log/slog"
	"strings"

	"github.com/pinch/pinch/internal/control/hubclient"
	"github.com/pinch/pinch/internal/control/roster"
	"github.com/pinch/pinch/internal/lang/value"
	"github.com/pinch/pinch/internal/wire"
	"github.com/pinch/pinch/internal/wire/dial"
)

// applyFirstStates runs the states of a host's token, if no hub has begun them.
func (h *Hub) applyFirstStates(id string, conn *dial.Conn) {
	key := h.keys.Get(id)
	if key == nil || len(key.Apply) == 0 || key.FirstJob != "" {
		return
	}
	request := hubclient.Request{Target: roster.Target{Expr: id, Kind: "list"}, Function: "state.apply", User: "enrolment", LogLevel: slog.LevelWarn}
	if key.Apply[0] != hubclient.Highstate {
		request.Args = wire.PackArgs(value.NewArgs(strings.Join(key.Apply, ",")))
	}
	h.chores.start(func() {
		if conn.Ping(h.life) != nil {
			return // the host never got the hub's reply, and they must not be spent on that
		}
		run, updates, err := h.submit(h.life, request, func(job string) bool { return job != "" && h.claimFirstJob(key, job) == nil })
		if err != nil {
			h.log.Error("its first states wait for its next connection: "+err.Error(), "host", id)
			return
		}
		for update, err := range updates {
			if err != nil {
				return // the hub is stopping, and the job's record has the rest
			} else if update.Log != nil {
				h.log.Log(h.life, update.Log.Level, update.Log.Text)
			} else if update.Result != nil && update.Result.Code != 0 {
				h.log.Error(fmt.Sprintf("its first states failed, in the job %s: %s", run.ID, update.Result.Result().Why()), "host", id)
			} else if update.Result != nil {
				h.log.Info("its first states were applied, in the job "+run.ID, "host", id)
			}
		}
	})
}

func (h *Hub) claimFirstJob(of *hubclient.Key, job string) error {
	return h.keys.Change(h.life, of.ID, func(key *hubclient.Key) (*hubclient.Key, error) {
		if key == nil || key.Token != of.Token || key.FirstJob != "" && key.FirstJob != job {
			return nil, errors.New("another job has them")
		}
		key = new(*key)
		key.FirstJob = job
		return key, nil
	})
}
