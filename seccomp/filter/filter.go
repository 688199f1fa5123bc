// Package filter holds seccomp filters once package seccomp has compiled them, so that a
// process which only loads them can do without the compiler.
package filter

import (
	"cmp"
	"encoding/binary"
	"slices"

	"golang.org/x/sys/unix"
)

// A Filter is a compiled policy. It is safe for concurrent use.
type Filter struct {
	program     []byte
	usesNetwork bool
	// loopback is set in a built-in policy.
	loopback *Filter
}

// New takes over a program. loopback, which may be nil, is what WithLoopback returns.
func New(program []byte, usesNetwork bool, loopback *Filter) *Filter {
	return &Filter{program: program, usesNetwork: usesNetwork, loopback: loopback}
}

// BPF returns the filter as an array of struct sock_filter. The bytes are
// shared between callers, who must not change them.
func (f *Filter) BPF() []byte { return slices.Clip(f.program) }

// UsesNetwork reports whether a program under the filter can leave state in
// its network namespace, which must then not be lent to another.
func (f *Filter) UsesNetwork() bool { return f.usesNetwork }

// WithLoopback returns the filter for a box with a loopback of its own. A built-in
// policy gains TCP, UDP and Unix sockets. A profile stays as its author wrote it.
func (f *Filter) WithLoopback() *Filter { return cmp.Or(f.loopback, f) }

// Unsupervised returns the filter for a process that nobody listens to. The calls
// that it forbade fail with EPERM, which a person at a shell can read and go on from.
func (f *Filter) Unsupervised() *Filter {
	const (
		size        = 8 // struct sock_filter
		valueOffset = 4
	)
	program := slices.Clone(f.program)
	for instruction := range slices.Chunk(program, size) {
		code, value := binary.NativeEndian.Uint16(instruction), instruction[valueOffset:]
		if code == unix.BPF_RET|unix.BPF_K && binary.NativeEndian.Uint32(value) == unix.SECCOMP_RET_USER_NOTIF {
			binary.NativeEndian.PutUint32(value, unix.SECCOMP_RET_ERRNO|uint32(unix.EPERM))
		}
	}
	return &Filter{program: program, usesNetwork: f.usesNetwork}
}
