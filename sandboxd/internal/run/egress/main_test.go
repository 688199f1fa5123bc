package egress

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"net"
	"net/http"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/sandboxd/internal/config"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func listenLocally(uint16) (*net.TCPListener, error) {
	return net.ListenTCP("tcp4", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
}

// origin is a server on loopback, the only kind that these tests name.
type origin struct {
	config.Destination
	visits atomic.Int32
}

func newOrigin(t *testing.T, handle func(net.Conn)) *origin {
	t.Helper()
	l, err := listenLocally(0)
	must(t, err)
	t.Cleanup(func() { _ = l.Close() })
	o := &origin{Destination: destinationOf(t, l)}
	go func() {
		for {
			conn, err := l.Accept()
			if err != nil {
				return
			}
			o.visits.Add(1)
			go func() { handle(conn); _ = conn.Close() }()
		}
	}()
	return o
}

func destinationOf(t *testing.T, l net.Listener) config.Destination {
	t.Helper()
	d, err := config.ParseDestination(l.Addr().String())
	must(t, err)
	return d
}

func echo(conn net.Conn) { _, _ = io.Copy(conn, conn) }

// fixture is a proxy whose ports are free ones on the test's own loopback.
type fixture struct {
	*Proxy
	t     *testing.T
	ports map[uint16]string
}

func start(t *testing.T, list config.Network) fixture {
	t.Helper()
	list.MaxOpen, list.MaxConnections = cmp.Or(list.MaxOpen, 8), cmp.Or(list.MaxConnections, 100)
	list.MaxBytes, list.IdleTimeout = cmp.Or(list.MaxBytes, api.GiB), cmp.Or(list.IdleTimeout, time.Minute)
	ports := map[uint16]string{}
	p, err := serve(&list, func(port uint16) (*net.TCPListener, error) {
		l, err := listenLocally(port)
		must(t, err)
		ports[port] = l.Addr().String()
		return l, nil
	})
	must(t, err)
	t.Cleanup(p.Close)
	return fixture{p, t, ports}
}

func (f fixture) send(port uint16, text string) *net.TCPConn {
	f.t.Helper()
	conn, err := net.Dial("tcp", f.ports[port])
	must(f.t, err)
	f.t.Cleanup(func() { _ = conn.Close() })
	must(f.t, conn.SetDeadline(time.Now().Add(30*time.Second)))
	_, err = io.WriteString(conn, text)
	must(f.t, err)
	return conn.(*net.TCPConn)
}

// ask sends text to the HTTP proxy, checks the status, and returns what follows the reply's head.
func (f fixture) ask(text string, status int) (*net.TCPConn, io.Reader) {
	f.t.Helper()
	conn := f.send(config.ProxyPort, text)
	in := bufio.NewReader(conn)
	reply, err := http.ReadResponse(in, &http.Request{Method: http.MethodConnect}) //nolint:bodyclose // The connection is closed.
	must(f.t, err)
	if reply.StatusCode != status {
		f.t.Fatalf("%.60q: got %s, want %d", text, reply.Status, status)
	}
	return conn, in
}

func connect(to config.Destination) string {
	return fmt.Sprintf("CONNECT %s HTTP/1.1\r\nHost: %[1]s\r\n\r\n", to)
}

func (f fixture) want(attempts ...api.NetworkAttempt) {
	f.t.Helper()
	if got := f.Report().Attempts; !slices.Equal(got, attempts) {
		f.t.Errorf("got %+v\nwant %+v", got, attempts)
	}
}

func allowed(to config.Destination, count int, reason string) api.NetworkAttempt {
	return api.NetworkAttempt{Host: to.Host, Port: int(to.Port), Address: "127.0.0.1", Allowed: true, Count: count, Reason: reason}
}

func refused(to config.Destination, count int, reason string) api.NetworkAttempt {
	return api.NetworkAttempt{Host: to.Host, Port: int(to.Port), Count: count, Reason: reason}
}
