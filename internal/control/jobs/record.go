// Package jobs keeps a record of every run.
//
// A record is one file of JSON lines, named by its job ID. The first line describes the job and has
// the format's version. Each other is a host's return, log line or event, appended when it arrives.
package jobs

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"os/user"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/pinch/pinch/internal/control/config"
	"github.com/pinch/pinch/internal/lang/value"
	"github.com/pinch/pinch/internal/logline"
)

const (
	formatVersion = 1
	extension     = ".jsonl"
	idLayout      = "20060102150405.000000"
	// LeftOut stands in a record for pillar.
	LeftOut = "(left out of the job record)"
	// maxChatter bounds the bytes of log lines and events that one host adds to a record.
	maxChatter = 4 << 20
)

// Store is a folder of records.
type Store struct {
	dir     string
	enabled bool
	keep    time.Duration // 0 for ever
	shared  Shared        // nil for the folder
}

// NewStore returns the configured store.
func NewStore(c *config.Config) (Store, error) {
	settings, err := config.Settings[struct {
		Enabled bool     `arg:"job_cache" default:"true"`
		Seconds *float64 `arg:"keep_jobs_seconds"`
		Hours   float64  `arg:"keep_jobs" default:"24"`
	}](c)
	seconds := settings.Hours * time.Hour.Seconds()
	if settings.Seconds != nil {
		seconds = *settings.Seconds
	}
	return Store{filepath.Join(c.CacheDir, "jobs"), settings.Enabled, time.Duration(seconds * float64(time.Second)), nil}, err
}

// Keep returns how long records are kept: 0 for ever.
func (s Store) Keep() time.Duration { return s.keep }

// Job describes a run.
type Job struct {
	Function           string
	Args               value.Args
	Target, TargetType string
	Hosts              []string
	User               string // default: this process's
}

// Record is a record being written. It is safe for concurrent use, and a nil one keeps nothing.
type Record struct {
	ID     string
	job    Job
	shared Shared // nil for a file

	mutex   sync.Mutex
	file    *os.File
	chatter map[string]int
	failure error
}

// Begin starts a job's record, and removes those that are too old. It returns nil if records are off.
func (s Store) Begin(job Job, now time.Time) (*Record, error) {
	if !s.enabled {
		return nil, nil
	}
	if s.shared != nil {
		return s.beginShared(job, now)
	}
	if err := os.MkdirAll(s.dir, 0o700); err != nil {
		return nil, err
	}
	s.prune(now)
	r := &Record{job: job, chatter: map[string]int{}}
	for err := fs.ErrExist; err != nil; now = now.Add(time.Microsecond) {
		r.ID = idAt(now)
		if r.file, err = os.OpenFile(s.path(r.ID), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600); err != nil && !errors.Is(err, fs.ErrExist) {
			return nil, err
		}
	}
	r.append("", job.header())
	return r, nil
}

func (job Job) header() *value.Dict {
	operator := job.User
	if current, err := user.Current(); err == nil && operator == "" {
		operator = current.Username
	}
	return value.NewDict(
		"version", formatVersion, "function", job.Function, "arguments", storedArguments(job.Args),
		"target", job.Target, "target_type", job.TargetType, "user", operator, "hosts", job.Hosts,
	)
}

// Return adds a host's result, whose secrets the caller has masked.
func (r *Record) Return(host string, returned any, code int) {
	if r != nil {
		r.append("", ReturnEntry(host, r.job.storedReturn(returned), code))
	}
}

// Log adds a host's log line.
func (r *Record) Log(host string, level slog.Level, text string) {
	r.append(host, value.NewDict("host", host, "level", logline.LevelName(level), "log", text))
}

// Event adds an event that a host sent.
func (r *Record) Event(host, tag string, data any) {
	r.append(host, value.NewDict("host", host, "event", tag, "data", data))
}

// Close ends the record, and returns the first fault in writing it.
func (r *Record) Close() error {
	if r == nil {
		return nil
	}
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if r.shared != nil {
		return r.failure
	}
	return errors.Join(r.failure, r.file.Close())
}

// append writes a line. If it is a host's chatter, that host is named.
func (r *Record) append(chatterOf string, entry *value.Dict) {
	if r == nil {
		return
	}
	line, err := value.JSON(entry, value.JSONStyle{FiniteOnly: true})
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if r.chatter[chatterOf] += len(line); chatterOf != "" && r.chatter[chatterOf] > maxChatter {
		return
	}
	if err == nil && r.shared != nil {
		r.mutex.Unlock() // hosts need not wait for each other's round trips
		err = r.shared.Append(r.ID, r.job.Function, entry)
		r.mutex.Lock()
	} else if err == nil && r.failure == nil {
		_, err = r.file.WriteString(line + "\n")
	}
	r.failure = cmp.Or(r.failure, err)
}

func (s Store) path(id string) string { return filepath.Join(s.dir, id+extension) }

// idAt returns a job ID as Salt makes them: the time in UTC.
func idAt(t time.Time) string { return strings.Replace(t.UTC().Format(idLayout), ".", "", 1) }

func timeOf(id string) (time.Time, error) {
	if whole := strings.Index(idLayout, "."); len(id) == len(idLayout)-1 {
		if t, err := time.Parse(idLayout, id[:whole]+"."+id[whole:]); err == nil {
			return t, nil
		}
	}
	return time.Time{}, fmt.Errorf("'%s' is not a job ID; jobs.list_jobs shows them", id)
}

func (s Store) prune(now time.Time) {
	ids, _ := s.IDs() // the next run tries again
	for _, id := range ids {
		if s.keep > 0 && id < idAt(now.Add(-s.keep)) {
			_ = os.Remove(s.path(id))
		}
	}
}
