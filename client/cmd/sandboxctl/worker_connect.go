package main

import (
	"context"
	"errors"
	"io"
	"log/slog"
	"net"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/sandboxd/sandboxd/client"
	"github.com/sandboxd/sandboxd/client/internal/fleet/broker"
	"github.com/sandboxd/sandboxd/client/internal/fleet/contract"
)

const (
	// workerResume makes a worker wait for NATS indefinitely.
	workerResume = 100 * 365 * 24 * time.Hour
	// connectTimeout ends an attempt that JetStream does not answer, so that the log can say so.
	connectTimeout = 15 * time.Second
	connectPause   = 250 * time.Millisecond
	// connectNoteInterval keeps a long outage from filling the log.
	connectNoteInterval = time.Minute
)

// awaitBroker tries until NATS is up. It returns neither a broker nor an error if ctx ends first.
func awaitBroker(ctx context.Context, log *slog.Logger, cfg broker.Config) (*broker.Broker, error) {
	cfg.Resume = workerResume
	// A request that permissions forbid gets no answer, and only this names the cause.
	cfg.Options = append(cfg.Options, nats.ErrorHandler(func(_ *nats.Conn, _ *nats.Subscription, err error) {
		log.Warn("NATS reports an error", "error", err)
	}))
	var noted time.Time
	for {
		attempt, cancel := context.WithTimeout(ctx, connectTimeout)
		b, err := broker.Connect(attempt, cfg)
		cancel()
		switch {
		case err == nil:
			return b, nil
		case ctx.Err() != nil:
			return nil, nil
		case !brokerAway(err):
			return nil, explainNATS(err)
		case time.Since(noted) >= connectNoteInterval:
			noted = time.Now()
			log.Warn("waiting for NATS", "error", err)
			tellSystemd(log, "STATUS=Waiting for NATS")
		}
		if contract.Sleep(ctx, connectPause) != nil {
			return nil, nil
		}
	}
}

// brokerAway reports whether a failure to connect may pass with no change to our settings.
func brokerAway(err error) bool {
	if refusedByTLS(err) {
		return false
	}
	_, network := errors.AsType[*net.OpError](err)
	_, name := errors.AsType[*net.DNSError](err)
	for _, away := range []error{
		nats.ErrNoServers, nats.ErrMaxConnectionsExceeded, nats.ErrConnectionClosed, client.ErrUnavailable, context.DeadlineExceeded, io.EOF,
	} {
		if errors.Is(err, away) {
			return true
		}
	}
	return network || name
}

// refusedByTLS reports whether either side has turned down the other's certificate, or its lack of one.
func refusedByTLS(err error) bool {
	op, ok := errors.AsType[*net.OpError](err)
	if ok && op.Timeout() {
		return false
	}
	// Package tls has no type for the peer's alert.
	return ok && op.Op == "remote error" || errors.Is(err, nats.ErrTLS) || errors.Is(err, nats.ErrSecureConnWanted)
}

// explainNATS turns a refusal of the user's settings into wrong input, and names those to look at.
func explainNATS(err error) error {
	switch {
	case refusedByTLS(err):
		return inputErrorf("%w; check --tlsca, --tlscert, --tlskey and --tlsfirst", err)
	case errors.Is(err, nats.ErrAuthorization), errors.Is(err, nats.ErrAuthExpired), errors.Is(err, nats.ErrAuthRevoked):
		return inputErrorf("%w; check --creds or --nkey, or the user and password or token", err)
	}
	return err
}
