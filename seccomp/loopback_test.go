package seccomp

import (
	"testing"

	"golang.org/x/sys/unix"
)

func TestLoopbackOpensTCPUDPAndUnixSocketsAlone(t *testing.T) {
	for _, name := range []string{Strict, Default, Compile} {
		plain := builtin(t, name)
		if plain.UsesNetwork() || !plain.WithLoopback().UsesNetwork() {
			t.Errorf("%s: only the variant should use the network", name)
		}
		in := interpret(t, plain.WithLoopback())
		for _, family := range []uint64{unix.AF_INET, unix.AF_INET6} {
			in.expect(allow, unix.SYS_SOCKET, family, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, unix.IPPROTO_TCP)
			in.expect(allow, unix.SYS_SOCKET, family, unix.SOCK_DGRAM|unix.SOCK_NONBLOCK)
			in.expect(fail(unix.EPROTONOSUPPORT), unix.SYS_SOCKET, family, unix.SOCK_RAW, unix.IPPROTO_TCP)
			in.expect(fail(unix.EPROTONOSUPPORT), unix.SYS_SOCKET, family, unix.SOCK_PACKET)
			in.expect(fail(unix.EPROTONOSUPPORT), unix.SYS_SOCKET, family, unix.SOCK_STREAM, unix.IPPROTO_SCTP)
			in.expect(fail(unix.EPROTONOSUPPORT), unix.SYS_SOCKET, family, unix.SOCK_DGRAM, unix.IPPROTO_ICMP)
		}
		in.expect(allow, unix.SYS_SOCKET, unix.AF_UNIX, unix.SOCK_STREAM)
		in.expect(allow, unix.SYS_ACCEPT4)
		in.expect(allow, unix.SYS_SETSOCKOPT, 3, unix.IPPROTO_TCP, unix.TCP_NODELAY)
		in.expect(fail(unix.ENOENT), unix.SYS_SETSOCKOPT, 3, unix.IPPROTO_TCP, unix.TCP_ULP)
		in.expect(fail(unix.ENOTTY), unix.SYS_IOCTL, 3, unix.SIOCSIFFLAGS)
		in.expect(fail(unix.EAFNOSUPPORT), unix.SYS_SOCKET, unix.AF_NETLINK)
		in.expect(forbid, unix.SYS_SOCKET, unix.AF_PACKET)
		in.expect(forbid, unix.SYS_SOCKET, unix.AF_VSOCK)
		in.expect(forbid, unix.SYS_SETNS)
	}
	interpret(t, builtin(t, Strict).WithLoopback()).expect(fail(unix.EPERM), unix.SYS_CLONE, uint64(unix.SIGCHLD))
	if f := dockerProfile(t); f.WithLoopback() != f {
		t.Error("an operator's profile was changed")
	}
}

func TestUnixSocketsComeWithoutAnyOthers(t *testing.T) {
	set, err := NewSet(nil)
	if err != nil {
		t.Fatal(err)
	}
	for name, internet := range map[string]action{Strict: forbid, Default: fail(unix.EAFNOSUPPORT), Compile: fail(unix.EAFNOSUPPORT)} {
		f, err := set.WithUnixSockets(name)
		if err != nil || !f.UsesNetwork() {
			t.Fatalf("%s: %v, or its namespace could be lent again", name, err)
		}
		in := interpret(t, f)
		in.expect(allow, unix.SYS_SOCKET, unix.AF_UNIX, unix.SOCK_STREAM)
		in.expect(allow, unix.SYS_CONNECT)
		in.expect(internet, unix.SYS_SOCKET, unix.AF_INET, unix.SOCK_STREAM)
		in.expect(internet, unix.SYS_SOCKET, unix.AF_INET6, unix.SOCK_DGRAM)
		in.expect(forbid, unix.SYS_SOCKET, unix.AF_VSOCK)
	}
}
