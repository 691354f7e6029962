// Package store keeps what a cluster's hubs share, in NATS JetStream.
package store

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/url"
	"sync"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

// FormatVersion is that of all that is stored, and of what hubs say to each other.
const FormatVersion = 1

const (
	attemptTimeout = 3 * time.Second
	// patience outlasts the election that follows the loss of a node.
	patience = time.Minute
)

// Options say where the store is.
type Options struct {
	// Dir holds the embedded server's data. It is unused if there is a URL.
	Dir string
	// URL lists the servers of a cluster, separated by commas.
	URL string
	// Credentials and CA are files for that cluster. Either may be empty.
	Credentials, CA string
	// Replicas is, if 0, 3 on a cluster and 1 otherwise.
	Replicas int
	Log      *slog.Logger
}

// Store is an open store.
type Store struct {
	// Conn also carries what hubs say to each other, which is not stored.
	Conn *nats.Conn

	options  Options
	streams  jetstream.JetStream
	embedded *server.Server
	// life ends when the store is closed, and with it the watchers.
	life     context.Context
	end      context.CancelFunc
	watchers sync.WaitGroup
}

// Open connects to the store, or starts it, and checks its format.
func Open(ctx context.Context, options Options) (_ *Store, err error) {
	s := &Store{options: options}
	s.life, s.end = context.WithCancel(context.WithoutCancel(ctx))
	defer func() {
		if err != nil {
			s.Close()
		}
	}()
	if err := s.connect(); err != nil {
		return nil, fmt.Errorf("connecting to NATS: %w", err)
	}
	if s.streams, err = jetstream.New(s.Conn); err != nil {
		return nil, err
	}
	if options.Replicas == 0 && s.Conn.ConnectedClusterName() != "" {
		s.options.Replicas = 3
	}
	return s, s.checkFormat(ctx)
}

func (s *Store) connect() (err error) {
	log := s.options.Log
	options := []nats.Option{
		nats.Name("pinch hub"), nats.MaxReconnects(-1), nats.ReconnectWait(250 * time.Millisecond), nats.PingInterval(2 * time.Second),
		nats.DisconnectErrHandler(func(_ *nats.Conn, err error) {
			if err != nil {
				log.Warn("lost the connection to NATS: " + err.Error())
			}
		}),
		nats.ReconnectHandler(func(conn *nats.Conn) { log.Info("connected to NATS again, at " + conn.ConnectedAddr()) }),
		nats.ErrorHandler(func(_ *nats.Conn, _ *nats.Subscription, err error) { log.Debug("NATS: " + err.Error()) }),
	}
	if s.options.URL == "" {
		if s.embedded, err = startEmbedded(s.options.Dir); err != nil {
			return err
		}
		options = append(options, nats.InProcessServer(s.embedded), nats.PingInterval(time.Hour))
	}
	if s.options.Credentials != "" {
		options = append(options, nats.UserCredentials(s.options.Credentials))
	}
	if s.options.CA != "" {
		options = append(options, nats.RootCAs(s.options.CA))
	}
	s.Conn, err = nats.Connect(s.options.URL, options...)
	if _, malformed := errors.AsType[*url.Error](err); malformed { // its text would show the password
		return errors.New("nats_url is not a list of URLs; in a password, write each sign as in %2F")
	}
	return err
}

func startEmbedded(dir string) (*server.Server, error) {
	embedded, err := server.NewServer(&server.Options{
		DontListen: true, NoSigs: true, NoLog: true, JetStream: true, StoreDir: dir, MaxPayload: 8 << 20, SyncInterval: time.Second,
	})
	if err != nil {
		return nil, err
	}
	embedded.Start()
	if !embedded.JetStreamEnabled() || !embedded.ReadyForConnections(patience) {
		return embedded, fmt.Errorf("the store in %s did not start: check that it can be written, and that its disk has room", dir)
	}
	return embedded, nil
}

func (s *Store) checkFormat(ctx context.Context) error {
	format, err := OpenTable[int](ctx, s, "format")
	if err != nil {
		return err
	}
	return format.Change(ctx, "version", func(found *int) (*int, error) {
		if found == nil {
			return new(FormatVersion), nil
		} else if *found != FormatVersion {
			return nil, fmt.Errorf("the hub's store has format version %d, and this Pinch reads version %d: run the Pinch that wrote it", *found, FormatVersion)
		}
		return found, nil
	})
}

// Close disconnects, and stops the embedded server.
func (s *Store) Close() {
	s.end()
	if s.Conn != nil {
		s.Conn.Close()
	}
	s.watchers.Wait()
	if s.embedded != nil {
		s.embedded.Shutdown()
		s.embedded.WaitForShutdown()
	}
}

// final marks an error that trying again cannot mend.
type final struct{ error }

// retry repeats an attempt, which must be safe to repeat, while the cluster cannot answer.
func (s *Store) retry(ctx context.Context, attempt func(context.Context) error) error {
	for deadline, pause := time.Now().Add(patience), 5*time.Millisecond; ; pause = min(2*pause, time.Second) {
		bounded, cancel := context.WithTimeout(ctx, attemptTimeout)
		err := attempt(bounded)
		cancel()
		if last, ok := errors.AsType[final](err); ok {
			return last.error
		} else if err == nil {
			return nil
		}
		if time.Now().After(deadline) || ctx.Err() != nil || s.life.Err() != nil || errors.Is(err, nats.ErrMaxPayload) {
			return fmt.Errorf("the hub's store: %w", err)
		}
		time.Sleep(pause)
	}
}
