package isolate

import "golang.org/x/sys/unix"

// CountPageFaults goes the way of the instruction count with an event that every
// host has. The function that it returns gives the count.
func (b *Box) CountPageFaults() (func() (uint64, error), error) {
	c, err := b.count(unix.PERF_TYPE_SOFTWARE, unix.PERF_COUNT_SW_PAGE_FAULTS)
	return func() (uint64, error) {
		defer closeAll(int(c))
		return c.read()
	}, err
}

// HangUp shows init what it would see if the caller died.
func (b *Box) HangUp() error { return unix.Shutdown(int(b.control), unix.SHUT_WR) }
