package pkgrepo

import (
	"context"
	"errors"
	"fmt"

	"github.com/pinch/pinch/internal/engine"
	"github.com/pinch/pinch/internal/lang/value"
)

// Settings holds the arguments that describe a repository.
type Settings struct {
	// Whether the repository is used. A state's default is True.
	Enabled *bool `arg:"enabled"`
	// The opposite of enabled.
	Disabled *bool `arg:"disabled"`
	// Comments to keep with the repository.
	Comments []string `arg:"comments"`
	// On apt, apk and pacman, whether to renew the package lists after a change; the default is True.
	// On zypper, whether the repository refreshes by itself.
	Refresh *bool `arg:"refresh|refresh_db"`

	// The .list file for the line; the default is /etc/apt/sources.list (apt).
	File string `arg:"file,off"`
	// Empty the file before writing the line, when the repository has to change (apt).
	CleanFile bool `arg:"clean_file"`
	// The URI, in place of the line's (apt).
	URI string `arg:"uri"`
	// The suite, in place of the line's (apt).
	Dist string `arg:"dist,off"`
	// The components, in place of the line's (apt).
	Comps []string `arg:"comps,csv"`
	// The architectures, in place of the line's (apt).
	Architectures []string `arg:"architectures,csv"`
	// The keyring, in place of the line's signed-by (apt).
	SignedBy string `arg:"signedby,off"`
	// USER:PASSWORD for a private PPA (apt).
	PPAAuth string `arg:"ppa_auth"`
	Key

	// The repository's title (dnf, yum and zypper).
	HumanName string `arg:"humanname"`
	// The folders of .repo files (dnf and yum).
	BaseDir []string `arg:"basedir,csv"`
	// Settings for the repository's section, such as baseurl, mirrorlist, gpgcheck, gpgkey and priority.
	// An empty one is removed.
	Extra *value.Dict `arg:"**"`
}

// enabled returns nil if neither argument is given.
func (s Settings) enabled() (*bool, error) {
	switch {
	case s.Enabled != nil && s.Disabled != nil:
		return nil, errors.New("give enabled or disabled, not both")
	case s.Disabled != nil:
		return new(!*s.Disabled), nil
	}
	return s.Enabled, nil
}

// Managed makes sure that a package repository is configured.
type Managed struct {
	// On apt, the line as in sources.list. On apk, the URL. Elsewhere, the repository's ID.
	Name string `arg:"name,required"`
	// A PPA, as OWNER/NAME, in place of name (Ubuntu).
	PPA string `arg:"ppa,off"`
	Settings
}

// Check implements engine.Checker.
func (m Managed) Check(_ context.Context, job *engine.Job) (engine.Plan, error) {
	if m.Extra.Has("repo") {
		return engine.Plan{}, errors.New("there is no argument 'repo'; did you mean 'name'?")
	}
	repos, err := open(job, m.BaseDir)
	if err != nil {
		return engine.Plan{}, err
	}
	name := orPPA(job, m.Name, m.PPA)
	if m.Enabled == nil && m.Disabled == nil {
		m.Enabled = new(true)
	}
	if m.HumanName == "" {
		m.HumanName = name
	}
	workOut := func() (change, error) { return repos.set(name, m.Settings) }
	edit, err := workOut()
	if err != nil || edit.apply == nil {
		return engine.Satisfied("The repository is already configured"), err
	}
	apply := func(ctx context.Context) (engine.Outcome, error) {
		edit, err := commit(ctx, job, workOut)
		if err != nil {
			return engine.Outcome{}, err
		}
		return engine.Outcome{Comment: "The repository was configured", Changes: edit.changes(name)}, nil
	}
	return engine.Plan{
		Comment: "The repository would be configured; what it offers is missing from the previews of later states",
		Preview: edit.changes(m.Name), Apply: apply,
	}, nil
}

func (c change) changes(name string) *value.Dict {
	if c.before == nil {
		return value.NewDict("repo", name)
	}
	changes, all := value.NewDict(), c.after.Clone()
	all.Update(c.before)
	for _, key := range all.Names() {
		if before, after := c.before.Get(key), c.after.Get(key); key != "file" && !value.Equal(before, after) {
			changes.Set(key, value.NewDict("old", before, "new", after))
		}
	}
	return changes
}

// Removal holds the arguments that say how a repository is removed.
type Removal struct {
	// A key to remove from apt's keyrings along with the repository.
	KeyID KeyIDs `arg:"keyid"`
	// When False, look for the key in /etc/apt/keyrings rather than with apt-key.
	AptKey bool `arg:"aptkey" default:"true"`
	// Renew the package lists afterwards (apt and apk).
	Refresh bool `arg:"refresh" default:"true"`
	// The folders of .repo files (dnf and yum).
	BaseDir []string `arg:"basedir,csv"`
}

// Absent makes sure that a package repository is not configured.
type Absent struct {
	// On apt, the line as in sources.list. On apk, the URL. Elsewhere, the repository's ID.
	Name string `arg:"name,required"`
	// A PPA, as OWNER/NAME, in place of name (Ubuntu).
	PPA string `arg:"ppa,off"`
	Removal
}

// Check implements engine.Checker.
func (a Absent) Check(_ context.Context, job *engine.Job) (engine.Plan, error) {
	repos, err := open(job, a.BaseDir)
	if err != nil {
		return engine.Plan{}, err
	}
	name := orPPA(job, a.Name, a.PPA)
	workOut := func() (change, error) { return repos.remove(name, a.Removal) }
	edit, err := workOut()
	if err != nil || edit.apply == nil {
		return engine.Satisfied("The repository is not configured"), err
	}
	apply := func(ctx context.Context) (engine.Outcome, error) {
		if _, err := commit(ctx, job, workOut); err != nil {
			return engine.Outcome{}, err
		}
		changes := value.NewDict("repo", name)
		if _, isApt := repos.(aptSources); isApt && len(a.KeyID) > 0 {
			changes.Set("keyid", a.KeyID.String())
		}
		return engine.Outcome{Comment: "The repository was removed", Changes: changes}, nil
	}
	return engine.Plan{Comment: "The repository would be removed", Apply: apply}, nil
}

type listArgs struct {
	// The folders of .repo files (dnf and yum).
	BaseDir []string    `arg:"basedir,csv"`
	Extra   *value.Dict `arg:"**"`
}

// listRepos returns the configured repositories: on apt a list for each URI, and elsewhere the settings of each.
func listRepos(_ context.Context, job *engine.Job, args listArgs) (*value.Dict, error) {
	repos, err := open(job, args.BaseDir)
	if err != nil {
		return nil, err
	}
	return repos.list()
}

type getArgs struct {
	// On apt, the line as in sources.list. On apk, the URL. Elsewhere, the repository's ID.
	Repo string `arg:"repo,required"`
	// The folders of .repo files (dnf and yum).
	BaseDir []string    `arg:"basedir,csv"`
	Extra   *value.Dict `arg:"**"`
}

// getRepo returns the settings of a repository, which are empty if it is not configured.
func getRepo(_ context.Context, job *engine.Job, args getArgs) (*value.Dict, error) {
	repos, err := open(job, args.BaseDir)
	if err != nil {
		return nil, err
	}
	found, err := repos.get(args.Repo)
	return found.Clone(), err
}

type modArgs struct {
	// On apt, the line as in sources.list. On apk, the URL. Elsewhere, the repository's ID.
	Repo string `arg:"repo,required"`
	Settings
}

// modRepo adds a repository or changes its settings, and returns them under its name.
func modRepo(ctx context.Context, job *engine.Job, args modArgs) (*value.Dict, error) {
	repos, err := open(job, args.BaseDir)
	if err != nil {
		return nil, err
	}
	edit, err := commit(ctx, job, func() (change, error) { return repos.set(args.Repo, args.Settings) })
	return value.NewDict(args.Repo, edit.after.Clone()), err
}

type delArgs struct {
	// On apt, the line as in sources.list. On apk, the URL. Elsewhere, the repository's ID.
	Repo string `arg:"repo,required"`
	Removal
	Extra *value.Dict `arg:"**"`
}

// delRepo removes a repository, and fails if it is not configured.
func delRepo(ctx context.Context, job *engine.Job, args delArgs) (string, error) {
	repos, err := open(job, args.BaseDir)
	if err != nil {
		return "", err
	}
	edit, err := commit(ctx, job, func() (change, error) { return repos.remove(args.Repo, args.Removal) })
	if err == nil && edit.apply == nil {
		err = errors.New("the repository is not configured")
	}
	return fmt.Sprintf("The repository was removed from %s", edit.before.Text("file")), err
}
