package cli

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/spf13/cobra"

	"github.com/pinch/pinch/internal/control/config"
	"github.com/pinch/pinch/internal/control/fleet"
	"github.com/pinch/pinch/internal/control/hubclient"
	"github.com/pinch/pinch/internal/control/orchestrate"
	"github.com/pinch/pinch/internal/hub"
	"github.com/pinch/pinch/internal/hub/api"
	"github.com/pinch/pinch/internal/lang/value"
)

var hubFlags = []flag{
	{"listen", "", textFlag, "hub_listen", "take hosts' connections at `ADDRESS` (default :4506)"},
	{"api-listen", "", textFlag, "api_listen", "serve the API and the page at `ADDRESS`, or not at all with off (default 127.0.0.1:4507)"},
	{"tls-cert", "", pathFlag, "hub_tls_cert", "show the certificate chain in `FILE`, instead of making a CA"},
	{"tls-key", "", pathFlag, "hub_tls_key", "the `FILE` of that certificate's key"},
	{"tls-ca", "", pathFlag, "hub_tls_ca", "have hosts pin the CA in `FILE` (default: the last certificate of the chain)"},
	{"nats-url", "", textFlag, "nats_url", "keep data in the NATS cluster at `URLS`, separated by commas (default: an embedded server)"},
	{"zone", "", textFlag, "zone", "run the jobs of the roster's hosts whose zone is `NAME`"},
}

func (a *app) hubCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:                   "hub [flags]",
		Short:                 "Serve this folder to hosts that dial in, as salt-master does",
		Example:               "  pinch hub -c etc/salt\n  pinch --roster hub '*' test.ping",
		Args:                  cobra.NoArgs,
		DisableFlagsInUseLine: true,
		RunE:                  a.runHub,
	}
	declare(cmd, hubFlags, rosterFlags, configFlags)
	return cmd
}

// loadConfig reads the configuration for a command that runs no job itself.
func loadConfig(cmd *cobra.Command) (*config.Config, error) {
	overrides, err := givenOptions(cmd)
	if err != nil {
		return nil, err
	}
	return config.Load(config.Request{Command: "salt-ssh", Overrides: overrides})
}

// openHub returns the configuration, and the hub that it means.
func openHub(cmd *cobra.Command) (*config.Config, hubclient.Hub, error) {
	c, err := loadConfig(cmd)
	if err != nil {
		return nil, nil, err
	}
	client, err := hubclient.Open(c)
	return c, client, err
}

func (a *app) runHub(cmd *cobra.Command, _ []string) error {
	c, err := loadConfig(cmd)
	if err != nil {
		return err
	}
	c.Options.Set("log_level", cmp.Or(c.Options.Text("log_level"), "info"))
	w := &workspace{}
	log, err := a.logger(c, w)
	if err != nil {
		return err
	}
	defer w.logFile.Close()
	for _, fault := range c.MissingRoots() {
		log.Warn(fault)
	}
	h, err := hub.Start(cmd.Context(), c, log)
	if err != nil {
		return err
	}
	server, err := api.Start(cmd.Context(), c, h, log)
	if err != nil {
		h.Close()
		return err
	}
	defer server.Close()
	defer h.Close()
	log.Info("listening for hosts on " + h.Address.String())
	<-a.stopping
	return nil
}

// runRunner runs a function of `pinch run` here, or with --roster hub on the hub.
func (w *workspace) runRunner(ctx context.Context, call fleet.Call) (result fleet.Result, _ error) {
	if !hubclient.Chosen(w.Config) {
		return orchestrate.Run(ctx, w.Fleet, call), nil
	}
	client, err := hubclient.Open(w.Config)
	request, malformed := hubclient.NewRequest(ctx, w.Fleet, call)
	if err := errors.Join(err, malformed); err != nil {
		return result, err
	}
	request.Runner = true
	for result = range hubclient.Results(ctx, client, w.Fleet, request, call.Progress) {
	}
	return result, nil
}

// describeOnHub is describe for --roster hub.
func (w *workspace) describeOnHub(ctx context.Context, expr string) (*value.Dict, error) {
	target, err := targetOf(expr, w.Config.Options)
	if err != nil {
		return nil, err
	}
	client, err := hubclient.Open(w.Config)
	if err != nil {
		return nil, err
	}
	target.Refresh, target.Delimiter = value.Truth(w.Config.Options.Get("refresh_cache")), w.Config.Options.Text("delimiter")
	ids, err := client.Select(ctx, target)
	if err != nil {
		return nil, err
	}
	described := value.NewDict()
	for _, id := range ids {
		described.Set(id, value.NewDict())
	}
	hosts, err := client.Hosts(ctx)
	for _, host := range hosts {
		fields := described.Dict(host.ID)
		if fields == nil {
			continue
		}
		fields.Update(value.NewDict("enrolled", host.Enrolled, "connected", host.Presence != nil, "grains", host.Grains.Any))
		if p := host.Presence; p != nil {
			fields.Update(value.NewDict("hub", p.HubName, "since", p.Since.Format(time.RFC3339)))
		}
		if p := host.Presence; p != nil && host.Enrolled {
			fields.Update(value.NewDict("host", p.Address, "platform", p.Platform, "agent", p.Agent))
		}
	}
	return described, err
}
