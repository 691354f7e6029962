package store

import (
	"context"
	"encoding/base64"
	"iter"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/pinch/pinch/internal/control/hubclient"
	"github.com/pinch/pinch/internal/lang/value"
)

// Announce stores an event of a hub's own, about a host.
func (j *Journal) Announce(tag, host string, data *value.Dict) error {
	return j.publish(eventSubject, "", value.NewDict("event", tag, "host", host, "data", data))
}

// follow returns a consumer's messages, until ctx ends or the store closes.
func (j *Journal) follow(ctx context.Context, config jetstream.OrderedConsumerConfig) (iter.Seq2[jetstream.Msg, error], error) {
	var messages jetstream.MessagesContext
	err := j.store.retry(ctx, func(ctx context.Context) error {
		consumer, err := j.stream.OrderedConsumer(ctx, config)
		if err == nil {
			messages, err = consumer.Messages(jetstream.PullMaxMessages(100), jetstream.PullHeartbeat(attemptTimeout))
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	context.AfterFunc(ctx, messages.Stop)
	return func(yield func(jetstream.Msg, error) bool) {
		defer messages.Stop()
		defer context.AfterFunc(j.store.life, messages.Stop)()
		for {
			if message, err := messages.Next(); ctx.Err() != nil || !yield(message, err) || err != nil {
				return
			}
		}
	}, nil
}

// Events returns all that is added from now on, but log lines, as Salt's events.
func (j *Journal) Events(ctx context.Context) (iter.Seq2[hubclient.Event, error], error) {
	config := jetstream.OrderedConsumerConfig{DeliverPolicy: jetstream.DeliverByStartSequencePolicy}
	err := j.store.retry(ctx, func(ctx context.Context) error {
		stream, err := j.store.streams.Stream(ctx, j.stream.CachedInfo().Config.Name)
		if err == nil {
			config.OptStartSeq = stream.CachedInfo().State.LastSeq + 1
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	messages, err := j.follow(ctx, config)
	return func(yield func(hubclient.Event, error) bool) {
		for message, err := range messages {
			var event hubclient.Event
			if err == nil && strings.HasSuffix(message.Subject(), ".log") && !strings.Contains(message.Subject(), ".ret.") {
				continue
			} else if err == nil {
				event, err = eventOf(message)
			}
			if !yield(event, err) {
				return
			}
		}
	}, err
}

func eventOf(message jetstream.Msg) (hubclient.Event, error) {
	entry, err := readEntry(message.Data())
	host := entry.Text("host")
	event := hubclient.Event{Tag: entry.Text("event"), Host: host, Time: timeOf(message)}
	id, kind, _ := strings.Cut(strings.TrimPrefix(message.Subject(), jobPrefix), ".")
	switch {
	case message.Subject() == eventSubject:
		event.Data.Any = entry.Get("data")
	case kind == "event":
		event.Sent, event.Data.Any = true, value.NewDict("id", host, "tag", event.Tag, "data", entry.Get("data"))
	case kind == "new":
		event.Tag, event.Data.Any = "salt/job/"+id+"/new", value.NewDict(
			"jid", id, "fun", entry.Get("function"), "arg", entry.Get("arguments"), "tgt", entry.Get("target"),
			"tgt_type", entry.Get("target_type"), "user", entry.Get("user"), "minions", entry.Get("hosts"))
	default:
		event.Tag, event.Data.Any = "salt/job/"+id+"/ret/"+host, value.NewDict(
			"id", host, "jid", id, "fun", message.Headers().Get(functionHeader), "return", entry.Get("return"),
			"retcode", entry.Get("retcode"), "success", !value.Truth(entry.Get("retcode")))
	}
	return event, err
}

func timeOf(message jetstream.Msg) time.Time {
	if metadata, err := message.Metadata(); err == nil {
		return metadata.Timestamp
	}
	return time.Time{}
}

// LastResults follows the journal, and returns the function that sums up a host's latest result, or gives nil.
func (j *Journal) LastResults() (func(host string) *hubclient.LastResult, error) {
	messages, err := j.follow(j.store.life, jetstream.OrderedConsumerConfig{FilterSubjects: []string{jobPrefix + "*.ret.*"}, HeadersOnly: true})
	if err != nil {
		return nil, err
	}
	var byHost sync.Map
	j.store.watchers.Go(func() {
		for message, err := range messages {
			if err != nil {
				j.store.options.Log.Warn("no longer following the hosts' last results: " + err.Error())
				return
			}
			id, encoded, _ := strings.Cut(strings.TrimPrefix(message.Subject(), jobPrefix), ".ret.")
			host, _ := base64.RawURLEncoding.DecodeString(encoded)
			code, _ := strconv.Atoi(message.Headers().Get(codeHeader))
			byHost.Store(string(host), &hubclient.LastResult{Job: id, Function: message.Headers().Get(functionHeader), Code: code, Time: timeOf(message)})
		}
	})
	return func(host string) *hubclient.LastResult {
		found, _ := byHost.Load(host)
		last, _ := found.(*hubclient.LastResult)
		return last
	}, nil
}
