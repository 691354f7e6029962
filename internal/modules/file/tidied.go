package file

import (
	"context"
	"fmt"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/pinch/pinch/internal/engine"
	"github.com/pinch/pinch/internal/host"
	"github.com/pinch/pinch/internal/lang/lazy"
	"github.com/pinch/pinch/internal/lang/pyre"
	"github.com/pinch/pinch/internal/lang/value"
)

// Tidied removes files below a folder by their name, age and size. Beware that age and size
// both default to 0, and either is enough: to go by one alone, set age_size_only.
type Tidied struct {
	// Name is the folder's absolute path.
	Name string `arg:"name,required"`
	// Age is the least age in days.
	Age int `arg:"age"`
	// Size is the least size: bytes, or a number with a unit such as 10M or 1GB.
	Size byteCount `arg:"size"`
	// Matches lists regular expressions, one of which must match the start of the name. By default all names do.
	Matches prefixes `arg:"matches" default:".*"`
	// Exclude lists regular expressions for the names to spare.
	Exclude prefixes `arg:"exclude"`
	// FullPathMatch matches those against the whole path.
	FullPathMatch bool `arg:"full_path_match"`
	// RmDirs also removes a folder that qualifies, unless something in it is spared.
	RmDirs bool `arg:"rmdirs"`
	// RmLinks, when False, spares symlinks.
	RmLinks bool `arg:"rmlinks" default:"true"`
	// FollowLinks also tidies the folders that symlinks lead to.
	FollowLinks bool `arg:"followlinks"`
	// TimeComparison is the time that gives the age: atime, mtime or ctime.
	TimeComparison string `arg:"time_comparison" default:"atime"`
	// Operator is OR if either age or size is enough, or AND.
	Operator string `arg:"age_size_logical_operator" default:"OR"`
	// Only is age or size, to go by that alone.
	Only word `arg:"age_size_only"`
}

// prefixes is a list of regular expressions that match at the start of a name.
type prefixes []*pyre.Regexp

// UnmarshalValue implements bind.Unmarshaler.
func (p *prefixes) UnmarshalValue(v any) error {
	if v == nil {
		return nil
	}
	*p = nil
	for _, pattern := range textList(v) {
		re, err := pyre.Compile(pattern, 0)
		if err != nil {
			return err
		}
		*p = append(*p, re)
	}
	return nil
}

func (p prefixes) match(name string) (bool, error) {
	for _, re := range p {
		if match, err := re.Match(name); match != nil || err != nil {
			return match != nil, err
		}
	}
	return false, nil
}

// byteCount is a size, whose unit counts in 1024s unless it is written like kB.
type byteCount int64

var sizeSyntax = lazy.Regexp(`^(\d+\.?\d*)\s*(?:b?|([kmgtp])(b|ib)?)$`)

// UnmarshalValue implements bind.Unmarshaler.
func (c *byteCount) UnmarshalValue(v any) error {
	if v == nil {
		return nil
	}
	parts := sizeSyntax().FindStringSubmatch(strings.ToLower(strings.TrimSpace(value.Str(v))))
	if parts == nil {
		return fmt.Errorf("%s is not a size such as 500, 10M or 1GB", value.Repr(v))
	}
	number, err := strconv.ParseFloat(parts[1], 64)
	step := 1024.0
	if parts[3] == "b" {
		step = 1000
	}
	*c = byteCount(min(number*math.Pow(step, float64(strings.Index(" kmgtp", parts[2]))), 1<<62))
	return err
}

// Check implements engine.Checker.
func (s Tidied) Check(ctx context.Context, job *engine.Job) (engine.Plan, error) {
	dir, err := absolute(ctx, job, s.Name)
	if err != nil {
		return engine.Plan{}, err
	}
	if err := s.validate(dir); err != nil {
		return engine.Plan{}, err
	}
	var doomed []string
	if _, err := s.gather(dir, map[string]bool{}, &doomed); err != nil {
		return engine.Plan{}, err
	}
	if len(doomed) == 0 {
		return engine.Satisfied("%s holds nothing to remove", dir), nil
	}
	return engine.Plan{
		Comment: dir + " would be tidied", Preview: value.NewDict("removed", doomed),
		Apply: func(context.Context) (engine.Outcome, error) {
			count, err := s.remove(dir, doomed)
			outcome := engine.Outcome{Comment: dir + " was tidied"}
			if count > 0 {
				outcome.Changes = value.NewDict("removed", doomed[:count])
			}
			return outcome, err
		},
	}, nil
}

// validate refuses the misspellings that Salt takes for the default, which may remove more.
func (s *Tidied) validate(dir string) error {
	s.TimeComparison, s.Operator, s.Only = strings.ToLower(s.TimeComparison), strings.ToUpper(s.Operator), word(strings.ToLower(string(s.Only)))
	switch {
	case !isDir(dir):
		return fmt.Errorf("%s is not a directory", dir)
	case !slices.Contains([]string{"atime", "mtime", "ctime"}, s.TimeComparison):
		return fmt.Errorf("time_comparison must be atime, mtime or ctime, not '%s'", s.TimeComparison)
	case s.Operator != "OR" && s.Operator != "AND":
		return fmt.Errorf("age_size_logical_operator must be AND or OR, not '%s'", s.Operator)
	case s.Only != "" && s.Only != "age" && s.Only != "size":
		return fmt.Errorf("age_size_only must be age or size, not '%s'", s.Only)
	}
	return refuseRoot(host.RealPath(dir))
}

// gather adds what is to go from a folder, children first, and reports whether that is all of it.
func (s Tidied) gather(dir string, seen map[string]bool, doomed *[]string) (emptied bool, err error) {
	if s.FollowLinks {
		resolved := host.RealPath(dir)
		if seen[resolved] {
			return false, nil
		}
		seen[resolved] = true
	}
	entries, err := os.ReadDir(dir)
	if err != nil {
		return false, err
	}
	emptied = true
	for _, entry := range entries {
		path := filepath.Join(dir, entry.Name())
		info, err := entry.Info()
		goes, childless := false, true
		if err == nil {
			goes, err = s.qualifies(path, info)
		}
		if err == nil && (entry.IsDir() || s.FollowLinks && isDir(path)) {
			childless, err = s.gather(path, seen, doomed)
		}
		switch {
		case isMissing(err):
		case err != nil:
			return false, err
		case goes && (childless || isLink(info)):
			*doomed = append(*doomed, path)
		default:
			emptied = false
		}
	}
	return emptied, nil
}

func (s Tidied) qualifies(path string, info fs.FileInfo) (bool, error) {
	if info.IsDir() && !s.RmDirs || isLink(info) && !s.RmLinks || !s.oldOrLarge(info) {
		return false, nil
	}
	if !s.FullPathMatch {
		path = info.Name()
	}
	if matched, err := s.Matches.match(path); !matched {
		return false, err
	}
	excluded, err := s.Exclude.match(path)
	return !excluded, err
}

func (s Tidied) oldOrLarge(info fs.FileInfo) bool {
	when := map[string]time.Time{"atime": statusOf(info).atime, "ctime": statusOf(info).ctime, "mtime": info.ModTime()}[s.TimeComparison]
	old := s.Age <= 0 || calendarDay(time.Now())-calendarDay(when) >= int64(s.Age)
	large := s.Size == 0 || info.Mode().IsRegular() && info.Size() >= int64(s.Size)
	switch {
	case s.Only == "age":
		return old
	case s.Only == "size":
		return large
	case s.Operator == "AND":
		return old && large
	}
	return old || large
}

func calendarDay(t time.Time) int64 {
	_, offset := t.Zone()
	return (t.Unix() + int64(offset)) / (24 * 60 * 60)
}

// remove returns how many of the paths are gone.
func (s Tidied) remove(dir string, doomed []string) (int, error) {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return 0, err
	}
	defer root.Close()
	for i, path := range doomed {
		if s.FollowLinks {
			err = os.Remove(path)
		} else if path, err = filepath.Rel(dir, path); err == nil {
			err = withPath(root, host.RemoveIn(root, path))
		}
		if err != nil && !isMissing(err) {
			return i, err
		}
	}
	return len(doomed), nil
}
