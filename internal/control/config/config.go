// Package config reads a Salt folder's Saltfile and configuration.
package config

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/pinch/pinch/internal/lang/bind"
	"github.com/pinch/pinch/internal/lang/value"
)

const systemDir = "/etc/salt"

// Config is a folder's configuration. It does not change once loaded.
type Config struct {
	// BaseDir is what relative paths resolve against: the Saltfile's folder, else the working directory.
	BaseDir string
	// Dir holds master and roster.
	Dir      string
	Saltfile string // "" if there is none
	// Options are the overrides, over the Saltfile, over the configuration files.
	Options                *value.Dict
	FileRoots, PillarRoots Roots
	Ignored                Ignored
	PKIDir                 string
	// CacheDir is where Pinch keeps its own data.
	CacheDir string
	// Files are the configuration files that were read.
	Files []string
	// Private are more paths that no host is served.
	Private []string
}

// Request says what to load.
type Request struct {
	WorkDir string // default: the process's
	// Command is the section of the Saltfile: salt-ssh, salt-call or salt-run. Each falls back on salt-ssh's.
	// For salt-call, the minion's configuration is read over the master's.
	Command string
	// Overrides are options, such as those of flags. They may include saltfile and config_dir.
	Overrides *value.Dict
}

// Load reads the Saltfile and the configuration that it or the request names.
func Load(request Request) (*Config, error) {
	workDir, err := filepath.Abs(request.WorkDir)
	if err != nil {
		return nil, err
	}
	c := &Config{BaseDir: workDir}
	overrides, err := c.readSaltfile(request)
	if err != nil {
		return nil, err
	}
	overrides.Update(request.Overrides)

	named := cmp.Or(overrides.Text("config_dir"), os.Getenv("SALT_CONFIG_DIR"))
	c.Dir = c.Path(cmp.Or(named, systemDir))
	if info, err := os.Stat(c.Dir); named != "" && (err != nil || !info.IsDir()) {
		return nil, fmt.Errorf("the configuration folder %s does not exist: check -c, or config_dir in the Saltfile", c.Dir)
	}
	c.Options = value.NewDict()
	err = c.readWithIncludes("master")
	if request.Command == "salt-call" {
		err = errors.Join(err, c.readWithIncludes("minion"))
	}
	if err != nil {
		return nil, err
	}
	c.Options.Update(overrides)
	if env := c.Options.Get("environment"); env != nil && c.Options.Get("saltenv") == nil { // its former name
		c.Options.Set("saltenv", env)
	}
	return c, c.locate()
}

// Path makes a path from the configuration absolute, and expands a leading ~.
func (c *Config) Path(path string) string { return Resolve(c.BaseDir, path) }

// Resolve makes a path absolute against dir, and expands a leading ~.
// On Windows, /etc/salt and the like thus lie in dir, and not at the top of a drive, where any user could make them.
func Resolve(dir, path string) string {
	if path == "~" || strings.HasPrefix(filepath.ToSlash(path), "~/") {
		if home, err := os.UserHomeDir(); err == nil {
			return filepath.Join(home, path[1:])
		}
	}
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(dir, path)
}

// Settings decodes the options that a struct names, as package bind does.
func Settings[T any](c *Config) (T, error) {
	settings, err := bind.Fields[T](c.Options)
	if err != nil {
		err = fmt.Errorf("in the configuration, the Saltfile or the flags, %s", strings.Replace(err.Error(), "argument", "option", 1))
	}
	return settings, err
}

// UnderRoot returns a path as Salt places its own folders: below root_dir.
func (c *Config) UnderRoot(path string) string {
	given := cmp.Or(c.Options.Text("root_dir"), "/")
	root := c.Path(given)
	switch {
	case given == "/", filepath.VolumeName(path) != "":
		return c.Path(path)
	case filepath.Dir(root) == root || strings.HasPrefix(path, "~") || strings.HasPrefix(path, root+string(filepath.Separator)):
		return c.Path(path)
	default:
		return filepath.Join(root, path)
	}
}

func (c *Config) locate() (err error) {
	if c.FileRoots, err = c.roots("file_roots", "/srv/salt"); err != nil {
		return err
	}
	if c.PillarRoots, err = c.roots("pillar_roots", "/srv/pillar"); err != nil {
		return err
	}
	c.PKIDir = c.pkiDir()
	c.CacheDir = c.cacheDir()
	c.Ignored, err = c.ignored()
	return err
}

func (c *Config) pkiDir() string {
	if dir := c.Options.Text("pki_dir"); dir != "" {
		return c.UnderRoot(dir)
	}
	usual := filepath.Join(c.Dir, "pki", "master")
	for _, dir := range []string{usual, c.Path("pki/master"), c.UnderRoot("/etc/salt/pki/master")} {
		if _, err := os.Stat(dir); err == nil {
			return dir
		}
	}
	return usual
}

// cacheDir follows a folder's own cachedir or root_dir, but never into a Salt master's system folders.
func (c *Config) cacheDir() string {
	dir := c.UnderRoot(cmp.Or(c.Options.Text("cachedir"), "/var/cache/salt/master"))
	if !strings.HasPrefix(dir, c.Path("/var/cache")+string(filepath.Separator)) {
		return filepath.Join(dir, "pinch")
	}
	cache, err := os.UserCacheDir()
	if err != nil {
		return c.Path(".pinch")
	}
	sum := sha256.Sum256([]byte(c.Dir))
	return filepath.Join(cache, "pinch", fmt.Sprintf("%x", sum[:8]))
}
