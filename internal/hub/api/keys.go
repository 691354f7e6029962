package api

import (
	"net/http"

	"github.com/pinch/pinch/internal/control/hubclient"
	"github.com/pinch/pinch/internal/lang/bind"
	"github.com/pinch/pinch/internal/lang/pyre"
	"github.com/pinch/pinch/internal/lang/value"
)

// fingerprints sorts the keys whose IDs match a glob into salt-key's lists, each a mapping from IDs.
func fingerprints(c *call, hub scoped, glob string) (*value.Dict, error) {
	names := map[hubclient.KeyState]string{hubclient.Accepted: "minions", hubclient.Pending: "minions_pre", hubclient.Rejected: "minions_rejected"}
	lists := value.NewDict()
	for _, name := range []string{"minions", "minions_pre", "minions_rejected", "minions_denied"} {
		lists.Set(name, value.NewDict())
	}
	keys, err := hub.Keys(c.request.Context())
	for _, key := range keys {
		if !pyre.Fnmatch(glob, key.ID) {
			continue
		}
		if lists.Dict(names[key.State]).Set(key.ID, key.Fingerprint); key.Denied != "" {
			lists.Dict("minions_denied").Set(key.ID, key.Denied)
		}
	}
	return lists, err
}

func getKeys(c *call, hub scoped) error {
	lists, err := fingerprints(c, hub, "*")
	if err != nil {
		return err
	}
	ids := value.NewDict("local", value.NewList())
	for _, name := range lists.Names() {
		ids.Set(name, lists.Dict(name).Names())
	}
	return c.reply(http.StatusOK, "return", ids)
}

func getFingerprints(c *call, hub scoped) error {
	lists, err := fingerprints(c, hub, c.request.PathValue("id"))
	if err != nil {
		return err
	}
	for _, name := range lists.Names() {
		if lists.Dict(name).Len() == 0 {
			lists.Delete(name)
		}
	}
	return c.reply(http.StatusOK, "return", lists)
}

func postKey(c *call, hub scoped) error {
	chunks, err := c.chunks()
	if err != nil {
		return err
	}
	given, err := bind.Call[struct {
		State       string `arg:"state,required"`
		Fingerprint string `arg:"fingerprint"`
	}](value.Args{Named: chunks[0]})
	if err != nil {
		return err
	}
	decision := hubclient.Decision{ID: c.request.PathValue("id"), Fingerprint: given.Fingerprint, State: hubclient.KeyState(given.State)}
	if err := hub.Decide(c.request.Context(), decision); err != nil {
		return err
	}
	return c.reply(http.StatusOK, "return", value.NewDict(decision.ID, given.State))
}
