package fleet

import (
	"fmt"
	"slices"
	"sync"

	"github.com/pinch/pinch/internal/lang/value"
	"github.com/pinch/pinch/internal/wire"
)

// maxPosted bounds the bytes of events and sent mine data that the controller holds for one host.
const maxPosted = 16 << 20

// bulletin is what hosts have left for later steps of a run.
type bulletin struct {
	secrets secrets

	mutex  sync.Mutex
	events []Event
	mine   map[[2]string]offered // by host and name
	posted map[string]int
}

// Event is an event that a host sent.
type Event struct {
	Host, Tag string
	Data      *value.Dict
}

// Events returns the events that hosts have sent so far.
func (f *Fleet) Events() []Event {
	f.bulletin.mutex.Lock()
	defer f.bulletin.mutex.Unlock()
	return slices.Clip(f.bulletin.events)
}

// post calls add, under the lock, unless the host has used its share.
func (b *bulletin) post(host string, content value.Tuple, add func()) error {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	if b.posted == nil {
		b.posted, b.mine = map[string]int{}, map[[2]string]offered{}
	}
	if b.posted[host] += (wire.Value{Any: content}).Weight(); b.posted[host] > maxPosted {
		return fmt.Errorf("a host may send at most %d MiB of events and mine data in a run", maxPosted>>20)
	}
	add()
	return nil
}

func (b *bulletin) sent(host, name string) (offered, bool) {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	entry, ok := b.mine[[2]string{host, name}]
	return entry, ok
}

func (j *job) sendEvent(sent struct {
	Tag  string      `arg:"tag,required"`
	Data *value.Dict `arg:"data"`
},
) (bool, error) {
	b := &j.fleet.bulletin
	if err := b.post(j.host.ID, value.Tuple{sent.Tag, sent.Data}, func() { b.events = append(b.events, Event{j.host.ID, sent.Tag, sent.Data}) }); err != nil {
		return false, err
	}
	tag, stored := j.secrets.text(sent.Tag), value.Of(sent.Data)
	if masker := j.secrets.current(); masker != nil {
		stored = masker.Value(stored)
	}
	j.call.record.Event(j.host.ID, tag, stored)
	j.fleet.Log.Info("sent the event "+tag, "host", j.host.ID)
	return true, nil
}

func (j *job) mineSend(sent struct {
	Name        string `arg:"name,required"`
	Value       any    `arg:"value"`
	AllowTarget any    `arg:"allow_tgt"`
	AllowKind   string `arg:"allow_tgt_type" default:"glob"`
},
) (bool, error) {
	b := &j.fleet.bulletin
	entry := offered{value: sent.Value, allowTarget: sent.AllowTarget, allowKind: sent.AllowKind, secrets: j.secrets.all()}
	err := b.post(j.host.ID, value.Tuple{sent.Name, sent.Value, sent.AllowTarget}, func() { b.mine[[2]string{j.host.ID, sent.Name}] = entry })
	if hub := j.fleet.Hub; hub != nil && err == nil {
		err = hub.Mine().put(j.host.ID, sent.Name, entry)
	}
	return err == nil, err
}
