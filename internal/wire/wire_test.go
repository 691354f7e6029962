package wire

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"io"
	"io/fs"
	"math"
	"math/big"
	"math/rand/v2"
	"net"
	"strings"
	"testing"
	"time"

	"github.com/pinch/pinch/internal/lang/tree"
	"github.com/pinch/pinch/internal/lang/value"
)

func randomValue(r *rand.Rand, depth int) any {
	scalars := []any{
		nil, true, false, r.Int64() - math.MaxInt64/2, r.NormFloat64(), math.Inf(-1), "", "é\xff\x00",
		value.Bytes("\xfe"), new(big.Int).Lsh(big.NewInt(-3), 64+r.UintN(99)),
	}
	if depth == 0 || r.IntN(3) == 0 {
		return scalars[r.IntN(len(scalars))]
	}
	dict := value.NewDict()
	var items []any
	for range r.IntN(12) {
		items = append(items, randomValue(r, depth-1))
		dict.Set(randomValue(r, 0), items[len(items)-1])
	}
	return []any{dict, value.ListOf(items), value.Tuple(items), value.NewSet(dict.Keys()...)}[r.IntN(4)]
}

func TestValuesKeepTheirTypesOrderAndBytes(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for range 500 {
		sent := randomValue(r, 3)
		data, err := encoding.Marshal(Value{sent})
		var got Value
		if err := errors.Join(err, decoding.Unmarshal(data, &got)); err != nil || value.Repr(got.Any) != value.Repr(sent) {
			t.Fatalf("sent %s, got %s: %v", value.Repr(sent), value.Repr(got.Any), err)
		}
	}
}

func TestCyclicValueIsRefused(t *testing.T) {
	loop := value.NewList()
	loop.Append(loop)
	if _, err := encoding.Marshal(Value{loop}); err == nil || !strings.Contains(err.Error(), "contains itself") {
		t.Errorf("got %v", err)
	}
}

func TestMalformedValuesAreRefused(t *testing.T) {
	for name, f := range map[string]flat{
		"empty":          {},
		"unknown kind":   {Kinds: []byte{99}, Ints: []int64{0}},
		"missing text":   {Kinds: []byte{kindText}},
		"overlong list":  {Kinds: []byte{kindList}, Ints: []int64{math.MaxInt64}},
		"half a pair":    {Kinds: []byte{kindDict, kindNone}, Ints: []int64{1}},
		"unhashable key": {Kinds: []byte{kindDict, kindList, kindNone}, Ints: []int64{2, 0}},
		"too deep":       {Kinds: bytes.Repeat([]byte{kindList}, 9000), Ints: append(ones(8999), 0)},
	} {
		data, _ := encoding.Marshal(f)
		if err := decoding.Unmarshal(data, new(Value)); !errors.Is(err, errMalformed) {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func ones(n int) []int64 {
	all := make([]int64, n)
	for i := range all {
		all[i] = 1
	}
	return all
}

func FuzzReceive(f *testing.F) {
	r := rand.New(rand.NewPCG(3, 4))
	for range 8 {
		data, _ := encoding.Marshal(Event{Return: &Return{Value: Value{randomValue(r, 2)}, Used: []FileQuery{{Path: "a"}}}})
		f.Add(append(binary.BigEndian.AppendUint32(nil, uint32(len(data))), data...))
	}
	f.Fuzz(func(t *testing.T, frame []byte) {
		var event Event
		if receive(bytes.NewReader(frame), &event, maxRequest) != nil {
			return
		}
		if _, err := encoding.Marshal(event); err != nil {
			t.Errorf("what was accepted cannot be sent on: %v", err)
		}
	})
}

// pair returns both ends of a job, the controller's with these handlers.
func pair(t *testing.T, handlers Handlers) (controller, agent Peer) {
	t.Helper()
	near, far := net.Pipe()
	controller = Control(near).NewJob()
	controller.Serve(handlers)
	agent = Peer{Answer(far, Handlers{}), controller.job}
	t.Cleanup(controller.Close)
	t.Cleanup(agent.Close)
	return controller, agent
}

func TestErrorsCrossTheTunnel(t *testing.T) {
	handlers := Handlers{}
	FetchFiles.Handle(handlers, func(_ context.Context, query FileQuery) (Bundle, error) {
		if query.Path == "bug" {
			panic("oops")
		}
		return Bundle{}, tree.NotFound(query.Env, query.Path)
	})
	_, agent := pair(t, handlers)
	if _, err := FetchFiles.Call(t.Context(), agent, FileQuery{Path: "a.sls"}); !errors.Is(err, fs.ErrNotExist) || !strings.Contains(err.Error(), "a.sls") {
		t.Errorf("a missing file: %v", err)
	}
	for want, query := range map[string]FileQuery{"oops": {Path: "bug"}, "limit": {Path: strings.Repeat("x", maxRequest)}} {
		if _, err := FetchFiles.Call(t.Context(), agent, query); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("want %q, got %v", want, err)
		}
	}
	if _, err := FetchFiles.Call(t.Context(), Peer{agent.Tunnel, 7}, FileQuery{}); err == nil || errors.Is(err, fs.ErrNotExist) {
		t.Errorf("another job's request was served: %v", err)
	}
}

type impatient struct{ net.Conn }

func (impatient) Patience() time.Duration { return 200 * time.Millisecond }

func TestSilentPeerEndsTheTunnel(t *testing.T) {
	near, far := net.Pipe()
	go io.Copy(io.Discard, far) //nolint:errcheck // ends with the pipe
	tunnel := Control(impatient{near})
	defer tunnel.Close()
	if _, err := RunJob.Call(t.Context(), tunnel.NewJob(), Job{}); err == nil || !strings.Contains(err.Error(), "nothing was heard") {
		t.Errorf("got %v", err)
	}
}

func TestTimesKeepTheirPrecision(t *testing.T) {
	var link bytes.Buffer
	var got time.Time
	sent := time.Unix(1_800_000_000, 123_456_789)
	if err := errors.Join(Write(&link, sent), receive(&link, &got, maxMessage)); err != nil || !got.Equal(sent) {
		t.Errorf("got %v, %v", got, err)
	}
}
