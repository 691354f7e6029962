// Package disk reports how full the host's file systems are.
package disk

import (
	"context"
	"fmt"
	"strings"

	"github.com/pinch/pinch/internal/engine"
	"github.com/pinch/pinch/internal/lang/lazy"
	"github.com/pinch/pinch/internal/lang/value"
)

// Module returns the disk functions.
func Module() engine.Module {
	return engine.Module{Name: "disk", Functions: []engine.Function{
		engine.Func("usage", usage),
		engine.Func("inodeusage", inodeUsage).On(engine.Linux),
		engine.Func("percent", percent),
	}}
}

// row is a line of `df -P`: a device, four figures and a mount point. The first and last may hold spaces.
var row = lazy.Regexp(`(?m)^(.+?) +(\d\S*) +(\S+) +(\S+) +(\d+%|-) +(/.*)$`)

type usageArgs struct {
	// Flags are more of df's: a for every file system, l for local ones, h or H for figures with units.
	Flags string `arg:"args"`
}

// table runs df, and gives its four figures the names in columns.
func (a usageArgs) table(ctx context.Context, job *engine.Job, flags string, columns ...string) (*value.Dict, error) {
	if strings.Trim(a.Flags, "alhHkPv") != "" {
		return nil, fmt.Errorf("'%s' holds a flag other than a, l, h, H, k, P and v", a.Flags)
	}
	// df fails if it cannot reach one mount, and still lists the others.
	listing, err := job.Host.Output(ctx, "df", flags+a.Flags)
	mounts := value.NewDict()
	for _, fields := range row().FindAllStringSubmatch(listing, -1) {
		figures := value.NewDict("filesystem", fields[1])
		for i, column := range columns {
			figures.Set(column, fields[2+i])
		}
		mounts.Set(fields[6], figures)
		err = nil
	}
	return mounts, err
}

// usage returns each mount point's size, and the space that is used and available.
func usage(ctx context.Context, job *engine.Job, args usageArgs) (*value.Dict, error) {
	return args.table(ctx, job, "-Pk", "1K-blocks", "used", "available", "capacity")
}

// inodeUsage returns each mount point's number of inodes, and those that are used and free.
func inodeUsage(ctx context.Context, job *engine.Job, args usageArgs) (*value.Dict, error) {
	return args.table(ctx, job, "-Pi", "inodes", "used", "free", "use")
}

type percentArgs struct {
	// Mount is the one mount point to report on.
	Mount string `arg:"args"`
}

// percent returns how full one mount point is, or each. It is an empty mapping for what is not a mount point.
func percent(ctx context.Context, job *engine.Job, args percentArgs) (any, error) {
	mounts, err := usage(ctx, job, usageArgs{})
	shares := value.NewDict()
	for _, mount := range mounts.Names() {
		switch share := mounts.Dict(mount).Get("capacity"); args.Mount {
		case mount:
			return share, nil
		case "":
			shares.Set(mount, share)
		}
	}
	return shares, err
}
