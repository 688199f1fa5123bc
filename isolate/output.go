package isolate

import (
	"errors"
	"fmt"
	"io"
	"os"
	"strconv"
	"time"

	"golang.org/x/sys/unix"

	"github.com/sandboxd/sandboxd/isolate/boxapi"
)

// These errors from Run say that a run with Spec.OutputFiles has no result, because
// the files changed how it went. Nothing was written to Stdout or Stderr, so the
// caller can run the program again in a new box.
var (
	// ErrOutputReopened needs pipes. Opening /dev/stdout would empty a file and
	// write from its start, while on a pipe it adds to what is there.
	ErrOutputReopened = errors.New("the program opened its output by name")
	// ErrOutputCharged needs a larger Spec.ExpectedOutputBytes, or pipes.
	ErrOutputCharged = errors.New("the program ran out of memory while its output counted as its own")
)

const (
	// outputCheckInterval is how often the files are looked at. A program that writes
	// past its limit meanwhile pays with its own memory.
	outputCheckInterval = 10 * time.Millisecond
	// allocateBytes bounds one fallocate, since a signal undoes all of its work.
	allocateBytes = 4 << 20
)

// FileReceiver is a Spec.Stdout or Spec.Stderr that takes over the memory file of a run
// with Spec.OutputFiles, instead of a copy. The output is its first size bytes.
type FileReceiver interface {
	ReceiveFile(file *os.File, size int64)
}

// outputFile is a memory file for standard output or standard error. Writing to
// it never waits for us, and never fails with EAGAIN.
type outputFile struct {
	// fd is write-only, so that a program cannot use our pages as its memory.
	fd int
	// allocated is how many bytes of it we have paid for, and size its last known length.
	allocated, size int64
}

// newOutputFile returns nil on a host that has file leases switched off.
func newOutputFile() (*outputFile, error) {
	memory, err := unix.MemfdCreate("output", unix.MFD_CLOEXEC|unix.MFD_ALLOW_SEALING)
	if err != nil {
		return nil, os.NewSyscallError("memfd_create", err)
	}
	// A file that cannot shrink is over the limit for good, whenever we look.
	_, err = unix.FcntlInt(uintptr(memory), unix.F_ADD_SEALS, unix.F_SEAL_SHRINK|unix.F_SEAL_SEAL)
	fd := -1
	if err == nil {
		fd, err = reopen(memory, unix.O_WRONLY)
	}
	closeAll(memory)
	if err == nil {
		// A lease holds up whoever else opens the file, and shows that it was tried.
		if _, err = unix.FcntlInt(uintptr(fd), unix.F_SETLEASE, unix.F_WRLCK); err == unix.EINVAL {
			closeAll(fd)
			return nil, nil
		}
	}
	if err == nil {
		_, err = unix.FcntlInt(uintptr(fd), unix.F_SETOWN, 0) // We poll, and want no SIGIO.
	}
	if err != nil {
		closeAll(fd)
		return nil, fmt.Errorf("make a file for output: %w", err)
	}
	return &outputFile{fd: fd}, nil
}

func reopen(fd, mode int) (int, error) {
	return unix.Open("/proc/self/fd/"+strconv.Itoa(fd), mode|unix.O_CLOEXEC, 0)
}

// allocate pays for the file's first pages. The kernel charges a page to whoever
// allocates it, which would otherwise be the program.
func (f *outputFile) allocate(bytes int64) error {
	for f.allocated < bytes {
		step := min(bytes-f.allocated, allocateBytes)
		switch err := unix.Fallocate(f.fd, unix.FALLOC_FL_KEEP_SIZE, f.allocated, step); err {
		case nil:
			f.allocated += step
		case unix.EINTR:
		default:
			return fmt.Errorf("allocate %d bytes for output: %w", bytes, err)
		}
	}
	return nil
}

// copyTo writes the first size bytes to w, once the program has ended.
func (f *outputFile) copyTo(w io.Writer, size int64, buffer *outputBuffer) error {
	if w == nil || size == 0 {
		return nil
	}
	if _, err := unix.FcntlInt(uintptr(f.fd), unix.F_SETLEASE, unix.F_UNLCK); err != nil {
		return os.NewSyscallError("release the lease on the output", err)
	}
	fd, err := reopen(f.fd, unix.O_RDONLY)
	if err != nil {
		return os.NewSyscallError("open the program's output", err)
	}
	file := os.NewFile(uintptr(fd), "output")
	if receiver, ok := w.(FileReceiver); ok {
		receiver.ReceiveFile(file, size)
		return nil
	}
	defer func() { _ = file.Close() }()
	if _, err := io.CopyBuffer(w, io.LimitReader(file, size), buffer[:]); err != nil {
		return fmt.Errorf("keep the program's output: %w", err)
	}
	return nil
}

// outputFiles are those for standard output and standard error, in that order.
type outputFiles [2]*outputFile

// outputState is what one look at the files shows.
type outputState struct {
	// size counts holes too. charged is the pages that the program has paid for.
	size, charged int64
	reopened      bool
}

func (files *outputFiles) open() (err error) {
	for i := range files {
		if files[i], err = newOutputFile(); err != nil {
			return err
		}
	}
	return nil
}

func (files *outputFiles) usable() bool { return files[0] != nil && files[1] != nil }

func (files *outputFiles) look() (outputState, error) {
	var state outputState
	for _, f := range files {
		var stat unix.Stat_t
		if err := unix.Fstat(f.fd, &stat); err != nil {
			return state, os.NewSyscallError("fstat", err)
		}
		lease, err := unix.FcntlInt(uintptr(f.fd), unix.F_GETLEASE, 0)
		if err != nil {
			return state, os.NewSyscallError("fcntl", err)
		}
		// A seek can make a file so long that the sum of two would overflow.
		f.size = min(stat.Size, 1<<61)
		state.size += f.size
		state.charged += max(stat.Blocks*512-f.allocated, 0)
		state.reopened = state.reopened || lease != unix.F_WRLCK
	}
	return state, nil
}

// deliver hands the output of a run that has ended to the spec's writers.
func (files *outputFiles) deliver(o *outcome, spec *Spec, buffer *outputBuffer) error {
	state, err := files.look()
	limit := spec.Limits.OutputBytes
	switch {
	case err != nil:
		return err
	case state.reopened && !o.cancelled:
		return ErrOutputReopened
	case state.charged <= OutputSlack:
	case o.usage.OOMKilled && o.usage.MemoryLimitHit && state.size <= limit && !o.cancelled:
		return ErrOutputCharged
	default:
		// Any lack of memory came after the output limit, which would have ended the run.
		o.usage.OOMKilled = o.usage.OOMKilled && !o.usage.MemoryLimitHit
		o.usage.PeakMemoryBytes = boxapi.PeakWithout(state.charged, o.usage.PeakMemoryBytes, o.maxRSSBytes)
	}
	// Over the limit, a flood on one stream must not push out a message on the other.
	stdout, stderr := files[0], files[1]
	stderrSize := min(stderr.size, max(limit-stdout.size, limit/2))
	stdoutSize := min(stdout.size, limit-stderrSize)
	o.stdoutCut, o.stderrCut = stdoutSize < stdout.size, stderrSize < stderr.size
	return errors.Join(stdout.copyTo(spec.Stdout, stdoutSize, buffer), stderr.copyTo(spec.Stderr, stderrSize, buffer))
}

func (files *outputFiles) close() {
	for _, f := range files {
		if f != nil {
			closeAll(f.fd)
		}
	}
}
