package jobs

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"
	"time"

	"github.com/pinch/pinch/internal/lang/value"
)

// Stored is a record that was read back.
type Stored struct {
	ID      string
	Started time.Time
	// Header is the first line, and the others are the later lines of each kind.
	Header                *value.Dict
	Returns, Logs, Events []*value.Dict
}

// IDs returns the stored jobs' IDs, oldest first.
func (s Store) IDs() ([]string, error) {
	if s.shared != nil {
		return s.shared.IDs()
	}
	entries, err := os.ReadDir(s.dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	var ids []string
	for _, entry := range entries {
		if id, ok := strings.CutSuffix(entry.Name(), extension); ok {
			ids = append(ids, id)
		}
	}
	return ids, err
}

// Describe reads only the first line of a record.
func (s Store) Describe(id string) (Stored, error) { return s.read(id, false) }

// Read reads a whole record.
func (s Store) Read(id string) (Stored, error) { return s.read(id, true) }

func (s Store) read(id string, whole bool) (job Stored, err error) {
	job.ID = id
	if job.Started, err = timeOf(id); err != nil {
		return job, err
	}
	file, err := s.open(id, whole)
	if errors.Is(err, fs.ErrNotExist) {
		return job, fmt.Errorf("there is no record of the job %s; it may have been pruned", id)
	} else if err != nil {
		return job, err
	}
	defer file.Close()
	for lines := bufio.NewReader(file); whole || job.Header == nil; {
		line, err := lines.ReadBytes('\n')
		if errors.Is(err, io.EOF) && job.Header != nil {
			break // a line without its end is one that a running or killed job has not finished
		}
		if err == nil {
			err = job.add(line)
		}
		if err != nil {
			return job, fmt.Errorf("reading %s: %w", s.path(id), err)
		}
	}
	return job, nil
}

func (s Store) open(id string, whole bool) (io.ReadCloser, error) {
	if s.shared != nil {
		return s.shared.Open(id, whole)
	}
	return os.Open(s.path(id))
}

func (job *Stored) add(line []byte) error {
	parsed, err := value.ParseJSON(line)
	switch entry, _ := parsed.(*value.Dict); {
	case err != nil:
		return err
	case job.Header == nil && entry.Get("version") != int64(formatVersion):
		return fmt.Errorf("its format is version %v, and this Pinch reads version %d", entry.Get("version"), formatVersion)
	case job.Header == nil:
		job.Header = entry
	case entry.Has("return"):
		job.Returns = append(job.Returns, entry)
	case entry.Has("log"):
		job.Logs = append(job.Logs, entry)
	case entry.Has("event"):
		job.Events = append(job.Events, entry)
	}
	return nil
}
