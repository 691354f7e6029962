package hub

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"

	"github.com/pinch/pinch/internal/control/config"
	"github.com/pinch/pinch/internal/control/hubclient"
	"github.com/pinch/pinch/internal/hub/pki"
	"github.com/pinch/pinch/internal/hub/store"
)

// defaultMaxProcs is higher than the command line's, since most hosts need no login.
const defaultMaxProcs = 250

type settings struct {
	Listen string `arg:"hub_listen" default:":4506"`
	Zone   string `arg:"zone"`
	// Roster is the kind of the hub's own roster, where the option roster sends the commands to the hub.
	Roster     string `arg:"hub_roster" default:"flat"`
	MaxPending int    `arg:"hub_max_pending" default:"1000"`

	Names       []string `arg:"hub_names,csv"`
	Certificate string   `arg:"hub_tls_cert"`
	Key         string   `arg:"hub_tls_key"`
	CA          string   `arg:"hub_tls_ca"`

	NATSURL         string `arg:"nats_url"`
	NATSCredentials string `arg:"nats_credentials"`
	NATSCA          string `arg:"nats_ca"`
	NATSReplicas    int    `arg:"nats_replicas"`
}

// readSettings also returns the configuration as the hub's jobs have it.
func readSettings(given *config.Config) (*config.Config, settings, error) {
	s, err := config.Settings[settings](given)
	if err != nil {
		return nil, s, err
	}
	if (s.Certificate == "") != (s.Key == "") || s.Certificate == "" && s.CA != "" {
		return nil, s, errors.New("a certificate of your own needs both --tls-cert and --tls-key")
	}
	c := *given
	c.Options, c.Private = c.Options.Clone(), append(slices.Clone(c.Private), hubclient.Dir(given))
	for _, path := range []*string{&s.Certificate, &s.Key, &s.CA, &s.NATSCredentials, &s.NATSCA} {
		if *path != "" {
			*path = c.Path(*path)
		}
	}
	for _, secret := range []string{s.Key, s.NATSCredentials} {
		if secret != "" {
			c.Private = append(c.Private, secret)
		}
	}
	if hubclient.Chosen(&c) {
		c.Options.Set("roster", s.Roster)
	}
	if !c.Options.Has("ssh_max_procs") {
		c.Options.Set("ssh_max_procs", defaultMaxProcs)
	}
	return &c, s, nil
}

func (s settings) store(c *config.Config, log *slog.Logger) store.Options {
	return store.Options{Dir: hubclient.Dir(c), URL: s.NATSURL, Credentials: s.NATSCredentials, CA: s.NATSCA, Replicas: s.NATSReplicas, Log: log}
}

// takeCertificate makes sure that the hub's certificate is of the one CA that all the cluster's hosts pin.
func (h *Hub) takeCertificate(ctx context.Context) error {
	var own pki.Authority
	var err error
	given := h.settings.Certificate != ""
	if given {
		h.Certificate, own, err = pki.Load(h.settings.Certificate, h.settings.Key, h.settings.CA)
	} else {
		own, err = pki.NewAuthority()
	}
	if err != nil {
		return err
	}
	table, err := store.OpenTable[pki.Authority](ctx, h.Store, "authority")
	if err != nil {
		return err
	}
	err = table.Change(ctx, "ca", func(stored *pki.Authority) (*pki.Authority, error) {
		switch {
		case stored == nil:
		case given && stored.Verify(h.Certificate) == nil, !given && stored.Key != "":
			own = *stored
			return stored, nil
		case len(h.keys.All())+len(h.tokens.All())+len(h.others()) > 0:
			return nil, fmt.Errorf("hosts pin another CA than this hub would use, and would refuse it: " +
				"start it with a certificate of that CA, or with none if the hub made its own")
		}
		return new(own), nil
	})
	if h.CA = own.Certificate; err == nil && !given {
		h.Certificate, err = own.Issue(h.settings.Names)
	}
	return err
}
