package egress

import (
	"context"
	"errors"
	"net"
	"net/http"
	"net/netip"
	"sync"
	"syscall"
	"time"

	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/sandboxd/internal/config"
)

// dialTimeout covers resolving a name and trying its addresses.
const dialTimeout = 15 * time.Second

// failure is why a box got no connection. The program sees the reason, so it is
// never the text of an error, which may describe the host's resolver or routes.
type failure struct {
	status int
	reason string
}

// connect opens a tunnel to a destination that is on the list, and records the attempt.
func (p *Proxy) connect(to config.Destination) (*tunnel, *failure) {
	attempt := api.NetworkAttempt{Host: to.Host, Port: int(to.Port)}
	if attempt.Reason = p.meter.admit(); attempt.Reason != "" {
		p.meter.record(attempt)
		return nil, &failure{http.StatusTooManyRequests, attempt.Reason}
	}
	check := &addressCheck{list: p.list}
	dialer := net.Dialer{Timeout: dialTimeout, Control: check.control}
	conn, err := dialer.DialContext(p.life, "tcp", to.String())
	if err == nil {
		remote := conn.(*net.TCPConn)
		attempt.Allowed, attempt.Address = true, remote.RemoteAddr().(*net.TCPAddr).IP.String()
		p.meter.record(attempt)
		return &tunnel{proxy: p, remote: remote, attempt: attempt}, nil
	}
	p.meter.release()
	status := http.StatusBadGateway
	if dialled, refusal := check.outcome(); dialled == "" && refusal != "" {
		status, attempt.Reason = http.StatusForbidden, "resolves to "+refusal
	} else {
		attempt.Allowed, attempt.Address, attempt.Reason = true, dialled, dialReason(err)
	}
	p.meter.record(attempt)
	return nil, &failure{status, attempt.Reason}
}

func dialReason(err error) string {
	if errors.Is(err, context.Canceled) {
		return "the box ended first"
	}
	if _, ok := errors.AsType[*net.DNSError](err); ok {
		return "the name did not resolve"
	}
	if errno, ok := errors.AsType[syscall.Errno](err); ok {
		return errno.Error()
	}
	if failed, ok := errors.AsType[net.Error](err); ok && failed.Timeout() {
		return "connection timed out"
	}
	return "connection failed"
}

// addressCheck checks each address of one dial just before the kernel is asked to connect
// to it, so a name cannot change its meaning between the check and the use.
type addressCheck struct {
	list *config.Network

	mu               sync.Mutex // Both families may be tried at once.
	dialled, refusal string
}

func (g *addressCheck) control(_, address string, _ syscall.RawConn) error {
	target, err := netip.ParseAddrPort(address)
	own, unknown := hostAddresses()
	refusal := "an address that could not be checked"
	if err == nil && unknown == nil {
		refusal = addressRefusal(g.list, own, target)
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	if refusal != "" {
		g.refusal = refusal
		return errors.New(refusal)
	}
	g.dialled = target.Addr().String()
	return nil
}

// outcome returns the last address that was let through, and the last refusal.
func (g *addressCheck) outcome() (dialled, refusal string) {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.dialled, g.refusal
}

// hostAddresses asks each time, because interfaces come and go.
func hostAddresses() ([]netip.Addr, error) {
	all, err := net.InterfaceAddrs()
	var own []netip.Addr
	for _, a := range all {
		if network, ok := a.(*net.IPNet); ok {
			addr, _ := netip.AddrFromSlice(network.IP)
			own = append(own, addr.Unmap())
		}
	}
	return own, err
}
