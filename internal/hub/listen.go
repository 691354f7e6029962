package hub

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"time"

	"github.com/pinch/pinch/internal/control/hubclient"
	"github.com/pinch/pinch/internal/wire/dial"
)

// farewell is how long clients have to read their last results when the hub stops.
const farewell = 2 * time.Second

// listen opens the hosts' port, and the socket for commands on this machine.
func (h *Hub) listen(ctx context.Context) error {
	// The tunnel has its own heartbeat.
	hosts, err := (&net.ListenConfig{KeepAlive: -1}).Listen(ctx, "tcp", h.settings.Listen)
	if err != nil {
		return fmt.Errorf("%w; choose another address with --listen", err)
	}
	h.Address = hosts.Addr()
	mux := http.NewServeMux()
	mux.HandleFunc("GET "+dial.TunnelPath, h.serveTunnel)
	mux.Handle("GET "+dial.AgentsPath+"{platform}", newDownloads(h.agents, h.log, h.showsAcceptedKey))
	mux.HandleFunc("GET /healthz", h.ServeHealth)
	h.serve(mux, tls.NewListener(hosts, &tls.Config{
		MinVersion: tls.VersionTLS12, Certificates: []tls.Certificate{h.Certificate}, ClientAuth: tls.RequestClientCert,
		SessionTicketsDisabled: true,
	}))

	dir := hubclient.Dir(h.config)
	_ = os.Remove(filepath.Join(dir, hubclient.SocketName)) // the last run's
	local, err := hubclient.AtSocket(dir, func(path string) (*net.UnixListener, error) {
		return net.ListenUnix("unix", &net.UnixAddr{Name: path})
	})
	if err != nil {
		return err
	}
	local.SetUnlinkOnClose(false) // the path that it was opened by may mean another file by then
	h.Local = http.NewServeMux()
	h.Local.Handle(hubclient.Prefix, hubclient.Handler(h))
	h.serve(h.Local, local)
	return nil
}

func (h *Hub) serve(handler http.Handler, listener net.Listener) {
	server := &http.Server{
		Handler: handler, ReadHeaderTimeout: dial.Timeout, ReadTimeout: dial.Timeout, IdleTimeout: dial.Timeout, MaxHeaderBytes: 8 << 10,
		ErrorLog: slog.NewLogLogger(h.log.Handler(), slog.LevelDebug),
	}
	if listener.Addr().Network() == "unix" {
		server.ReadTimeout = 0 // which would end a long job's updates
	}
	h.servers = append(h.servers, server)
	h.chores.start(func() {
		if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
			h.log.Error("no longer listening: " + err.Error())
		}
	})
}

func (h *Hub) closeServers() {
	ctx, cancel := context.WithTimeout(context.Background(), farewell)
	defer cancel()
	for _, server := range h.servers {
		_ = server.Shutdown(ctx) // whoever is left is cut off next
		_ = server.Close()
	}
}

// ServeHealth answers 200 while the hub takes hosts and can write to its store, and otherwise 503.
func (h *Hub) ServeHealth(w http.ResponseWriter, _ *http.Request) {
	self := h.members.Get(h.id)
	switch {
	case h.stopping.Err() != nil:
		http.Error(w, errStopping.Error(), http.StatusServiceUnavailable)
	case self == nil || time.Since(self.Beat) > missedBeats*beatEvery:
		http.Error(w, "the store cannot be written", http.StatusServiceUnavailable)
	default:
		fmt.Fprintln(w, "ok")
	}
}
