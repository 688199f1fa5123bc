package pipeline

import (
	"encoding/binary"
	"os"
	"runtime"
	"slices"
	"strconv"
	"testing"
	"unsafe"

	"golang.org/x/sys/unix"
)

// These targets read the test's own /proc, and vary what a program can choose there.

func FuzzThreadNameCannotForgeAStatusField(f *testing.F) {
	for _, seed := range []string{"a.out", "\nPid:\t1", "Pid:\t1", "\\n\r\xff"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, name string) {
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		self := thread{id: unix.Gettid()}
		if err := os.WriteFile("/proc/thread-self/comm", []byte(name), 0); err != nil {
			t.Fatal(err)
		}
		status, err := os.ReadFile(self.path("status"))
		if err != nil || field(string(status), "Pid") != strconv.Itoa(self.id) {
			t.Errorf("got %q, %v", status, err)
		}
	})
}

func FuzzWatchedDescriptorsAreThoseInMemory(f *testing.F) {
	page, err := unix.Mmap(-1, 0, 4096, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANON)
	if err != nil {
		f.Fatal(err)
	}
	f.Cleanup(func() { _ = unix.Munmap(page) })
	address, self := uint64(uintptr(unsafe.Pointer(&page[0]))), thread{id: os.Getpid()}
	f.Add([]byte("\x03\x00\x00\x00\x01\x00\x00\x00\xff\xff\xff\xff\x04\x00\x00\x00"), uint32(2))
	f.Add([]byte("\x01\x00\x00\x00\x04\x00\x00\x00"), uint32(1))
	f.Add([]byte("\xff"), uint32(1<<29))
	f.Fuzz(func(t *testing.T, content []byte, count uint32) {
		clear(page)
		copy(page, content)
		var polled, selected []int
		readsOnly := count <= maxWatched
		for i := range min(count, maxWatched) {
			var entry unix.PollFd
			if _, err := binary.Decode(page[8*i:], binary.NativeEndian, &entry); err == nil && entry.Fd >= 0 {
				polled, readsOnly = append(polled, int(entry.Fd)), readsOnly && entry.Events&writable == 0
			}
		}
		if fds, ok := self.polled(address, count); ok != readsOnly || ok && !slices.Equal(fds, polled) {
			t.Errorf("poll: got %v, %t, want %v, %t", fds, ok, polled, readsOnly)
		}
		for fd := range int(min(count, maxSelected)) {
			if (*unix.FdSet)(unsafe.Pointer(&page[0])).IsSet(fd) {
				selected = append(selected, fd)
			}
		}
		bounded := count <= maxSelected && len(selected) <= maxWatched
		if fds, ok := self.selected(count, address, 0, 0); ok != bounded || ok && !slices.Equal(fds, selected) {
			t.Errorf("select: got %v, %t, want %v, %t", fds, ok, selected, bounded)
		}
		if _, ok := self.selected(count, 0, address, 0); ok && len(selected) > 0 {
			t.Error("a wait for room passed for a wait for input")
		}
	})
}

func FuzzEpollEntriesAreReadBack(f *testing.F) {
	f.Add(uint16(unix.EPOLLIN), int32(0))
	f.Add(uint16(unix.EPOLLIN|unix.EPOLLOUT), int32(-1))
	f.Fuzz(func(t *testing.T, events uint16, data int32) {
		epoll, err := unix.EpollCreate1(unix.EPOLL_CLOEXEC)
		if err != nil {
			t.Fatal(err)
		}
		defer func() { _ = unix.Close(epoll) }()
		fd, err := unix.Eventfd(0, unix.EFD_CLOEXEC)
		if err != nil {
			t.Fatal(err)
		}
		defer func() { _ = unix.Close(fd) }()
		if err := unix.EpollCtl(epoll, unix.EPOLL_CTL_ADD, fd, &unix.EpollEvent{Events: uint32(events), Fd: data}); err != nil {
			t.Fatal(err)
		}
		fds, ok := thread{id: os.Getpid()}.epolled(int32(epoll))
		if ok != (events&writable == 0) || ok && !slices.Equal(fds, []int{fd}) {
			t.Errorf("got %v, %t for descriptor %d", fds, ok, fd)
		}
	})
}
