package provider

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"time"

	"github.com/pinch/pinch"
	"github.com/pinch/pinch/internal/control/config"
	"github.com/pinch/pinch/internal/control/hubclient"
	"github.com/pinch/pinch/internal/hub/enroll"
	"github.com/pinch/pinch/internal/lang/value"
)

const defaultEnrolmentWait = 15 * time.Minute

// enrolment is what an entry has if it is a salt_enrollment, whose host is reached through the hub.
type enrolment struct {
	tokenID string
	wait    time.Duration
}

func enrolledEntry(written attributes) entry {
	id, token := textOf(written["salt_id"]), textOf(written["token_id"])
	// These fields serve the digest alone. The token stands for the machine, so a new one calls for a new run.
	fields := map[string]any{"host": token}
	if grains := plain(written["grains"]); grains != nil {
		fields["grains"] = grains
	}
	return entry{id: id, fields: fields, enrolment: &enrolment{token, cmp.Or(durationOf(written["timeout"]), defaultEnrolmentWait)}}
}

// saltValue converts what plain returns.
func saltValue(v any) (any, error) {
	text, err := json.Marshal(v)
	if err != nil {
		return nil, err
	}
	return value.ParseJSON(text)
}

// hub returns the one that the folder and the block mean: by its API if they give api_url, else on this machine.
func (p *salt) hub() (hubclient.Hub, error) {
	options, err := saltValue(p.masterOptions())
	if err != nil {
		return nil, err
	}
	c, err := config.Load(config.Request{WorkDir: setting[string](p, "dir"), Command: "salt-ssh", Overrides: options.(*value.Dict)})
	if err != nil {
		return nil, err
	}
	return hubclient.Open(c)
}

// awaitEnrolment waits until the host has enrolled, has had its first states, and is connected.
func (s *session) awaitEnrolment(ctx context.Context, report *report) error {
	hub, err := hubclient.Open(s.fleet().Config)
	if err != nil {
		return err
	}
	e := s.host.enrolment
	ctx, cancel := context.WithTimeoutCause(ctx, e.wait, fmt.Errorf("its timeout of %s has passed; if its token has expired, replace the salt_enrollment", e.wait))
	defer cancel()
	first, err := enroll.Await(ctx, hub, s.host.id, e.tokenID)
	if err != nil {
		return err
	}
	// They never run again, so an error would hold this resource back for good.
	if first != nil && first.Failed() {
		report.warn("The first states failed on", first.Why())
	}
	return enroll.AwaitConnection(ctx, hub, s.host.id)
}

// runOnHub makes a call on an enrolled host.
func (s *session) runOnHub(ctx context.Context, call pinch.Call) (result pinch.Result, _ error) {
	options := s.options
	options.Roster, options.Config["roster"] = nil, "hub"
	client, err := pinch.Open(ctx, options)
	if err != nil {
		return result, err
	}
	defer client.Close()
	target, err := client.Select(ctx, pinch.Target{Expr: s.host.id, Kind: "list"})
	if err != nil {
		return result, err
	}
	return runOn(ctx, target, call)
}
