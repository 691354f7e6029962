package postgres

import (
	"context"
	"fmt"
	"path"
	"strconv"
	"strings"

	"github.com/pinch/pinch/internal/engine"
	"github.com/pinch/pinch/internal/host"
	"github.com/pinch/pinch/internal/lang/value"
	"github.com/pinch/pinch/internal/modules/internal/tool"
)

// Cluster names one of the servers that Debian's tools manage.
type Cluster struct {
	// PostgreSQL's major version, such as 15.
	Version string `arg:"version,required"`
	// The cluster.
	Name string `arg:"name" default:"main"`
}

func (c Cluster) key() string { return c.Version + "/" + c.Name }

func clusters(ctx context.Context, job *engine.Job) (*value.Dict, error) {
	out, err := job.Host.Output(ctx, "pg_lsclusters", "--no-header")
	found := value.NewDict()
	for line := range strings.Lines(out) {
		if words := strings.Fields(line); len(words) >= 7 {
			port, _ := strconv.Atoi(words[2])
			last := len(words) - 1
			found.Set(Cluster{words[0], words[1]}.key(), value.NewDict(
				"port", port, "status", words[3], "user", words[4], "datadir", strings.Join(words[5:last], " "), "log", words[last]))
		}
	}
	return found, err
}

type clusterListArgs struct {
	// Return each cluster's port, status, user and paths.
	Verbose bool `arg:"verbose"`
}

// clusterList lists Debian's clusters, as VERSION/NAME.
func clusterList(ctx context.Context, job *engine.Job, args clusterListArgs) (any, error) {
	found, err := clusters(ctx, job)
	if args.Verbose {
		return found, err
	}
	return found.Names(), err
}

// clusterExists reports whether one of Debian's clusters exists.
func clusterExists(ctx context.Context, job *engine.Job, args Cluster) (bool, error) {
	found, err := clusters(ctx, job)
	return found.Has(args.key()), err
}

func (c Cluster) run(ctx context.Context, job *engine.Job, before tool.Words, after ...string) error {
	if err := tool.Operands(c.Version, c.Name); err != nil {
		return err
	}
	// Output would force the C locale, which a new cluster would then take for its own.
	result, err := job.Host.Run(ctx, host.Command{Argv: append(append(before, c.Version, c.Name), after...), Dir: "/"})
	return tool.Succeeded(before[0], result, err)
}

// ClusterPresent makes sure that one of Debian's clusters exists. It fails if the port or the folder differs.
type ClusterPresent struct {
	Cluster
	// Its port, by default the next free one.
	Port string `arg:"port"`
	// Its locale.
	Locale string `arg:"locale"`
	// Its encoding.
	Encoding string `arg:"encoding"`
	// Its data folder.
	Datadir string `arg:"datadir"`
	// Let the owner's group read its files.
	AllowGroupAccess bool `arg:"allow_group_access"`
	// Keep checksums of its pages.
	DataChecksums bool `arg:"data_checksums"`
	// The size of a log segment, in megabytes.
	WALSegsize string `arg:"wal_segsize"`
}

// clusterCreate creates one of Debian's clusters, without starting it.
func clusterCreate(ctx context.Context, job *engine.Job, args ClusterPresent) (bool, error) {
	words, initdb := tool.Words{"pg_createcluster"}, tool.Words{"--"}
	words.Option("--port", args.Port)
	words.Option("--locale", args.Locale)
	words.Option("--encoding", args.Encoding)
	words.Option("--datadir", args.Datadir)
	initdb.Flag("--allow-group-access", args.AllowGroupAccess)
	initdb.Flag("--data-checksums", args.DataChecksums)
	initdb.Option("--wal-segsize", args.WALSegsize)
	return true, args.run(ctx, job, words, initdb...)
}

// Check implements engine.Checker.
func (c ClusterPresent) Check(ctx context.Context, job *engine.Job) (engine.Plan, error) {
	found, err := clusters(ctx, job)
	old := found.Dict(c.key())
	if old != nil && (ifNew(old, "port", c.Port) != "" || c.Datadir != "" && path.Clean(c.Datadir) != old.Text("datadir")) {
		return engine.Plan{}, fmt.Errorf("cluster %s has the port %s and the folder %s, which this state cannot change", c.key(), old.Text("port"), old.Text("datadir"))
	}
	return tool.Thing{Kind: "Cluster", Name: c.key(), Exists: old != nil, Err: err}.Present(func(ctx context.Context) error {
		_, err := clusterCreate(ctx, job, c)
		return err
	})
}

type clusterRemoveArgs struct {
	Cluster
	// Stop the cluster if it is running.
	Stop bool `arg:"stop"`
}

// clusterRemove deletes one of Debian's clusters, with its data.
func clusterRemove(ctx context.Context, job *engine.Job, args clusterRemoveArgs) (bool, error) {
	words := tool.Words{"pg_dropcluster"}
	words.Flag("--stop", args.Stop)
	return true, args.run(ctx, job, words)
}

// ClusterAbsent stops one of Debian's clusters and deletes it, with its data.
type ClusterAbsent struct{ Cluster }

// Check implements engine.Checker.
func (c ClusterAbsent) Check(ctx context.Context, job *engine.Job) (engine.Plan, error) {
	exists, err := clusterExists(ctx, job, c.Cluster)
	return tool.Thing{Kind: "Version " + c.Version + "'s cluster", Name: c.Name, Exists: exists, Err: err}.Absent(func(ctx context.Context) error {
		_, err := clusterRemove(ctx, job, clusterRemoveArgs{c.Cluster, true})
		return err
	})
}
