package store

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"
	"strings"
	"time"

	"github.com/klauspost/compress/s2"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/pinch/pinch/internal/control/fleet"
	"github.com/pinch/pinch/internal/control/jobs"
	"github.com/pinch/pinch/internal/lang/value"
)

// The journal's subjects. A job's are followed by its ID and new, ret.HOST, event or log.
const (
	journalPrefix = "pinch.journal."
	jobPrefix     = journalPrefix + "job."
	eventSubject  = journalPrefix + "event"
)

// The headers of its messages, whose bodies are JSON, compressed with S2.
const (
	hubHeader      = "Pinch-Hub"
	functionHeader = "Pinch-Function"
	codeHeader     = "Pinch-Code"
)

// Journal is one stream of the jobs' records and the hubs' events. It is a jobs.Shared.
type Journal struct {
	store  *Store
	stream jetstream.Stream
	hub    string
	// running reports whether any hub may yet add to a job that some hub took.
	running func(id, taker string) bool
}

// OpenJournal returns the journal, as a hub writes it. It keeps entries for so long, or for ever if that is 0.
func OpenJournal(ctx context.Context, s *Store, hub string, keep time.Duration, running func(id, taker string) bool) (*Journal, error) {
	j := &Journal{store: s, hub: hub, running: running}
	wanted := jetstream.StreamConfig{Name: "pinch_journal", Subjects: []string{journalPrefix + ">"}, MaxAge: keep, Replicas: s.options.Replicas}
	return j, s.retry(ctx, func(ctx context.Context) (err error) {
		if j.stream, err = s.streams.Stream(ctx, wanted.Name); errors.Is(err, jetstream.ErrStreamNotFound) {
			j.stream, err = s.streams.CreateStream(ctx, wanted)
		} else if err == nil && j.stream.CachedInfo().Config.MaxAge != keep {
			current := j.stream.CachedInfo().Config
			current.MaxAge, current.Duplicates = keep, 0
			j.stream, err = s.streams.UpdateStream(ctx, current)
		}
		return err
	})
}

func (j *Journal) message(subject, function string, entry *value.Dict) (*nats.Msg, error) {
	text, err := value.JSON(entry, value.JSONStyle{FiniteOnly: true})
	// The ID lets NATS drop a repeat whose first reply was lost.
	header := nats.Header{jetstream.MsgIDHeader: {rand.Text()}, hubHeader: {j.hub}, functionHeader: {fmt.Sprintf("%.100s", function)}}
	if entry.Has("retcode") {
		header.Set(codeHeader, value.Str(entry.Get("retcode")))
	}
	return &nats.Msg{Subject: subject, Header: header, Data: s2.Encode(nil, []byte(text))}, err
}

func (j *Journal) publish(subject, function string, entry *value.Dict) error {
	message, err := j.message(subject, function, entry)
	if err != nil {
		return err
	}
	return j.store.retry(j.store.life, func(ctx context.Context) error {
		_, err := j.store.streams.PublishMsg(ctx, message)
		return err
	})
}

// Create implements jobs.Shared.
func (j *Journal) Create(id string, header *value.Dict) error {
	message, err := j.message(jobPrefix+id+".new", header.Text("function"), header)
	if err != nil {
		return err
	}
	return j.store.retry(j.store.life, func(ctx context.Context) error {
		_, err := j.store.streams.PublishMsg(ctx, message, jetstream.WithExpectLastSequencePerSubject(0))
		if err == nil {
			return nil
		}
		first, missing := j.stream.GetLastMsgForSubject(ctx, message.Subject)
		if missing != nil {
			return err
		} else if first.Header.Get(jetstream.MsgIDHeader) != message.Header.Get(jetstream.MsgIDHeader) {
			return final{fs.ErrExist}
		}
		return nil
	})
}

func returnSubject(id, host string) string {
	return jobPrefix + id + ".ret." + base64.RawURLEncoding.EncodeToString([]byte(host))
}

// Append implements jobs.Shared.
func (j *Journal) Append(id, function string, entry *value.Dict) error {
	subject := jobPrefix + id + ".log"
	if entry.Has("return") {
		subject = returnSubject(id, entry.Text("host"))
	} else if entry.Has("event") {
		subject = jobPrefix + id + ".event"
	}
	err := j.publish(subject, function, entry)
	if errors.Is(err, nats.ErrMaxPayload) && entry.Has("return") {
		entry = entry.Clone()
		entry.Set("return", "(left out of the job record: it is over NATS's max_payload)")
		err = errors.Join(err, j.publish(subject, function, entry))
	}
	return err
}

// IDs implements jobs.Shared.
func (j *Journal) IDs() (ids []string, _ error) {
	err := j.store.retry(j.store.life, func(ctx context.Context) error {
		// Info changes the handle that it is called on.
		stream, err := j.store.streams.Stream(ctx, j.stream.CachedInfo().Config.Name)
		if err != nil {
			return err
		}
		info, err := stream.Info(ctx, jetstream.WithSubjectFilter(jobPrefix+"*.new"))
		if err != nil {
			return err
		}
		for subject := range info.State.Subjects {
			ids = append(ids, strings.TrimSuffix(strings.TrimPrefix(subject, jobPrefix), ".new"))
		}
		return nil
	})
	slices.Sort(ids)
	return ids, err
}

// next returns the first message of some subjects from a place on. The error matches fs.ErrNotExist if there is none.
func (j *Journal) next(subjects string, from uint64) (message *jetstream.RawStreamMsg, entry *value.Dict, err error) {
	err = j.store.retry(j.store.life, func(ctx context.Context) error {
		if message, err = j.stream.GetMsg(ctx, from, jetstream.WithGetMsgSubject(subjects)); errors.Is(err, jetstream.ErrMsgNotFound) {
			return final{fs.ErrNotExist}
		}
		return err
	})
	if err == nil {
		entry, err = readEntry(message.Data)
	}
	return message, entry, err
}

func readEntry(data []byte) (*value.Dict, error) {
	text, err := s2.Decode(nil, data)
	if err != nil {
		return nil, err
	}
	parsed, err := value.ParseJSON(text)
	entry, _ := parsed.(*value.Dict)
	return entry, err
}

// Return reads the first result that is stored of a host in a job.
func (j *Journal) Return(id, host string) (fleet.Report, error) {
	_, entry, err := j.next(returnSubject(id, host), 1)
	code, _ := entry.Get("retcode").(int64)
	return fleet.Result{Host: host, Value: entry.Get("return"), Code: int(code)}.Report(), err
}

// Open implements jobs.Shared. A host whose result can no longer come is shown as cut off.
func (j *Journal) Open(id string, whole bool) (io.ReadCloser, error) {
	message, header, err := j.next(jobPrefix+id+".new", 1)
	if err != nil {
		return nil, err
	}
	entries := []*value.Dict{header}
	if whole {
		// Asked first, so that a result that comes meanwhile is not missed.
		running := j.running(id, message.Header.Get(hubHeader))
		if entries, err = j.readOn(entries, id, message.Sequence); err != nil {
			return nil, err
		}
		if !running {
			entries = append(entries, cutOff(entries)...)
		}
	}
	var lines bytes.Buffer
	for _, entry := range entries {
		line, err := value.JSON(entry, value.JSONStyle{FiniteOnly: true})
		if err != nil {
			return nil, err
		}
		lines.WriteString(line + "\n")
	}
	return io.NopCloser(&lines), nil
}

func (j *Journal) readOn(entries []*value.Dict, id string, after uint64) ([]*value.Dict, error) {
	for {
		message, entry, err := j.next(jobPrefix+id+".>", after+1)
		if errors.Is(err, fs.ErrNotExist) {
			return entries, nil
		} else if err != nil {
			return nil, err
		}
		entries, after = append(entries, entry), message.Sequence
	}
}

// cutOff returns an entry for each host that a record has no result of.
func cutOff(entries []*value.Dict) (added []*value.Dict) {
	returned := map[string]bool{}
	for _, entry := range entries {
		if entry.Has("return") {
			returned[entry.Text("host")] = true
		}
	}
	hosts, _ := value.Items(entries[0].Get("hosts"))
	for _, host := range value.Strings(hosts) {
		if !returned[host] {
			result := fleet.CutOff(host, errors.New("the hub that took it has stopped"))
			added = append(added, jobs.ReturnEntry(host, result.Value, result.Code))
		}
	}
	return added
}
