// Package rpc is the server's end of package wire: it makes requests of the monitor side
// by side, and matches the replies. Root needs none of it.
//
//	client := rpc.NewClient(socket, onGone)
//	sum, err := rpc.Call(ctx, client, Add{...}) // Add embeds wire.Returns[Sum]
package rpc

import (
	"context"
	"errors"
	"sync"

	"golang.org/x/sys/unix"

	"github.com/sandboxd/sandboxd/sandboxd/internal/monitor/wire"
)

// ErrGone says that the process that serves has closed the socket.
var ErrGone = errors.New("the daemon's root process has ended")

// decoder fills in the value of a reply.
type decoder = func(value any) error

// Client makes requests. It is safe for concurrent use.
type Client struct {
	socket  wire.Socket
	gone    chan struct{}
	writing sync.Mutex

	mu      sync.Mutex
	lastID  uint64
	waiting map[uint64]chan decoder
}

// NewClient reads replies from the socket until that is closed. It then calls onGone, before
// any call fails for that reason.
func NewClient(socket wire.Socket, onGone func()) *Client {
	c := &Client{socket: socket, gone: make(chan struct{}), waiting: map[uint64]chan decoder{}}
	go c.deliver(onGone)
	return c
}

func (c *Client) deliver(onGone func()) {
	defer close(c.gone)
	defer onGone()
	for {
		id, decode, err := wire.ReadReply(c.socket)
		if err != nil {
			return
		}
		c.mu.Lock()
		if caller := c.waiting[id]; caller != nil {
			caller <- decode
		}
		delete(c.waiting, id)
		c.mu.Unlock()
	}
}

func (c *Client) send(id uint64, request any) error {
	c.writing.Lock()
	defer c.writing.Unlock()
	err := wire.WriteRequest(c.socket, id, request)
	if errors.Is(err, unix.EPIPE) || errors.Is(err, unix.ECONNRESET) {
		<-c.gone
		return ErrGone
	}
	return err
}

// start sends a request, whose reply goes to the channel unless that is nil.
func (c *Client) start(request any, reply chan decoder) (id uint64, err error) {
	c.mu.Lock()
	c.lastID++
	id = c.lastID
	c.waiting[id] = reply
	c.mu.Unlock()
	if err = c.send(id, request); err != nil {
		c.mu.Lock()
		defer c.mu.Unlock()
		delete(c.waiting, id)
	}
	return id, err
}

// Tell makes a request without waiting to hear how it went.
func (c *Client) Tell(request wire.Request[wire.None]) { _, _ = c.start(request, nil) }

// Call makes a request and waits for the reply. The caller keeps the request's files, and
// closes the reply's. The end of ctx is passed on, and the reply is still awaited, so that
// nothing that the request made is lost.
func Call[R any](ctx context.Context, c *Client, request wire.Request[R]) (value R, err error) {
	reply := make(chan decoder, 1)
	id, err := c.start(request, reply)
	if err != nil {
		return value, err
	}
	for cancelled := ctx.Done(); ; cancelled = nil {
		select {
		case decode := <-reply:
			return result[R](ctx, decode)
		case <-cancelled:
			_ = c.send(id, nil) // If it fails, gone is closed.
		case <-c.gone:
			return value, ErrGone
		}
	}
}

func result[R any](ctx context.Context, decode decoder) (value R, err error) {
	if err = decode(&value); err == nil {
		return value, nil
	}
	if failure, ok := errors.AsType[*wire.Error](err); ok && failure.Cancelled && ctx.Err() != nil {
		err = ctx.Err()
	}
	return *new(R), err
}
