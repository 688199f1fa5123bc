package client

import (
	"bufio"
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"strconv"
	"sync"
	"time"
)

// maxDirectBytes is far below what a socket buffers, so that a direct request is
// written whole even if the daemon answers without reading it.
const maxDirectBytes = 32 << 10

// direct sends small POSTs on the caller's goroutine. http.Transport passes each
// through two others, which costs a tenth of an empty program's whole run.
type direct struct {
	dial func(context.Context) (net.Conn, error)

	mu   sync.Mutex
	idle []*directConn // the most recently used is last
}

type directConn struct {
	net.Conn
	reader *bufio.Reader
	// expiry closes the connection once it has been idle for too long.
	expiry *time.Timer
}

// post returns a response whose body the caller must close.
func (d *direct) post(ctx context.Context, path, contentType string, body []byte) (*http.Response, error) {
	message := append(make([]byte, 0, len(body)+128), "POST "+path+" HTTP/1.1\r\nHost: sandboxd\r\nContent-Type: "+
		contentType+"\r\nContent-Length: "+strconv.Itoa(len(body))+"\r\n\r\n"...)
	message = append(message, body...)
	for {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		conn, reused, err := d.take(ctx)
		if err != nil {
			return nil, err
		}
		keep := context.AfterFunc(ctx, func() { _ = conn.Close() })
		sent, err := conn.Write(message)
		// A Unix socket whose peer has gone takes no byte, so nothing can have run.
		if err == nil || sent > 0 || !reused {
			// A daemon that hung up early may have said why.
			resp, readErr := http.ReadResponse(conn.reader, nil)
			if readErr == nil {
				resp.Body = &directBody{ReadCloser: resp.Body, from: d, conn: conn, keep: keep, reusable: !resp.Close}
				return resp, nil
			}
			keep()
			_ = conn.Close()
			return nil, errors.Join(err, readErr)
		}
		keep()
		_ = conn.Close()
	}
}

func (d *direct) take(ctx context.Context) (_ *directConn, reused bool, _ error) {
	d.mu.Lock()
	for len(d.idle) > 0 {
		conn := d.idle[len(d.idle)-1]
		d.idle = d.idle[:len(d.idle)-1]
		if conn.expiry.Stop() {
			d.mu.Unlock()
			return conn, true, nil
		}
	}
	d.mu.Unlock()
	conn, err := d.dial(ctx)
	if err != nil {
		return nil, false, err
	}
	return &directConn{Conn: conn, reader: bufio.NewReader(conn)}, false, nil
}

func (d *direct) giveBack(conn *directConn) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if len(d.idle) == maxIdleConns {
		_ = d.idle[0].Close()
		d.idle = d.idle[1:]
	}
	conn.expiry = time.AfterFunc(idleTimeout, func() { _ = conn.Close() })
	d.idle = append(d.idle, conn)
}

func (d *direct) closeIdle() {
	d.mu.Lock()
	defer d.mu.Unlock()
	for _, conn := range d.idle {
		conn.expiry.Stop()
		_ = conn.Close()
	}
	d.idle = nil
}

// directBody gives its connection back if it was read to the end.
type directBody struct {
	io.ReadCloser
	from *direct
	conn *directConn
	// keep stops cancellation from changing the connection's deadlines, and reports whether it was in time.
	keep            func() bool
	reusable, ended bool
}

func (b *directBody) Read(p []byte) (int, error) {
	n, err := b.ReadCloser.Read(p)
	b.ended = b.ended || err == io.EOF
	return n, err
}

func (b *directBody) Close() error {
	if b.keep() && b.reusable && b.ended {
		b.from.giveBack(b.conn)
		return nil
	}
	return b.conn.Close()
}
