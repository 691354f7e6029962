// Package api serves a hub over HTTP: in the shape of salt-api's rest_cherrypy, to pinch on other machines, and as a web page.
package api

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/pinch/pinch/internal/control/config"
	"github.com/pinch/pinch/internal/control/hubclient"
	"github.com/pinch/pinch/internal/hub"
)

const (
	defaultAddress = "127.0.0.1:4507"
	// readTimeout bounds the reading of a request. Its answer may take any time.
	readTimeout = 30 * time.Second
	// farewell is how long clients have to read their last results when the hub stops.
	farewell = 2 * time.Second
)

type settings struct {
	Listen string `arg:"api_listen"`
	// Lifetime is that of a session, in seconds.
	Lifetime int `arg:"token_expire" default:"43200"`
}

// Server is a hub's API.
type Server struct {
	hub      *hub.Hub
	log      *slog.Logger
	accounts *accounts
	attempts attempts
	answers  answerCounts
	http     *http.Server
	serving  sync.WaitGroup
}

// Start serves the API until Close.
func Start(ctx context.Context, c *config.Config, h *hub.Hub, log *slog.Logger) (*Server, error) {
	given, err := config.Settings[settings](c)
	if err != nil {
		return nil, err
	}
	s := &Server{hub: h, log: log}
	if s.accounts, err = openAccounts(ctx, h, log, time.Duration(given.Lifetime)*time.Second); err != nil {
		return nil, err
	}
	h.Local.Handle(hubclient.UsersPrefix, hubclient.UsersHandler(s.accounts))
	s.http = &http.Server{
		Handler: s.routes(), ReadHeaderTimeout: readTimeout, IdleTimeout: readTimeout, MaxHeaderBytes: 32 << 10,
		ErrorLog: slog.NewLogLogger(log.Handler(), slog.LevelDebug),
	}
	if given.Listen == "off" || c.Options.Get("api_listen") == false { // which YAML makes of off
		return s, nil
	}
	listener, scheme, err := s.listen(ctx, cmp.Or(given.Listen, defaultAddress))
	if err != nil && given.Listen == "" {
		// The hosts matter more than an API that nobody asked for.
		log.Warn(fmt.Sprintf("not serving the API: %v; choose another address with --api-listen", err))
		return s, nil
	} else if err != nil {
		return nil, fmt.Errorf("serving the API: %w; choose another address with --api-listen", err)
	}
	log.Info("serving the API and the page at " + scheme + listener.Addr().String())
	s.serving.Go(func() {
		if err := s.http.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
			log.Error("no longer serving the API: " + err.Error())
		}
	})
	return s, nil
}

func (s *Server) listen(ctx context.Context, address string) (_ net.Listener, scheme string, _ error) {
	address, plain := strings.CutPrefix(strings.TrimPrefix(address, "https://"), "http://")
	if host, _, _ := net.SplitHostPort(address); plain && !hubclient.IsLoopback(host) {
		return nil, "", errors.New("plain HTTP is only for a loopback address and port")
	}
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", address)
	if err != nil || plain {
		return listener, "http://", err
	}
	return tls.NewListener(listener, &tls.Config{MinVersion: tls.VersionTLS12, Certificates: []tls.Certificate{s.hub.Certificate}}), "https://", nil
}

// Close stops serving. Close the hub first, so that callers get the results of the states that it lets finish.
func (s *Server) Close() {
	ctx, cancel := context.WithTimeout(context.Background(), farewell)
	defer cancel()
	_ = s.http.Shutdown(ctx) // whoever is left is cut off next
	_ = s.http.Close()
	s.serving.Wait()
}

func (s *Server) routes() http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /healthz", s.hub.ServeHealth)
	mux.HandleFunc("GET /metrics", s.serveMetrics)
	mux.Handle("GET /app/", pageHandler())
	for pattern, serve := range map[string]func(*call) error{
		"GET /{$}": welcome, "GET /login": askToLogIn, "POST /login": s.logIn, "POST /run": s.runWithCredentials,
	} {
		mux.Handle(pattern, s.endpoint(serve))
	}
	for pattern, serve := range map[string]func(*call, scoped) error{
		"POST /logout": s.logOut, "POST /{$}": runAll, "GET /events": streamEvents,
		"GET /minions": getMinions, "GET /minions/{id}": getMinions, "POST /minions": postMinions,
		"GET /jobs": getJobs, "GET /jobs/{id}": getJob, "GET /hosts": getHosts,
		"GET /keys": getKeys, "GET /keys/{id}": getFingerprints, "POST /keys/{id}": postKey,
		"POST " + hubclient.Prefix: servePinch,
	} {
		mux.Handle(pattern, s.endpoint(s.authenticated(serve)))
	}
	sameOrigin := http.NewCrossOriginProtection().Handler(mux)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Security-Policy", contentPolicy)
		w.Header().Set("X-Content-Type-Options", "nosniff")
		w.Header().Set("Referrer-Policy", "no-referrer")
		w.Header().Set("Cache-Control", "no-store")
		if r.URL.Path != "/app/" { // salt-api takes /jobs/ for /jobs
			r.URL.Path = cmp.Or(strings.TrimSuffix(r.URL.Path, "/"), "/")
		}
		sameOrigin.ServeHTTP(w, r)
	})
}

// servePinch speaks the protocol of `pinch --roster hub`.
func servePinch(c *call, hub scoped) error {
	hubclient.Handler(hub).ServeHTTP(c, c.request)
	return nil
}
