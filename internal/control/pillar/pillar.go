// Package pillar compiles each host's pillar on the controller.
package pillar

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/pinch/pinch/internal/engine"
	"github.com/pinch/pinch/internal/lang/bind"
	"github.com/pinch/pinch/internal/lang/data"
	"github.com/pinch/pinch/internal/lang/render"
	"github.com/pinch/pinch/internal/lang/value"
)

// Result is one host's pillar.
type Result struct {
	// Data is for the host. Its key _errors says what went wrong, without quoting any pillar.
	Data *value.Dict
	// Secrets holds each decrypted value, and the values of the keys in mask_pillar.
	Secrets []string
	// Faults gives the operator the detail of _errors. It may quote pillar, so mask it, and keep it from the host.
	Faults []error
	// Files are the top and SLS files that were rendered, and Targets all that the top files hold.
	Files   []render.File
	Targets []Target
}

// options are the master's options that bear on pillar.
type options struct {
	BaseDir          string      `arg:"pinch_base_dir"`
	HostPillar       *value.Dict `arg:"pinch_host_pillar"`
	OperatorPillar   *value.Dict `arg:"pinch_operator_pillar"`
	Roots            *value.Dict `arg:"pillar_roots"`
	Top              string      `arg:"state_top" default:"top.sls"`
	Env              string      `arg:"saltenv"`
	PillarEnv        string      `arg:"pillarenv"`
	EnvIsPillarEnv   bool        `arg:"pillarenv_from_saltenv"`
	Strategy         string      `arg:"pillar_source_merging_strategy" default:"smart"`
	MergeLists       bool        `arg:"pillar_merge_lists"`
	IncludesOverride bool        `arg:"pillar_includes_override_sls"`
	SafeErrors       bool        `arg:"pillar_safe_render_error" default:"true"`
	Nodegroups       *value.Dict `arg:"nodegroups"`

	External      []*value.Dict `arg:"ext_pillar"`
	ExternalFirst bool          `arg:"ext_pillar_first"`
	Excluded      []string      `arg:"exclude_ext_pillar"`
	GitIncludes   bool          `arg:"git_pillar_includes" default:"true"`

	Decrypt          []any    `arg:"decrypt_pillar"`
	DecryptDelimiter string   `arg:"decrypt_pillar_delimiter" default:":"`
	DecryptDefault   string   `arg:"decrypt_pillar_default" default:"gpg"`
	Decrypters       []string `arg:"decrypt_pillar_renderers"`
	Masked           []string `arg:"mask_pillar"`
}

// compiler compiles one pillar for one host.
type compiler struct {
	options
	job      *engine.Job // its pillar is what pillar templates see
	override *value.Dict
	*report
}

// report gathers all that a compile yields besides data.
type report struct {
	errors  []string
	faults  []error
	secrets secrets
	files   []render.File
	targets []Target
}

// Compile compiles a host's pillar. The job's Files are the pillar roots, its Grains
// the host's, its Opts the master's with the host's id, and its Stages those of Stages.
// A fault in the pillar is part of the result; an error is a fault in the options or the request.
func Compile(ctx context.Context, job *engine.Job, request engine.PillarRequest) (Result, error) {
	c, err := newCompiler(job, request)
	if err != nil {
		return Result{}, err
	}
	ctx = context.WithValue(ctx, secretsKey{}, &c.secrets)
	if err := c.decryptOverride(ctx, request.Encoding); err != nil {
		return Result{}, fmt.Errorf("decrypting the inline pillar: %w", err)
	}
	pillar := c.merge(c.merge(c.sources(ctx), c.HostPillar), c.override)
	c.decryptKeys(ctx, pillar)
	for _, key := range c.Masked {
		c.secrets.addKey(pillar, key)
	}
	if len(c.errors) > 0 {
		pillar.Set("_errors", c.errors)
	}
	slices.Sort(c.secrets.values)
	return Result{Data: pillar, Secrets: slices.Compact(c.secrets.values), Faults: c.faults, Files: c.files, Targets: c.targets}, context.Cause(ctx)
}

func newCompiler(job *engine.Job, request engine.PillarRequest) (*compiler, error) {
	o, err := bind.Fields[options](job.Opts)
	if err == nil {
		_, err = data.Merge(nil, nil, o.Strategy, false)
	}
	if err != nil {
		return nil, fmt.Errorf("in the pillar options, %w", err)
	}
	o.Env = cmp.Or(request.Env, o.Env)
	if o.EnvIsPillarEnv {
		o.PillarEnv = cmp.Or(o.Env, o.PillarEnv)
	}
	o.PillarEnv = cmp.Or(request.PillarEnv, o.PillarEnv)

	job = job.WithPillar(value.NewDict())
	// Templates can change what they are given, and other hosts' templates share the options.
	job.Opts, job.Grains = value.DeepCopy(job.Opts.Clone()), value.DeepCopy(job.Grains.Clone())
	for name, env := range map[string]string{"saltenv": o.Env, "pillarenv": o.PillarEnv} {
		job.Opts.Set(name, nil)
		if env != "" {
			job.Opts.Set(name, env)
		}
	}
	return &compiler{options: o, job: job, override: value.DeepCopy(request.Override.Clone()), report: &report{}}, nil
}

// sources merges the pillar tree and the external pillars. As in Salt, each
// starts from the inline pillar, which so comes first in key order and in joined lists.
func (c *compiler) sources(ctx context.Context) *value.Dict {
	if c.ExternalFirst {
		external := c.external(ctx, value.DeepCopy(c.override))
		c.job = c.job.WithPillar(value.DeepCopy(external))
		return c.merge(external, c.tree(ctx, value.DeepCopy(c.override)))
	}
	return c.external(ctx, c.tree(ctx, value.DeepCopy(c.override)))
}

// merge lays a copy of over on under, which it may change, and returns the result.
func (c *compiler) merge(under, over *value.Dict) *value.Dict {
	if c.Strategy == "smart" || c.Strategy == "recurse" {
		// In place, so that many files cost no more than their sum.
		data.Update(under, value.DeepCopy(over), c.MergeLists)
		return under
	}
	merged, _ := data.Merge(under, value.DeepCopy(over), c.Strategy, c.MergeLists) // newCompiler checked the strategy
	return merged
}

// fail records a fault. The host learns the summary, which must quote no pillar; only the operator sees the cause.
func (c *compiler) fail(cause error, format string, args ...any) {
	summary := fmt.Sprintf(format, args...)
	fault := errors.New(summary)
	if cause != nil {
		fault = fmt.Errorf("%s: %w", summary, cause)
	}
	if !c.SafeErrors {
		summary = fault.Error()
	}
	if !slices.Contains(c.errors, summary) {
		c.errors, c.faults = append(c.errors, summary), append(c.faults, fault)
	}
}
