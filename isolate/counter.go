package isolate

import (
	"encoding/binary"
	"errors"
	"fmt"
	"unsafe"

	"golang.org/x/sys/unix"
)

// counter counts one kind of perf event for a program and all that it starts.
type counter int

// CanCountInstructions returns why this host cannot, or nil if it can.
func CanCountInstructions() error {
	c, err := openCounter(unix.PERF_TYPE_HARDWARE, unix.PERF_COUNT_HW_INSTRUCTIONS, 0)
	closeAll(int(c))
	return err
}

// openCounter starts counting when the process executes its program.
func openCounter(kind uint32, event uint64, pid int) (counter, error) {
	attr := unix.PerfEventAttr{
		Type: kind, Config: event,
		Size:        uint32(unsafe.Sizeof(unix.PerfEventAttr{})),
		Read_format: unix.PERF_FORMAT_TOTAL_TIME_ENABLED | unix.PERF_FORMAT_TOTAL_TIME_RUNNING,
		// What the kernel does for a program varies from run to run.
		Bits: unix.PerfBitDisabled | unix.PerfBitEnableOnExec | unix.PerfBitInherit |
			unix.PerfBitExcludeKernel | unix.PerfBitExcludeHv,
	}
	fd, err := unix.PerfEventOpen(&attr, pid, -1, -1, unix.PERF_FLAG_FD_CLOEXEC)
	switch err {
	case nil:
		return counter(fd), nil
	case unix.ENOENT, unix.EOPNOTSUPP, unix.ENODEV:
		return -1, errors.New("the processor has no instruction counter, or the virtual machine hides it")
	}
	return -1, fmt.Errorf("perf_event_open: %w", err)
}

// count attaches a counter to the box's process while that still sleeps.
func (b *Box) count(kind uint32, event uint64) (counter, error) {
	threads, err := b.group.Threads()
	if err != nil {
		return -1, err
	} else if len(threads) != 1 {
		return -1, fmt.Errorf("the box has %d threads before its program starts", len(threads))
	}
	return openCounter(kind, event, threads[0])
}

// read refuses to guess at a count that has gaps.
func (c counter) read() (uint64, error) {
	var raw [24]byte
	if _, err := unix.Read(int(c), raw[:]); err != nil {
		return 0, fmt.Errorf("read the instruction counter: %w", err)
	}
	order := binary.NativeEndian
	if enabled, running := order.Uint64(raw[8:]), order.Uint64(raw[16:]); running < enabled {
		return 0, errors.New("the instruction counter had to be shared with a profiler, so its count has gaps")
	}
	return order.Uint64(raw[:]), nil
}
