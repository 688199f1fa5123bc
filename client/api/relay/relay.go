// Package relay joins two connections. It runs at both ends of a forwarded port.
package relay

import (
	"context"
	"io"
	"net"
	"sync"
	"sync/atomic"
	"time"
)

// halfOpen is how long one side may be silent after the other has finished.
const halfOpen = 10 * time.Minute

// Conn is a connection that can end its sending half alone, as TCP and Unix connections can.
type Conn interface {
	net.Conn
	CloseWrite() error
}

// Buffered returns conn with from in place of its reading half, for one of which from has read ahead.
func Buffered(conn net.Conn, from io.Reader) Conn { return buffered{conn, from} }

type buffered struct {
	net.Conn
	from io.Reader
}

func (b buffered) Read(p []byte) (int, error) { return b.from.Read(p) }

func (b buffered) CloseWrite() error {
	if conn, ok := b.Conn.(Conn); ok {
		return conn.CloseWrite()
	}
	return b.Close()
}

// Join copies each connection to the other until both have finished, one fails or ctx ends. It closes both.
func Join(ctx context.Context, a, b Conn) {
	cut := func() { _, _ = a.Close(), b.Close() }
	defer cut()
	defer context.AfterFunc(ctx, cut)()
	var oneDone atomic.Bool
	pass := func(to, from Conn) {
		if _, err := io.Copy(struct{ io.Writer }{to}, patient{from, &oneDone}); err != nil || to.CloseWrite() != nil {
			cut()
		}
		oneDone.Store(true)
		_ = to.SetReadDeadline(time.Now().Add(halfOpen))
	}
	var both sync.WaitGroup
	both.Go(func() { pass(a, b) })
	pass(b, a)
	both.Wait()
}

// patient gives each read halfOpen, once limited is set.
type patient struct {
	conn    Conn
	limited *atomic.Bool
}

func (p patient) Read(data []byte) (int, error) {
	if p.limited.Load() {
		_ = p.conn.SetReadDeadline(time.Now().Add(halfOpen))
	}
	return p.conn.Read(data)
}
