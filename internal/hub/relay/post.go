package relay

import (
	"strconv"
	"sync"

	"github.com/nats-io/nats.go"

	"github.com/pinch/pinch/internal/wire"
)

const (
	subjectPrefix = "pinch.hub."
	fromHeader    = "Pinch-From"
	// A letter that is over NATS's max_payload goes in pieces, each with its offset and the whole size.
	offsetHeader = "Pinch-Offset"
	sizeHeader   = "Pinch-Size"
	headerRoom   = 1024
)

// post carries letters between hubs, over plain NATS, which stores nothing. A letter arrives whole or not at all.
type post struct {
	conn    *nats.Conn
	self    string
	sending sync.Mutex
	// partial holds, by sender, the pieces so far. Only the subscription's goroutine uses it.
	partial map[string][]byte
}

func (p *post) send(to string, l letter) error {
	data, err := wire.Marshal(l)
	if err != nil {
		return err
	}
	p.sending.Lock()
	defer p.sending.Unlock()
	piece := max(int(p.conn.MaxPayload())-headerRoom, headerRoom)
	for offset := 0; offset < len(data); offset += piece {
		// What is lost on the way is asked for again.
		_ = p.conn.PublishMsg(&nats.Msg{Subject: subjectPrefix + to, Data: data[offset:min(offset+piece, len(data))], Header: nats.Header{
			fromHeader: {p.self}, offsetHeader: {strconv.Itoa(offset)}, sizeHeader: {strconv.Itoa(len(data))},
		}})
	}
	return nil
}

func (p *post) listen(deliver func(from string, l letter)) error {
	subscription, err := p.conn.Subscribe(subjectPrefix+p.self, func(message *nats.Msg) {
		from, offset := message.Header.Get(fromHeader), message.Header.Get(offsetHeader)
		data := p.partial[from]
		delete(p.partial, from)
		if offset == "0" {
			data = nil
		} else if offset != strconv.Itoa(len(data)) {
			return
		}
		var l letter
		if data = append(data, message.Data...); message.Header.Get(sizeHeader) != strconv.Itoa(len(data)) {
			p.partial[from] = data
		} else if wire.Unmarshal(data, &l) == nil {
			deliver(from, l)
		}
	})
	if err != nil {
		return err
	}
	return subscription.SetPendingLimits(-1, -1)
}
