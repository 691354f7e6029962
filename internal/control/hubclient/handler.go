package hubclient

import (
	"context"
	"iter"
	"net/http"

	"github.com/pinch/pinch/internal/wire"
)

type none = wire.Empty

// Handler serves a hub to Clients, below Prefix. It checks nobody: that is for the listener, or for the Hub that it is given.
func Handler(hub Hub) http.Handler {
	mux := http.NewServeMux()
	handle(mux, "select", hub.Select)
	handle(mux, "signal", withoutReply(hub.Signal))
	handle(mux, "jobs", withoutRequest(hub.Jobs))
	handle(mux, "job", hub.Job)
	handle(mux, "hosts", withoutRequest(hub.Hosts))
	handle(mux, "keys", withoutRequest(hub.Keys))
	handle(mux, "decide", withoutReply(hub.Decide))
	handle(mux, "new-token", hub.NewToken)
	handle(mux, "revoke-token", withoutReply(hub.RevokeToken))
	handleStream(mux, "submit", hub.Submit)
	handleStream(mux, "events", func(ctx context.Context, _ none) (none, iter.Seq2[Event, error], error) {
		events, err := hub.Events(ctx)
		return none{}, events, err
	})
	return mux
}

func withoutReply[In any](call func(context.Context, In) error) func(context.Context, In) (none, error) {
	return func(ctx context.Context, in In) (none, error) { return none{}, call(ctx, in) }
}

func withoutRequest[Out any](call func(context.Context) (Out, error)) func(context.Context, none) (Out, error) {
	return func(ctx context.Context, _ none) (Out, error) { return call(ctx) }
}

func handle[In, Out any](mux *http.ServeMux, name string, call func(context.Context, In) (Out, error)) {
	handleStream(mux, name, func(ctx context.Context, in In) (Out, iter.Seq2[none, error], error) {
		out, err := call(ctx, in)
		return out, nil, err
	})
}

func handleStream[In, Out, Item any](mux *http.ServeMux, name string, call func(context.Context, In) (Out, iter.Seq2[Item, error], error)) {
	mux.HandleFunc("POST "+Prefix+name, func(w http.ResponseWriter, r *http.Request) {
		var in In
		if err := wire.Read(r.Body, &in); err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
			return
		}
		out, items, err := call(r.Context(), in)
		w.Header().Set("Content-Type", "application/octet-stream")
		if !send(w, frameOf(out, err)) || err != nil || items == nil {
			return
		}
		for item, err := range items {
			if !send(w, frameOf(item, err)) {
				return
			}
		}
		send(w, frame[Item]{Last: true})
	})
}

// send reports whether more can be sent. A frame that cannot be encoded becomes an error.
func send[T any](w http.ResponseWriter, f frame[T]) bool {
	err := wire.Write(w, f)
	if err != nil {
		_ = wire.Write(w, frame[T]{Error: err.Error()}) // the client may be gone
	}
	return http.NewResponseController(w).Flush() == nil && err == nil
}
