package gitfs

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"reflect"
	"slices"
	"strings"

	"github.com/pinch/pinch/internal/lang/bind"
	"github.com/pinch/pinch/internal/lang/source"
	"github.com/pinch/pinch/internal/lang/value"
)

// placement says which folder of a repository goes where in an environment.
type placement struct {
	Root       string `arg:"root"`
	Mountpoint string `arg:"mountpoint"`
}

// access says how to reach a remote.
type access struct {
	User         string `arg:"user"`
	Password     string `arg:"password"`
	InsecureAuth bool   `arg:"insecure_auth"`
	PrivateKey   string `arg:"privkey"`
	Passphrase   string `arg:"passphrase"`
	VerifySSL    bool   `arg:"ssl_verify" default:"true"`
	Interval     int    `arg:"update_interval"`
}

// remote is one entry of gitfs_remotes or of a git ext_pillar. Each setting defaults to the global one, such as gitfs_root.
type remote struct {
	placement
	access
	Base      string   `arg:"base"`
	Fallback  string   `arg:"fallback"`
	AllEnvs   string   `arg:"all_saltenvs"`
	RefTypes  []string `arg:"ref_types,csv" default:"branch,tag,sha"`
	Whitelist []string `arg:"saltenv_whitelist|env_whitelist,csv"`
	Blacklist []string `arg:"saltenv_blacklist|env_blacklist,csv"`
	NoMapping bool     `arg:"disable_saltenv_mapping"`
	Branch    string   `arg:"branch"` // for pillar
	Env       string   `arg:"env"`    // for pillar

	role, url string
	perEnv    *value.Dict // each environment's own ref, root and mountpoint
	repo      *repository
	checkouts map[string]placement // by folder
}

// harmless are Salt's settings that change nothing here.
var harmless = []string{"name", "pubkey", "refspecs", "saltenv"}

func parseRemotes(options *value.Dict, role string, listed any) ([]*remote, error) {
	entries, _ := bind.As[[]any](listed) // any value is a list of one
	remotes := make([]*remote, len(entries))
	for i, entry := range entries {
		name, own := entry, any(nil)
		if mapping, ok := entry.(*value.Dict); ok && mapping.Len() == 1 {
			name = mapping.Keys()[0]
			own = mapping.Get(name)
		}
		text, ok := name.(string)
		if !ok || strings.TrimSpace(text) == "" {
			return nil, fmt.Errorf("%s: remote %d must be a URL, with any settings indented below it", role, i+1)
		}
		remotes[i] = &remote{role: role, url: strings.TrimSpace(text)}
		if err := remotes[i].configure(options, own); err != nil {
			return nil, remotes[i].wrap(err)
		}
	}
	return remotes, nil
}

func (r *remote) configure(options *value.Dict, listed any) error {
	own, err := flatten(listed)
	if err != nil {
		return err
	}
	known := slices.Concat(bind.SignatureOf(reflect.TypeFor[remote]()).Names(), harmless)
	settings := value.NewDict()
	for _, name := range known {
		if global, ok := options.Lookup(r.role + "_" + name); ok {
			settings.Set(name, global)
		}
	}
	for _, name := range own.Names() {
		if !slices.Contains(known, name) {
			return fmt.Errorf("there is no setting '%s'%s", name, source.DidYouMean(name, known))
		}
	}
	settings.Update(own)
	parsed, err := bind.Fields[remote](settings)
	if err != nil {
		return err
	}
	parsed.role, parsed.url, parsed.checkouts = r.role, r.url, map[string]placement{}
	*r = parsed
	if branch, rest, ok := strings.Cut(r.url, " "); ok && r.role == pillarRole {
		r.Branch, r.url = branch, strings.TrimSpace(rest)
	}
	if r.perEnv, err = perEnvSettings(options.Get(r.role+"_saltenv"), own.Get("saltenv")); err != nil {
		return fmt.Errorf("saltenv: %w", err)
	}
	return errors.Join(r.clean(), r.check(r.url))
}

// flatten turns Salt's list of one-key mappings into a mapping.
func flatten(listed any) (*value.Dict, error) {
	items, err := bind.As[[]*value.Dict](listed)
	if err != nil {
		return nil, errors.New("settings must be a list of `name: value`")
	}
	flat := value.NewDict()
	for _, item := range items {
		flat.Update(item)
	}
	return flat, nil
}

func perEnvSettings(layers ...any) (*value.Dict, error) {
	perEnv := value.NewDict()
	for _, layer := range layers {
		envs, err := flatten(layer)
		if err != nil {
			return nil, err
		}
		for env, listed := range envs.All() {
			settings, err := flatten(listed)
			if err != nil {
				return nil, err
			}
			merged := perEnv.Dict(value.Str(env)).Clone()
			merged.Update(settings)
			perEnv.Set(value.Str(env), merged)
		}
	}
	return perEnv, nil
}

// clean makes both paths relative, with "" for the top.
func (p *placement) clean() error {
	for _, dir := range []*string{&p.Root, &p.Mountpoint} {
		cleaned := path.Clean(strings.Trim(strings.TrimPrefix(*dir, "salt://"), "/"))
		if !fs.ValidPath(cleaned) {
			return fmt.Errorf("root and mountpoint cannot climb out, as '%s' does", *dir)
		}
		if *dir = cleaned; cleaned == "." {
			*dir = ""
		}
	}
	return nil
}

func (a access) check(address string) error {
	if a.Passphrase != "" {
		return errors.New("passphrase is not supported: add the key to ssh-agent instead")
	}
	if a.Password != "" && strings.HasPrefix(strings.ToLower(address), "http://") && !a.InsecureAuth {
		return errors.New("a password would cross the network in the clear: use https, or set insecure_auth")
	}
	return nil
}

// baseRef is the ref of the environment base: master unless set, or main in a repository without one.
func (r *remote) baseRef() string {
	if r.Base == "" && r.repo.refs["refs/heads/master"] == "" && r.repo.refs["refs/heads/main"] != "" {
		return "main"
	}
	return cmp.Or(r.Base, "master")
}

// checkOut returns the folder of the first ref that exists, or "" if none does.
func (r *remote) checkOut(ctx context.Context, place placement, refs ...string) (string, error) {
	for _, ref := range refs {
		if commit := r.repo.resolve(ctx, ref, r.RefTypes); commit != "" {
			dir, err := r.repo.checkOut(ctx, commit, place)
			r.checkouts[dir] = place
			return dir, r.wrap(err)
		}
	}
	return "", nil
}

func (r *remote) wrap(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s remote %s: %w", r.role, redact(r.url), err)
}

// redact hides a URL's credentials. A token may stand in the place of the user.
func redact(address string) string {
	before, after, ok := strings.Cut(address, "://")
	if at := strings.LastIndex(after, "@"); ok && at >= 0 {
		return before + "://" + after[at+1:]
	}
	return address
}
