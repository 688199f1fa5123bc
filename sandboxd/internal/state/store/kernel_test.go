package store

import (
	"errors"
	"fmt"
	"io"
	"os/exec"
	"runtime"
	"strconv"
	"strings"
	"sync"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/sandboxd/sandboxd/client/api"
)

type zeros struct{}

func (zeros) Read(p []byte) (int, error) {
	clear(p)
	return len(p), nil
}

// smallDisk mounts a tmpfs that only the calling goroutine sees. Its thread is
// never unlocked, so the private mount namespace ends with the test.
func smallDisk(t *testing.T, options string) string {
	t.Helper()
	dir := t.TempDir()
	runtime.LockOSThread()
	if err := unix.Unshare(unix.CLONE_NEWNS); err != nil {
		t.Fatalf("this test needs root, to make a mount namespace: %v", err)
	}
	check(t, unix.Mount("", "/", "", unix.MS_REC|unix.MS_PRIVATE, ""))
	check(t, unix.Mount("tmpfs", dir, "tmpfs", 0, options))
	t.Cleanup(func() { check(t, unix.Unmount(dir, unix.MNT_DETACH)) })
	return dir
}

func TestFullDiskIsReportedAndLeavesNothing(t *testing.T) {
	s := boot(t, smallDisk(t, "size=1m"), "first")
	put(t, s, "abc")
	_, err := s.Put(io.LimitReader(zeros{}, 2<<20))
	wantErr(t, err, ErrDiskFull)
	wantFiles(t, s, 1)
	wantContent(t, get(t, s, abcID), "abc")
	put(t, s, strings.Repeat("x", 800<<10))
}

func TestStoreWithoutInodesStillOpensAndDeletes(t *testing.T) {
	dir := smallDisk(t, "size=1m,nr_inodes=16")
	s := boot(t, dir, "first")
	put(t, s, "abc")
	var err error
	for i := 0; i < 16 && err == nil; i++ {
		_, err = s.Put(strings.NewReader(strconv.Itoa(i)))
	}
	wantErr(t, err, ErrDiskFull)
	check(t, s.Close())
	s = boot(t, dir, "second")
	check(t, s.Delete(abcID))
	put(t, s, "room again")
}

func TestWarmCachesAColdFileAndKeepsTheOffset(t *testing.T) {
	s := newStore(t, Options{})
	content := strings.Repeat("x", 3<<20+1)
	id := put(t, s, content)
	check(t, s.Sync(id))
	h := get(t, s, id)
	fd, size := int(h.File().Fd()), int64(h.Size())
	check(t, unix.Fadvise(fd, 0, 0, unix.FADV_DONTNEED))
	var disk unix.Statfs_t
	check(t, unix.Fstatfs(fd, &disk))
	// The pages of a file in memory cannot be dropped.
	inMemory := disk.Type == unix.TMPFS_MAGIC || disk.Type == unix.RAMFS_MAGIC
	if !inMemory && (h.cached() || resident(fd, size)) {
		t.Error("a cold file counts as cached")
	}
	for range 2 {
		check(t, h.Warm())
		if !resident(fd, size) {
			t.Error("pages are missing after Warm")
		}
	}
	wantContent(t, h, content)
	check(t, get(t, s, put(t, s, "")).Warm())
}

func TestNewFileExecutesWhileOthersFork(t *testing.T) {
	s := newStore(t, Options{})
	var wg sync.WaitGroup
	for worker := range 4 {
		wg.Go(func() {
			for round := range 10 {
				file, err := s.Put(strings.NewReader(fmt.Sprintf("#!/bin/sh\n# %d %d\n", worker, round)))
				if err == nil {
					err = exec.Command(s.root.Name() + "/" + pathOf(unsyncedDir, file.ID)).Run()
				}
				if err != nil {
					t.Error(err)
				}
			}
		})
	}
	wg.Wait()
}

// Everything allocated bounds the growth of the heap, whenever it is collected.
func BenchmarkPutOneGiB(b *testing.B) {
	s := newStore(b, Options{})
	b.SetBytes(int64(api.GiB))
	b.ReportAllocs()
	for b.Loop() {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		file, err := s.Put(io.LimitReader(zeros{}, int64(api.GiB)))
		check(b, err)
		runtime.ReadMemStats(&after)
		if grown := api.Size(after.TotalAlloc - before.TotalAlloc); grown >= 32*api.MiB {
			b.Errorf("allocated %v; the target is under 32MiB", grown)
		}
		check(b, s.Delete(file.ID))
	}
}

func BenchmarkGetAndWarmCachedMiB(b *testing.B) {
	s := newStore(b, Options{})
	id := put(b, s, strings.Repeat("x", 1<<20))
	for b.Loop() {
		h, err := s.Get(id)
		check(b, err)
		check(b, errors.Join(h.Warm(), h.Close()))
	}
}
