package egress

import (
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"net/url"
	"strings"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/sandboxd/internal/config"
)

func TestConnectCarriesEarlyBytesAndHalfCloses(t *testing.T) {
	to := newOrigin(t, echo).Destination
	f := start(t, config.Network{Allow: []config.Destination{to}})
	conn, in := f.ask(connect(to)+"early", http.StatusOK)
	late := strings.Repeat("x", 1<<20)
	go func() { _, _ = io.WriteString(conn, late); _ = conn.CloseWrite() }()
	got, err := io.ReadAll(in)
	if r := f.Report(); err != nil || string(got) != "early"+late || r.Sent != api.MiB+5 || r.Received != r.Sent {
		t.Errorf("got %d bytes, %v, %+v", len(got), err, r)
	}
	f.want(allowed(to, 1, ""))
}

func TestPlainHTTPReachesEachRequestsOwnServer(t *testing.T) {
	var list config.Network
	for i := range 2 {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			body, _ := io.ReadAll(r.Body)
			_, _ = fmt.Fprintf(w, "%d %s %s %d %q", i, r.Host, r.RequestURI, len(body), r.Header.Get("Proxy-Authorization"))
		}))
		defer server.Close()
		list.Allow = append(list.Allow, destinationOf(t, server.Listener))
	}
	f := start(t, list)
	through := &url.URL{Scheme: "http", Host: f.ports[config.ProxyPort], User: url.UserPassword("a", "b")}
	client := http.Client{Transport: &http.Transport{Proxy: http.ProxyURL(through)}}
	text := strings.Repeat("x", 100_000)
	// The second body's length is unknown, so it goes in chunks.
	for i, body := range []io.Reader{strings.NewReader(text), io.MultiReader(strings.NewReader(text))} {
		reply, err := client.Post(fmt.Sprintf("http://%s/a%%2Fb?c=d", list.Allow[i]), "text/plain", body)
		must(t, err)
		got, err := io.ReadAll(reply.Body)
		must(t, errors.Join(err, reply.Body.Close()))
		if want := fmt.Sprintf(`%d %s /a%%2Fb?c=d 100000 ""`, i, list.Allow[i]); string(got) != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestUnlistedAndMalformedRequestsDialNothing(t *testing.T) {
	listed, other := newOrigin(t, echo), newOrigin(t, echo)
	f := start(t, config.Network{Allow: []config.Destination{listed.Destination}})
	byName := config.Destination{Host: "localhost", Port: listed.Port}
	f.ask(connect(other.Destination), http.StatusForbidden)
	f.ask(fmt.Sprintf("GET http://%s@%s/ HTTP/1.1\r\nHost: %[1]s\r\n\r\n", listed, other), http.StatusForbidden)
	f.ask(connect(byName), http.StatusForbidden)
	f.ask(fmt.Sprintf("GET / HTTP/1.1\r\nHost: %s\r\n\r\n", listed), http.StatusBadRequest)
	f.ask(fmt.Sprintf("GET ftp://%s/ HTTP/1.1\r\n\r\n", listed), http.StatusBadRequest)
	f.ask(fmt.Sprintf("CONNECT %s HTTP/1.1\r\nA: %s\r\n\r\n", listed, strings.Repeat("a", maxHeadBytes)), http.StatusBadRequest)
	f.ask("\x16\x03\x01\n", http.StatusBadRequest)
	f.want(refused(other.Destination, 2, reasonNotListed), refused(byName, 1, reasonNotListed), refused(config.Destination{}, 4, reasonMalformed))
	if n := listed.visits.Load() + other.visits.Load(); n != 0 {
		t.Errorf("%d connections were made", n)
	}
}

func TestListedNameReachesLoopbackOnlyIfThatIsListedToo(t *testing.T) {
	o := newOrigin(t, echo)
	to := config.Destination{Host: "localhost", Port: o.Port}
	f := start(t, config.Network{Allow: []config.Destination{to}})
	f.ask(connect(to), http.StatusForbidden)
	f.want(refused(to, 1, "resolves to a loopback address that is not listed"))
	if o.visits.Load() != 0 {
		t.Error("the server was reached")
	}
	f = start(t, config.Network{Allow: []config.Destination{to}, Internal: []netip.Prefix{netip.MustParsePrefix("127.0.0.1/32")}})
	f.ask(connect(config.Destination{Host: "LocalHost.", Port: o.Port}), http.StatusOK)
	f.want(allowed(to, 1, ""))
}

func TestFailedDialIsReportedAndFreesItsPlace(t *testing.T) {
	// A bound socket holds the port, and refuses connections.
	fd, err := unix.Socket(unix.AF_INET, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
	must(t, err)
	defer func() { _ = unix.Close(fd) }()
	must(t, unix.Bind(fd, &unix.SockaddrInet4{Addr: [4]byte{127, 0, 0, 1}}))
	bound, err := unix.Getsockname(fd)
	must(t, err)
	to := config.Destination{Host: "127.0.0.1", Port: uint16(bound.(*unix.SockaddrInet4).Port)}
	f := start(t, config.Network{Allow: []config.Destination{to}, MaxOpen: 1, MaxConnections: 2})
	f.ask(connect(to), http.StatusBadGateway)
	f.ask(connect(to), http.StatusBadGateway)
	f.ask(connect(to), http.StatusTooManyRequests)
	f.want(allowed(to, 2, "connection refused"), refused(to, 1, reasonConnections))
}

func TestOpenConnectionsAreCappedAndCloseCutsThem(t *testing.T) {
	to := newOrigin(t, echo).Destination
	f := start(t, config.Network{Allow: []config.Destination{to}, MaxOpen: 1})
	f.send(config.ProxyPort, "CONN") // Close must not wait for the rest.
	_, in := f.ask(connect(to), http.StatusOK)
	f.ask(connect(to), http.StatusTooManyRequests)
	f.Close()
	if _, err := io.ReadAll(in); !errors.Is(err, unix.ECONNRESET) {
		t.Errorf("got %v, want a reset", err)
	}
	f.want(allowed(to, 1, ""), refused(to, 1, reasonOpen))
}

func TestBytesAreCappedExactly(t *testing.T) {
	to := newOrigin(t, func(c net.Conn) { _, _ = c.Read(make([]byte, 1)); _, _ = c.Write(make([]byte, 1<<20)) }).Destination
	f := start(t, config.Network{Allow: []config.Destination{to}, Forward: map[uint16]config.Destination{1: to}, MaxBytes: 100_000})
	got, err := io.ReadAll(f.send(1, "?"))
	if !errors.Is(err, unix.ECONNRESET) || len(got) > 99_999 || f.Report().Received != 99_999 {
		t.Errorf("got %d bytes, %v, %+v", len(got), err, f.Report())
	}
	f.ask(connect(to), http.StatusTooManyRequests)
	f.want(allowed(to, 1, reasonBytes), refused(to, 1, reasonBytes))
}

func TestIdleConnectionIsCut(t *testing.T) {
	to := newOrigin(t, echo).Destination
	f := start(t, config.Network{Forward: map[uint16]config.Destination{1: to}, IdleTimeout: 200 * time.Millisecond})
	if _, err := io.ReadAll(f.send(1, "")); !errors.Is(err, unix.ECONNRESET) {
		t.Errorf("got %v, want a reset", err)
	}
	f.want(allowed(to, 1, reasonIdle))
}

func TestDrainDeliversWhatWasSentLast(t *testing.T) {
	const senders = 8
	heard := make(chan string, senders)
	to := newOrigin(t, func(c net.Conn) { text, _ := io.ReadAll(c); heard <- string(text) }).Destination
	f := start(t, config.Network{Forward: map[uint16]config.Destination{1: to}})
	f.accepts.ReserveN(time.Now(), acceptsPerSecond) // So that some still wait to be accepted.
	for range senders {
		must(t, f.send(1, "bye").Close())
	}
	f.Drain(t.Context())
	f.want(allowed(to, senders, ""))
	for range len(heard) {
		if text := <-heard; text != "bye" {
			t.Errorf("the server heard %q", text)
		}
	}
	if sent := f.Report().Sent; sent != 3*senders {
		t.Errorf("sent %d bytes", sent)
	}
}
