package client

import (
	"cmp"
	"context"
	"fmt"
	"net"
	"net/http"
	"os"
	"sync/atomic"
	"time"

	"github.com/sandboxd/sandboxd/client/api"
)

const (
	// DefaultSocket is where a daemon listens unless it is told otherwise.
	DefaultSocket = "/run/sandboxd/sandboxd.sock"
	// SocketEnv is the environment variable that names another socket.
	SocketEnv = "SANDBOXD_SOCKET"
)

const (
	maxIdleConns = 64
	// idleTimeout is shorter than the daemon's, so that the daemon does not
	// close a connection just as a run is sent on it.
	idleTimeout = 30 * time.Second
)

// Client talks to one daemon. It is safe for concurrent use and keeps its
// connections open, so make one and share it.
type Client struct {
	socket    string
	transport *http.Transport
	direct    direct

	backoff, resume time.Duration
	onRetry         func(error, time.Duration)
	// reached tells a daemon that has gone away from one that never was there.
	reached atomic.Bool
}

// New returns a client of the daemon at socket. An empty socket means
// $SANDBOXD_SOCKET, or else DefaultSocket. New does not connect.
func New(socket string, options ...Option) *Client {
	socket = cmp.Or(socket, os.Getenv(SocketEnv), DefaultSocket)
	c := &Client{socket: socket, backoff: DefaultBackoff, resume: DefaultResume}
	c.direct.dial = func(ctx context.Context) (net.Conn, error) {
		conn, err := new(net.Dialer).DialContext(ctx, "unix", socket)
		if err != nil {
			return nil, explainDial(socket, err)
		}
		c.reached.Store(true)
		return conn, nil
	}
	c.transport = &http.Transport{
		DialContext:         func(ctx context.Context, _, _ string) (net.Conn, error) { return c.direct.dial(ctx) },
		DisableCompression:  true,
		MaxIdleConnsPerHost: maxIdleConns,
		IdleConnTimeout:     idleTimeout,
		WriteBufferSize:     32 << 10,
	}
	for _, option := range options {
		option(c)
	}
	return c
}

// Socket returns the path that c connects to.
func (c *Client) Socket() string { return c.socket }

// Close closes the connections that are idle. Calls in progress go on.
func (c *Client) Close() {
	c.transport.CloseIdleConnections()
	c.direct.closeIdle()
}

// Status reports whether the daemon is ready and what its host enforces. It
// does not wait for a daemon that is away.
func (c *Client) Status(ctx context.Context) (*api.HostStatus, error) {
	var status api.HostStatus
	if err := c.call(ctx, request{method: http.MethodGet, path: "/v1/status"}, &status); err != nil {
		return nil, fmt.Errorf("get status: %w", err)
	}
	return &status, nil
}
