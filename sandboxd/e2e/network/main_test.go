package network

import (
	_ "embed"
	"fmt"
	"io"
	"net"
	"strconv"
	"testing"

	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/sandboxd/e2e/harness"
)

//go:embed testdata/net.c
var source string

// server answers each connection with "heard" and what it was sent.
type server struct {
	address string
	port    int
	heard   chan string
}

func startServer(t *testing.T) server {
	t.Helper()
	l, err := net.Listen("tcp4", "127.0.0.1:0")
	harness.Must(t, err)
	t.Cleanup(func() { _ = l.Close() })
	s := server{l.Addr().String(), l.Addr().(*net.TCPAddr).Port, make(chan string, 16)}
	go func() {
		for {
			conn, err := l.Accept()
			if err != nil {
				return
			}
			text, _ := io.ReadAll(conn)
			s.heard <- string(text)
			_, _ = fmt.Fprintf(conn, "heard %s", text)
			_ = conn.Close()
		}
	}()
	return s
}

// site is a daemon whose network "lab" lists one of two servers.
type site struct {
	*harness.Daemon
	listed, other server
	program       api.Source
}

func startSite(t *testing.T) site {
	t.Helper()
	s := site{listed: startServer(t), other: startServer(t)}
	s.Daemon = harness.Start(t, fmt.Sprintf("[boxes]\nready = 1\n[networks.lab]\nallow = [%q]\nforward = {80 = %[1]q}\n", s.listed.address))
	s.program = s.Compiled(t, source)
	return s
}

func (s site) steps(network api.Network, steps ...string) api.Run {
	return api.Run{Argv: append([]string{"./net"}, steps...), Files: map[string]api.Source{"net": s.program}, Network: network}
}

func (s server) portText() string { return strconv.Itoa(s.port) }

func (s server) connect() string { return "CONNECT " + s.address + " HTTP/1.1\r\n\r\n" }
