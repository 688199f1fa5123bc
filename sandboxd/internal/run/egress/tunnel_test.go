package egress

import (
	"context"
	"errors"
	"net"
	"testing"
	"time"

	"golang.org/x/sys/unix"
	"golang.org/x/time/rate"
)

func TestASingleByteWakesNobodyWhileAReadWaitsItsTurn(t *testing.T) {
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	check(err)
	defer func() { _ = listener.Close() }()
	box, err := net.Dial("tcp", listener.Addr().String())
	check(err)
	defer func() { _ = box.Close() }()
	conn, err := listener.AcceptTCP()
	check(err)
	defer func() { _ = conn.Close() }()
	raw, err := conn.SyscallConn()
	check(err)
	awaitReadable := func(want bool) {
		t.Helper()
		for deadline := time.Now().Add(10 * time.Second); time.Now().Before(deadline); time.Sleep(time.Millisecond) {
			ready := -1
			check(raw.Control(func(fd uintptr) { ready, _ = unix.Poll([]unix.PollFd{{Fd: int32(fd), Events: unix.POLLIN}}, 0) }))
			if ready >= 0 && (ready > 0) == want {
				return
			}
		}
		t.Fatalf("readable did not become %v", want)
	}
	_, err = box.Write([]byte("x"))
	check(err)
	awaitReadable(true)

	p := &Proxy{reads: rate.NewLimiter(rate.Every(time.Hour), 1)}
	p.life, p.end = context.WithCancel(t.Context())
	p.reads.Allow()
	done := make(chan error, 1)
	go func() {
		_, err := paced{conn, p}.Read(make([]byte, 1))
		done <- err
	}()
	awaitReadable(false)
	p.end()
	if err := <-done; !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
	awaitReadable(true)
}
