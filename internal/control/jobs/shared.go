package jobs

import (
	"errors"
	"io"
	"io/fs"
	"time"

	"github.com/pinch/pinch/internal/lang/value"
)

// Shared keeps records where several controllers can write them, in place of a folder. It prunes them itself.
type Shared interface {
	// Create starts a record. The error matches fs.ErrExist if the ID is taken.
	Create(id string, header *value.Dict) error
	// Append returns once the line is safely stored.
	Append(id, function string, entry *value.Dict) error
	IDs() ([]string, error)
	// Open returns a record's lines, or at least the first. The error matches fs.ErrNotExist if there is none.
	Open(id string, whole bool) (io.ReadCloser, error)
}

// SharedStore returns a store whose records are shared.
func SharedStore(shared Shared) Store { return Store{shared: shared, enabled: true} }

func (s Store) beginShared(job Job, now time.Time) (*Record, error) {
	for ; ; now = now.Add(time.Microsecond) {
		if err := s.shared.Create(idAt(now), job.header()); err == nil {
			return s.Resume(idAt(now), job), nil
		} else if !errors.Is(err, fs.ErrExist) {
			return nil, err
		}
	}
}

// Resume returns a shared record that another controller began, or nil for no ID.
func (s Store) Resume(id string, job Job) *Record {
	if id == "" {
		return nil
	}
	return &Record{ID: id, job: job, shared: s.shared, chatter: map[string]int{}}
}

// ReturnEntry is the line of a record that holds a host's result.
func ReturnEntry(host string, returned any, code int) *value.Dict {
	return value.NewDict("host", host, "retcode", code, "return", returned)
}
