package pillar

import (
	"cmp"
	"context"
	"slices"

	"github.com/pinch/pinch/internal/control/config"
	"github.com/pinch/pinch/internal/control/files"
	"github.com/pinch/pinch/internal/lang/bind"
	"github.com/pinch/pinch/internal/lang/value"
)

const anyEnv = "__env__"

// checkout is a folder that package gitfs made from one remote of a git ext_pillar.
type checkout struct {
	Remote int    `arg:"remote"`
	Env    string `arg:"env"`
	Dir    string `arg:"dir"`
	// Mounted ones have no top file of their own: they add files to the others.
	Mounted bool `arg:"mounted"`
	// Dynamic ones are of the branch __env__, and count only for the environment that is asked for.
	Dynamic bool `arg:"dynamic"`
}

type gitArgs struct {
	Checkouts []*value.Dict `arg:"checkouts,required"`
}

// git compiles each checkout as a pillar tree of its own, and merges them in order.
func (c *compiler) git(ctx context.Context, args value.Args) (*value.Dict, error) {
	checkouts, err := c.chooseCheckouts(args)
	pillar := value.NewDict()
	for _, own := range checkouts {
		if own.Mounted {
			continue
		}
		roots := config.Roots{{Env: own.Env, Dir: own.Dir}}
		for _, other := range checkouts {
			if c.GitIncludes && other.Env == own.Env && other != own {
				roots = append(roots, config.Root{Env: other.Env, Dir: other.Dir})
			}
		}
		nested, job := *c, *c.job
		nested.job, nested.PillarEnv, job.Files = &job, own.Env, files.New(roots)
		pillar = c.merge(pillar, nested.tree(ctx, value.NewDict()))
	}
	return pillar, err
}

// chooseCheckouts returns at most one checkout for each remote.
func (c *compiler) chooseCheckouts(args value.Args) ([]checkout, error) {
	listed, err := bind.Call[gitArgs](args)
	if err != nil {
		return nil, err
	}
	wanted := cmp.Or(c.PillarEnv, c.Env, "base")
	var chosen []checkout
	for _, fields := range listed.Checkouts {
		next, err := bind.Fields[checkout](fields)
		if err != nil {
			return nil, err
		}
		if next.Env == anyEnv {
			next.Env = wanted
		}
		applies := next.Env == wanted || !next.Dynamic && c.PillarEnv == ""
		if applies && !slices.ContainsFunc(chosen, func(earlier checkout) bool { return earlier.Remote == next.Remote }) {
			chosen = append(chosen, next)
		}
	}
	return chosen, nil
}
