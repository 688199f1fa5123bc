package seccomp

import "golang.org/x/sys/unix"

// unixSockets opens Unix sockets, for a box whose network namespace is its own and
// dies with it. It goes after baseline and before common.
func unixSockets() []rule {
	return []rule{
		{calls: "socket", when: when(intIs(0, unix.AF_UNIX)), then: allow},
		{then: allow, calls: "connect bind listen accept accept4 sendmmsg recvmmsg"},
	}
}

// loopbackSockets adds TCP and UDP to unixSockets.
func loopbackSockets() []rule {
	internet := intIs(0, unix.AF_INET, unix.AF_INET6)
	return append(unixSockets(), []rule{
		{calls: "socket", when: when(internet, socketType(unix.SOCK_STREAM), intIs(2, 0, unix.IPPROTO_TCP)), then: allow},
		{calls: "socket", when: when(internet, socketType(unix.SOCK_DGRAM), intIs(2, 0, unix.IPPROTO_UDP)), then: allow},
		// Raw sockets, and protocols such as SCTP that load a module. Go tries MPTCP and falls back.
		{calls: "socket", when: when(internet), then: fail(unix.EPROTONOSUPPORT)},
		// An upper layer such as kernel TLS is much code that no program needs.
		{calls: "setsockopt", when: when(intIs(1, unix.IPPROTO_TCP), intIs(2, unix.TCP_ULP)), then: fail(unix.ENOENT)},
		// The JVM lists interfaces this way. These requests only read.
		{calls: "ioctl", then: allow, when: when(intIs(1, unix.SIOCGIFCONF, unix.SIOCGIFNAME, unix.SIOCGIFINDEX,
			unix.SIOCGIFFLAGS, unix.SIOCGIFADDR, unix.SIOCGIFNETMASK, unix.SIOCGIFBRDADDR, unix.SIOCGIFHWADDR, unix.SIOCGIFMTU))},
	}...)
}

// socketType matches the type argument of socket and socketpair, whatever its flags.
func socketType(types ...uint64) condition {
	const typeMask = 0xf
	c := intIs(1, types...)
	c.mask = typeMask
	return c
}
