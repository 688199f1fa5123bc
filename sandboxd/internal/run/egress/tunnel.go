package egress

import (
	"context"
	"errors"
	"io"
	"net"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"github.com/sandboxd/sandboxd/client/api"
)

const chunkBytes = 32 << 10

// tunnel is an admitted connection to a destination. Its holder must call relay.
type tunnel struct {
	proxy   *Proxy
	remote  *net.TCPConn
	attempt api.NetworkAttempt

	box  *net.TCPConn
	idle *time.Timer
	once sync.Once
}

// relay passes bytes both ways until both have ended. fromBox reads the box's side.
func (t *tunnel) relay(box *net.TCPConn, fromBox io.Reader) {
	p := t.proxy
	defer p.meter.release()
	defer func() { _ = t.remote.Close() }()
	t.box = box
	t.idle = time.AfterFunc(p.list.IdleTimeout, func() { t.cut(reasonIdle) })
	defer t.idle.Stop()
	defer context.AfterFunc(p.life, func() { t.cut("") })()

	var sending sync.WaitGroup
	sending.Go(func() { t.pass(t.remote, fromBox, outward) })
	t.pass(box, paced{t.remote, p}, inward)
	sending.Wait()
	t.once.Do(func() {}) // No timer may change the report after this.
}

// pass copies one direction. It hands on an orderly end as one, and any other as a reset.
func (t *tunnel) pass(to *net.TCPConn, from io.Reader, way direction) {
	chunk := make([]byte, chunkBytes)
	for {
		n, err := from.Read(chunk)
		if n > 0 {
			t.idle.Reset(t.proxy.list.IdleTimeout)
			granted := t.proxy.meter.spend(way, n)
			_, failed := to.Write(chunk[:granted])
			if granted < n {
				t.cut(reasonBytes)
				return
			}
			if failed != nil {
				// That side has gone, but what it sent before may still be on its way.
				// The other direction delivers it, and then ends by itself.
				return
			}
		}
		if errors.Is(err, io.EOF) {
			_ = to.CloseWrite()
			return
		} else if err != nil {
			t.cut("")
			return
		}
	}
}

// cut ends both directions. A reason, if there is one, goes into the report.
func (t *tunnel) cut(reason string) {
	t.once.Do(func() {
		if reason != "" {
			t.proxy.meter.amend(t.attempt, reason)
		}
		abort(t.box)
		abort(t.remote)
	})
}

// abort resets a connection, so that its peer cannot take a cut stream for a whole one.
func abort(c *net.TCPConn) {
	_ = c.SetLinger(0)
	_ = c.Close()
}

// paced spaces a proxy's reads, so that a stream of single bytes costs no more
// than a stream of full chunks.
type paced struct {
	conn  *net.TCPConn
	proxy *Proxy
}

func (r paced) Read(b []byte) (int, error) {
	if !r.proxy.reads.Allow() {
		// Go's poller wakes the daemon for all that arrives, whether or not anyone reads.
		wakeAt(r.conn, chunkBytes)
		err := r.proxy.reads.Wait(r.proxy.life)
		wakeAt(r.conn, 1)
		if err != nil {
			return 0, err
		}
	}
	return r.conn.Read(b)
}

// wakeAt sets how many bytes make c readable. It fails only if c is closed, which a read then says.
func wakeAt(c *net.TCPConn, bytes int) {
	if raw, err := c.SyscallConn(); err == nil {
		_ = raw.Control(func(fd uintptr) { _ = unix.SetsockoptInt(int(fd), unix.SOL_SOCKET, unix.SO_RCVLOWAT, bytes) })
	}
}
