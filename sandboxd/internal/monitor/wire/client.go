package wire

import (
	"context"
	"errors"
	"reflect"
	"sync"

	"golang.org/x/sys/unix"

	"github.com/sandboxd/sandboxd/isolate/helper"
)

// ErrGone says that the process that serves has closed the socket.
var ErrGone = errors.New("the daemon's root process has ended")

// Client makes requests. It is safe for concurrent use.
type Client struct {
	socket  Socket
	gone    chan struct{}
	writing sync.Mutex

	mu      sync.Mutex
	lastID  uint64
	waiting map[uint64]chan message
}

// NewClient reads replies from the socket until that is closed. It then calls onGone, before
// any call fails for that reason.
func NewClient(socket Socket, onGone func()) *Client {
	c := &Client{socket: socket, gone: make(chan struct{}), waiting: map[uint64]chan message{}}
	go c.deliver(onGone)
	return c
}

func (c *Client) deliver(onGone func()) {
	defer close(c.gone)
	defer onGone()
	for {
		m, err := read(c.socket, maxReplyBytes)
		if err != nil {
			return
		}
		c.mu.Lock()
		if caller := c.waiting[m.id]; caller != nil {
			caller <- m
		}
		delete(c.waiting, m.id)
		c.mu.Unlock()
	}
}

func (c *Client) send(m message) error {
	c.writing.Lock()
	defer c.writing.Unlock()
	err := m.write(c.socket, maxRequestBytes)
	if errors.Is(err, unix.EPIPE) || errors.Is(err, unix.ECONNRESET) {
		<-c.gone
		return ErrGone
	}
	return err
}

// start sends a request, whose reply goes to the channel unless that is nil.
func (c *Client) start(request any, reply chan message) (id uint64, err error) {
	c.mu.Lock()
	c.lastID++
	id = c.lastID
	c.waiting[id] = reply
	c.mu.Unlock()
	if err = c.send(encode(id, reflect.TypeOf(request).Name(), request)); err != nil {
		c.mu.Lock()
		defer c.mu.Unlock()
		delete(c.waiting, id)
	}
	return id, err
}

// Tell makes a request without waiting to hear how it went.
func (c *Client) Tell(request Request[None]) { _, _ = c.start(request, nil) }

// Call makes a request and waits for the reply. The caller keeps the request's files, and
// closes the reply's. The end of ctx is passed on, and the reply is still awaited, so that
// nothing that the request made is lost.
func Call[R any](ctx context.Context, c *Client, request Request[R]) (value R, err error) {
	reply := make(chan message, 1)
	id, err := c.start(request, reply)
	if err != nil {
		return value, err
	}
	for cancelled := ctx.Done(); ; cancelled = nil {
		select {
		case m := <-reply:
			return result[R](ctx, m)
		case <-cancelled:
			_ = c.send(encode(id, "")) // If it fails, gone is closed.
		case <-c.gone:
			return value, ErrGone
		}
	}
}

func result[R any](ctx context.Context, m message) (value R, err error) {
	var failed bool
	var failure Error
	if m.get(reflect.ValueOf(&failed).Elem()); !failed {
		err = m.decode(&value)
	} else if err = m.decode(&failure); err == nil {
		if err = &failure; failure.Cancelled && ctx.Err() != nil {
			err = ctx.Err()
		}
	}
	if err != nil {
		helper.CloseAll(m.files...)
		return *new(R), err
	}
	return value, nil
}
