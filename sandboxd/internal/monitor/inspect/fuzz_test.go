package inspect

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
		self := thread(unix.Gettid())
		if err := os.WriteFile("/proc/thread-self/comm", []byte(name), 0); err != nil {
			t.Fatal(err)
		}
		status, err := os.ReadFile(self.path("status"))
		if err != nil || field(string(status), "Pid") != strconv.Itoa(int(self)) {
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
	address, self := uint64(uintptr(unsafe.Pointer(&page[0]))), thread(os.Getpid())
	f.Add([]byte("\x03\x00\x00\x00\x01\x00\x00\x00\xff\xff\xff\xff\x04\x00\x00\x00"), uint32(2))
	f.Add([]byte("\x01\x00\x00\x00\x04\x00\x00\x00"), uint32(1))
	f.Add([]byte("\xff"), uint32(1<<29))
	f.Fuzz(func(t *testing.T, content []byte, count uint32) {
		clear(page)
		copy(page, content)
		var polled, forRoom, selected []int
		for i := range min(count, maxWatched) {
			var entry unix.PollFd
			if _, err := binary.Decode(page[8*i:], binary.NativeEndian, &entry); err == nil && entry.Fd >= 0 {
				if entry.Events&writable != 0 {
					forRoom = append(forRoom, int(entry.Fd))
				}
				if entry.Events&writable == 0 || entry.Events&unix.POLLIN != 0 {
					polled = append(polled, int(entry.Fd))
				}
			}
		}
		var poll, reading, writing wait
		if ok := self.polled(&poll, address, count); ok != (count <= maxWatched) || ok && (!slices.Equal(poll.Read, polled) || !slices.Equal(poll.Write, forRoom)) {
			t.Errorf("poll: got %+v, %t, want %v and %v", poll, ok, polled, forRoom)
		}
		for fd := range int(min(count, maxSelected)) {
			if (*unix.FdSet)(unsafe.Pointer(&page[0])).IsSet(fd) {
				selected = append(selected, fd)
			}
		}
		bounded := count <= maxSelected && len(selected) <= maxWatched
		if ok := self.selected(&reading, count, address, 0, 0); ok != bounded || ok && !slices.Equal(reading.Read, selected) {
			t.Errorf("select: got %v, %t, want %v, %t", reading.Read, ok, selected, bounded)
		}
		if ok := self.selected(&writing, count, 0, address, 0); len(writing.Read) > 0 || ok && !slices.Equal(writing.Write, selected) {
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
		var got, want wait
		want.watch(fd, uint32(events))
		if ok := (thread(os.Getpid())).epolled(&got, int32(epoll)); !ok || !slices.Equal(got.Read, want.Read) || !slices.Equal(got.Write, want.Write) {
			t.Errorf("got %+v, %t for descriptor %d", got, ok, fd)
		}
	})
}
