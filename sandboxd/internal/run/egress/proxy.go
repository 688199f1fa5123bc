package egress

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/sandboxd/internal/config"
)

// No limit of a box covers the daemon's work for it, so that work is paced. A box
// that goes faster waits, as it would on a slow link.
const (
	acceptsPerSecond = 200
	readsPerSecond   = 4000
	// spareHandlers read the requests that come while max_open is reached, to refuse them by name.
	spareHandlers = 16
	// drainTimeout bounds Drain.
	drainTimeout = time.Second
)

// Proxy serves one box. Its methods are safe for concurrent use, and on a nil Proxy.
type Proxy struct {
	list      *config.Network
	meter     meter
	listeners []*net.TCPListener

	accepts, reads *rate.Limiter
	// handlers has an element for each connection that is being served.
	handlers chan struct{}
	// life ends with Close.
	life context.Context
	end  context.CancelFunc
	work sync.WaitGroup
}

// Binder returns a TCP socket that is bound to a port of a box's loopback.
type Binder func(port uint16) (*os.File, error)

// Serve starts the proxy in a box. The caller must close the Proxy, which keeps the box's
// network namespace alive. A network without an allowlist gives a nil Proxy.
func (n *Network) Serve(bind Binder) (*Proxy, error) {
	if n.list == nil {
		return nil, nil
	}
	return serve(n.list, func(port uint16) (*net.TCPListener, error) { return listen(bind, port) })
}

func serve(list *config.Network, listen func(port uint16) (*net.TCPListener, error)) (*Proxy, error) {
	p := &Proxy{
		list: list, meter: meter{caps: list},
		accepts:  rate.NewLimiter(acceptsPerSecond, acceptsPerSecond),
		reads:    rate.NewLimiter(readsPerSecond, readsPerSecond/10),
		handlers: make(chan struct{}, list.MaxOpen+spareHandlers),
	}
	p.life, p.end = context.WithCancel(context.Background())
	ports := map[uint16]func(*net.TCPConn){config.ProxyPort: p.serveHTTP}
	for port, to := range list.Forward {
		ports[port] = func(box *net.TCPConn) { p.serveForward(box, to) }
	}
	for port, handle := range ports {
		l, err := listen(port)
		if err != nil {
			p.Close()
			return nil, fmt.Errorf("listen on the box's port %d: %w", port, err)
		}
		p.listeners = append(p.listeners, l)
		p.work.Go(func() { p.accept(l, handle) })
	}
	return p, nil
}

func (p *Proxy) accept(l *net.TCPListener, handle func(*net.TCPConn)) {
	for p.accepts.Wait(p.life) == nil {
		box, err := l.AcceptTCP()
		if errors.Is(err, os.ErrDeadlineExceeded) { // Drain has begun.
			if !pending(l) {
				return
			}
			_ = l.SetDeadline(time.Time{})
			box, err = l.AcceptTCP()
			_ = l.SetDeadline(time.Now())
		}
		if err != nil {
			continue // Descriptors may be short for a while. The limiter spaces the tries.
		}
		select {
		case p.handlers <- struct{}{}:
		case <-p.life.Done():
			_ = box.Close()
			return
		}
		p.work.Go(func() {
			defer func() { <-p.handlers }()
			defer func() { _ = box.Close() }()
			defer context.AfterFunc(p.life, func() { abort(box) })()
			handle(box)
		})
	}
}

func (p *Proxy) serveForward(box *net.TCPConn, to config.Destination) {
	t, failure := p.connect(to)
	if failure != nil {
		abort(box)
		return
	}
	t.relay(box, paced{box, p})
}

// Drain is Close for a box whose processes have all ended. It first takes up to a
// second to pass on what they sent last, unless ctx ends.
func (p *Proxy) Drain(ctx context.Context) {
	if p == nil {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, drainTimeout)
	defer cancel()
	context.AfterFunc(ctx, p.Close)
	for _, l := range p.listeners {
		_ = l.SetDeadline(time.Now())
	}
	p.work.Wait()
	p.Close()
}

// Close cuts every connection, and returns when the report is final. It may be called again.
func (p *Proxy) Close() {
	if p == nil {
		return
	}
	p.end()
	for _, l := range p.listeners {
		_ = l.Close()
	}
	p.work.Wait()
}

// Report says what the box has tried so far. It is nil for a nil Proxy.
func (p *Proxy) Report() *api.NetworkReport {
	if p == nil {
		return nil
	}
	return p.meter.report()
}
