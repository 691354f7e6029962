package cli

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"

	"github.com/pinch/pinch/internal/control/fleet"
	"github.com/pinch/pinch/internal/control/hubclient"
	"github.com/pinch/pinch/internal/lang/value"
)

func (a *app) hostsCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:                   "hosts [flags] [TARGET]",
		Short:                 "Show who a target picks and how each is reached, without connecting",
		Args:                  cobra.MaximumNArgs(1),
		DisableFlagsInUseLine: true,
		RunE: func(cmd *cobra.Command, words []string) error {
			w, err := a.open(cmd, "salt-ssh")
			if err != nil {
				return err
			}
			defer w.close()
			described, err := w.describe(cmd.Context(), append(words, "*")[0])
			if err != nil {
				return err
			}
			return a.printData(w, described)
		},
	}
	declare(cmd, matcherFlags, rosterFlags, remoteFlags, loginFlags, outputFlags, configFlags)
	return cmd
}

// describe maps the ID of each targeted host to its resolved fields.
func (w *workspace) describe(ctx context.Context, expr string) (*value.Dict, error) {
	if hubclient.Chosen(w.Config) {
		return w.describeOnHub(ctx, expr)
	}
	picked, err := w.pick(ctx, expr)
	if err != nil {
		return nil, err
	}
	hosts := picked.Hosts
	fields := make([]*value.Dict, len(hosts))
	var resolving errgroup.Group
	resolving.SetLimit(8) // each may run ssh -G
	for i, host := range hosts {
		resolving.Go(func() (err error) {
			if fields[i], err = w.Describe(ctx, host); err != nil {
				err = fmt.Errorf("the host '%s': %w", host.ID, err)
			}
			return err
		})
	}
	err = resolving.Wait()
	described := value.NewDict()
	for i, host := range hosts {
		described.Set(host.ID, fields[i])
	}
	return described, err
}

// listAddresses is salt-ssh's -H: the roster's file, and under it each host's address.
func (a *app) listAddresses(ctx context.Context, w *workspace) error {
	if hubclient.Chosen(w.Config) {
		return errors.New("a hub's hosts are listed by `pinch hosts --roster hub`")
	}
	picked, err := w.pick(ctx, "*")
	if err != nil {
		return err
	}
	byFile := value.NewDict()
	for _, host := range picked.Hosts {
		if !byFile.Has(host.Pos.File) {
			byFile.Set(host.Pos.File, value.NewDict())
		}
		byFile.Dict(host.Pos.File).Set(host.ID, host.Fields.Get("host"))
	}
	return a.printData(w, byFile)
}

// printData prints one mapping in the chosen format.
func (a *app) printData(w *workspace, data *value.Dict) error {
	report, err := a.newReport(w.Config, fleet.Call{})
	if err != nil {
		return err
	}
	report.print(data)
	return report.close()
}
