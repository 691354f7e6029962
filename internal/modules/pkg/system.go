package pkg

import (
	"context"
	"errors"
	"io/fs"
	"maps"
	"os"
	"slices"
	"strings"
	"sync"

	"github.com/pinch/pinch/internal/engine"
	"github.com/pinch/pinch/internal/lang/value"
	"github.com/pinch/pinch/internal/modules/pkg/manager"
)

// system is the host's package manager, with what the job remembers of it.
type system struct {
	manager.Manager
	*memory
	job *engine.Job
}

// memory is shared by all of a job's states.
type memory struct {
	// turn is held for a whole transaction, so that parallel states report only their own changes.
	turn sync.Mutex

	mutex sync.Mutex // guards the rest
	db    *manager.Database
	stamp []fs.FileInfo
	// The first state that may install something makes a refresh due, and any refresh settles it.
	begun, refreshDue bool
}

type memoryKey struct{}

func open(job *engine.Job) (*system, error) {
	found, err := manager.For(job.Grains.Text("os_family"), ManagerHost(job))
	return &system{Manager: found, memory: engine.Shared[memory](job, memoryKey{}), job: job}, err
}

// ManagerHost describes a job's host to a package manager.
func ManagerHost(job *engine.Job) manager.Host {
	return manager.Host{Runner: job.Host, Log: job.Log, Arch: func() string { return job.Grains.Text("osarch") }}
}

// read opens the package manager and reads its database.
func read(ctx context.Context, job *engine.Job) (*system, *manager.Database, error) {
	s, err := open(job)
	if err != nil {
		return nil, nil, err
	}
	db, err := s.database(ctx)
	return s, db, err
}

// database returns what is installed, which it reads again only after a change on disk.
func (s *system) database(ctx context.Context) (*manager.Database, error) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	var stamp []fs.FileInfo
	for _, path := range s.Sources() {
		if info, err := os.Stat(path); err == nil {
			stamp = append(stamp, info)
		}
	}
	if s.db != nil && len(stamp) > 0 && slices.EqualFunc(stamp, s.stamp, unchanged) {
		return s.db, nil
	}
	db, err := s.Read(ctx)
	if err != nil {
		return nil, err
	}
	s.db, s.stamp = db, stamp
	return db, nil
}

// resolve returns the package that a name stood for when the database was last read.
func (s *system) resolve(name string) string {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.db == nil {
		return name
	}
	return s.db.Resolve(name)
}

func unchanged(a, b fs.FileInfo) bool {
	return os.SameFile(a, b) && a.Size() == b.Size() && a.ModTime().Equal(b.ModTime())
}

// transition is the database before and after a transaction.
type transition struct{ before, after *manager.Database }

// transact runs something that changes the database. What it returns is valid even with an error.
func (s *system) transact(ctx context.Context, change func(*manager.Database) error) (transition, error) {
	s.turn.Lock()
	defer s.turn.Unlock()
	before, err := s.database(ctx)
	if err != nil {
		return transition{&manager.Database{}, &manager.Database{}}, err
	}
	failure := change(before)
	s.mutex.Lock()
	s.db = nil
	s.mutex.Unlock()
	after, err := s.database(context.WithoutCancel(ctx))
	if err != nil {
		after = before
	}
	return transition{before, after}, errors.Join(failure, err)
}

func (t transition) changes() *value.Dict { return compare(t.before.Versions, t.after.Versions) }

func compare(before, after map[string][]string) *value.Dict {
	names := slices.AppendSeq(slices.Collect(maps.Keys(before)), maps.Keys(after))
	slices.Sort(names)
	changes := value.NewDict()
	for _, name := range slices.Compact(names) {
		if !slices.Equal(before[name], after[name]) {
			changes.Set(name, oldAndNew(joined(before[name]), joined(after[name])))
		}
	}
	return changes
}

func oldAndNew(before, after any) *value.Dict { return value.NewDict("old", before, "new", after) }

func joined(versions []string) string { return strings.Join(versions, ",") }

// wantsRefresh applies Salt's rule for a state's refresh argument: unset, it means once a run.
func (s *system) wantsRefresh(asked *bool) bool {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if !s.begun {
		s.begun, s.refreshDue = true, true
	}
	if asked != nil {
		return *asked
	}
	return s.refreshDue
}

// refreshing runs a refresh. One that fails settles the debt too, as in Salt,
// so that a broken repository fails one state rather than all.
func (s *system) refreshing(refresh func() error) error {
	s.turn.Lock()
	defer s.turn.Unlock()
	s.mutex.Lock()
	s.refreshDue = false
	s.mutex.Unlock()
	return refresh()
}

func (s *system) refreshIf(ctx context.Context, wanted bool, from manager.Repositories) error {
	if !wanted {
		return nil
	}
	return s.refreshing(func() error {
		_, err := s.Refresh(ctx, from)
		return err
	})
}

// Refresh renews the package lists.
func Refresh(ctx context.Context, job *engine.Job, from manager.Repositories) error {
	s, err := open(job)
	if err != nil {
		return err
	}
	return s.refreshIf(ctx, true, from)
}

func (s *system) offers(ctx context.Context, names []string, from manager.Repositories) (map[string]manager.Offer, error) {
	if len(names) == 0 {
		return nil, nil
	}
	if err := checkWords(names...); err != nil {
		return nil, err
	}
	return s.Offers(ctx, names, from)
}

// newer returns a package's candidate if that is newer than all that is installed, and otherwise "".
func (s *system) newer(offer manager.Offer, installed []string) string {
	if offer.Candidate == "" || slices.ContainsFunc(installed, func(v string) bool { return s.Compare(v, offer.Candidate) >= 0 }) {
		return ""
	}
	return offer.Candidate
}

var errNotApt = errors.New("this needs apt, which is not the host's package manager")

func (s *system) apt() (manager.Apt, error) {
	apt, ok := s.Manager.(manager.Apt)
	if !ok {
		return apt, errNotApt
	}
	return apt, nil
}

func (s *system) isApt() bool {
	_, ok := s.Manager.(manager.Apt)
	return ok
}

func checkWords(words ...string) error {
	for _, word := range words {
		if err := manager.CheckWord(word); err != nil {
			return err
		}
	}
	return nil
}
