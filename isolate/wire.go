package isolate

// Binding every symbol at start spares each init the lazy lookups.

// #cgo CFLAGS: -std=gnu11 -Wall -Wextra -Wno-unused-parameter
// #cgo LDFLAGS: -Wl,-z,now
// #include "wire.h"
import "C"

import (
	"bytes"
	"errors"
	"fmt"
	"syscall"
	"time"
	"unsafe"

	"github.com/sandboxd/sandboxd/rootfs"
	"github.com/sandboxd/sandboxd/seccomp/filter"
)

const (
	templateEnv = C.TEMPLATE_ENV
	reportBytes = C.sizeof_struct_report
	setupSteps  = C.SETUP_STEPS

	// MaxDescriptors bounds the numbers of the descriptors that a program starts with.
	MaxDescriptors = C.MAX_DESCRIPTORS
)

// ending is why init ended a run.
type ending int

const (
	endExited    ending = C.END_EXITED
	endStopped   ending = C.END_STOPPED
	endWall      ending = C.END_WALL
	endForbidden ending = C.END_FORBIDDEN
)

// report is what init saw of a run.
type report struct {
	end         ending
	status      syscall.WaitStatus
	execError   syscall.Errno
	setupError  syscall.Errno
	setupStep   int
	maxRSSBytes int64
	syscallNr   int32
	syscallArch uint32
	usedIPC     bool
	// started and ended are readings of CLOCK_MONOTONIC.
	started, ended time.Duration
	setupCPU       time.Duration
	runnable       time.Duration
	switches       Switches
}

// blueprint is what the template needs to build a box.
type blueprint struct {
	steps   []rootfs.Step
	rlimits []rlimit
	filter  []byte

	workdir                               string
	fixedAddresses, assembled, watchesIPC bool
}

// start is what init needs to start a program.
type start struct {
	uid              uint32
	wall             time.Duration
	stackBytes       int64
	cpus             []int
	argv, env, paths []string
	setup            setup
	stderrToStdout   bool
	rlimits          []rlimit
}

func bytesOf[T any](v *T) []byte { return unsafe.Slice((*byte)(unsafe.Pointer(v)), unsafe.Sizeof(*v)) }

func flag(b bool) C.uint32_t {
	if b {
		return 1
	}
	return 0
}

// encode returns the start of buffer.
func (b *blueprint) encode(buffer *outputBuffer, cgroupFDs int, cgroupIsDir bool) ([]byte, error) {
	m := (*C.struct_build)(unsafe.Pointer(buffer))
	*m = C.struct_build{
		steps:         C.uint32_t(len(b.steps)),
		rlimits:       C.uint32_t(len(b.rlimits)),
		filter_bytes:  C.uint32_t(len(b.filter)),
		cgroup_fds:    C.uint32_t(cgroupFDs),
		cgroup_is_dir: flag(cgroupIsDir),

		fixed_addresses: flag(b.fixedAddresses),
		assembled:       flag(b.assembled),
	}
	if arch, _ := filter.NativeArch(); b.watchesIPC {
		m.watched_arch = C.uint32_t(arch)
	}
	if len(b.steps) > len(m.step) || len(b.rlimits) > len(m.rlimit) || len(b.filter) > C.MAX_FILTER {
		return nil, errors.New("too many mount steps, resource limits or filter instructions")
	}
	for i, r := range b.rlimits {
		m.rlimit[i] = C.struct_limit{resource: C.uint64_t(r.resource), value: C.uint64_t(r.value)}
	}
	var err error
	set := func(field []byte, s string) {
		if copy(field, s) == len(field) {
			err = fmt.Errorf("mount step field %q is too long", s)
		}
	}
	set(bytesOf(&m.workdir), b.workdir)
	for i, s := range b.steps {
		to := &m.step[i]
		set(bytesOf(&to.source), s.Source)
		set(bytesOf(&to.target), s.Target)
		set(bytesOf(&to.fstype), s.Type)
		set(bytesOf(&to.data), s.Data)
		to.flags = C.uint32_t(s.Flags)
	}
	return append(buffer[:C.sizeof_struct_build], b.filter...), err
}

func encodeAttach(name string) []byte {
	return append(bytesOf(&C.struct_attach{kind: C.MSG_ATTACH}), name...)
}

func encodeStop(excessCPU time.Duration) []byte {
	return bytesOf(&C.struct_stop{kind: C.MSG_STOP, excess_cpu_ns: C.int64_t(excessCPU)})
}

func (s *start) encode() ([]byte, error) {
	m := C.struct_start{
		kind:        C.MSG_START,
		uid:         C.uint32_t(s.uid),
		argc:        C.uint32_t(len(s.argv)),
		envc:        C.uint32_t(len(s.env)),
		pathc:       C.uint32_t(len(s.paths)),
		pinned:      flag(len(s.cpus) > 0),
		stack_bytes: C.uint64_t(s.stackBytes),
		wall_ns:     C.int64_t(s.wall),
		rlimits:     C.uint32_t(len(s.rlimits)),
	}
	if s.stackBytes == UnlimitedStack {
		m.stack_bytes = ^C.uint64_t(0) // RLIM_INFINITY
	}
	for i, r := range s.rlimits {
		m.rlimit[i] = C.struct_limit{resource: C.uint64_t(r.resource), value: C.uint64_t(r.value)}
	}
	var setupPaths []string
	if s.setup != (setup{}) || s.stderrToStdout {
		setupPaths, m.has_setup, m.stderr_to_stdout = s.setup[:], 1, flag(s.stderrToStdout)
	}
	for _, cpu := range s.cpus {
		if cpu < 0 || cpu >= C.MAX_CPUS {
			return nil, fmt.Errorf("core %d is not between 0 and %d", cpu, C.MAX_CPUS-1)
		}
		m.cpus[cpu/64] |= 1 << (cpu % 64)
	}
	message := append(make([]byte, 0, 512), bytesOf(&m)...)
	for _, list := range [][]string{s.argv, s.env, s.paths, setupPaths} {
		for _, text := range list {
			message = append(append(message, text...), 0)
		}
	}
	if len(message) > C.MAX_MESSAGE || m.argc+m.envc+m.pathc > C.MAX_STRINGS {
		return nil, errors.New("the arguments and the environment are too large")
	}
	return message, nil
}

// decodeReport turns a failure that the C side reports into an error.
func decodeReport(message []byte) (report, error) {
	var m C.struct_report
	if len(message) != reportBytes {
		return report{}, fmt.Errorf("a report of %d bytes is malformed", len(message))
	}
	copy(bytesOf(&m), message)
	if m.error != 0 {
		operation, _, _ := bytes.Cut(bytesOf(&m.operation), []byte{0})
		return report{}, fmt.Errorf("%s: %w", operation, syscall.Errno(m.error))
	}
	return report{
		end:         ending(m.end),
		status:      syscall.WaitStatus(m.wait_status),
		execError:   syscall.Errno(m.exec_error),
		setupError:  syscall.Errno(m.setup_error),
		setupStep:   int(m.setup_step),
		maxRSSBytes: int64(m.max_rss_kib) << 10,
		syscallNr:   int32(m.syscall_nr),
		syscallArch: uint32(m.syscall_arch),
		usedIPC:     m.used_ipc != 0,
		started:     time.Duration(m.started_ns),
		ended:       time.Duration(m.ended_ns),
		setupCPU:    time.Duration(m.setup_cpu_ns),
		runnable:    time.Duration(m.runnable_ns),
		switches:    Switches{Voluntary: max(int64(m.voluntary_switches), 0), Involuntary: max(int64(m.involuntary_switches), 0)},
	}, nil
}
