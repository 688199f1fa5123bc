package cgroups

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"golang.org/x/sys/unix"
)

// patience bounds every wait. A killed process needs time only to free its
// memory; one that takes longer than this is stuck in the kernel.
const patience = 30 * time.Second

// pidfdBatch bounds the descriptors that killing a large group takes.
const pidfdBatch = 128

// killFunc signals the processes of the cgroup at path without waiting for them.
type killFunc func(path string) error

// retry calls step, with growing pauses, until it is done or fails.
func retry(ctx context.Context, step func() (done bool, err error)) error {
	start := time.Now()
	for pause := 100 * time.Microsecond; ; pause = min(2*pause, 10*time.Millisecond) {
		if done, err := step(); done || err != nil {
			return err
		}
		if err := ctx.Err(); err != nil {
			return err
		}
		if time.Since(start) > patience {
			return fmt.Errorf("still busy after %v", patience)
		}
		time.Sleep(pause)
	}
}

// destroy removes the cgroup at path with all that is in and below it.
func destroy(ctx context.Context, path string, kill killFunc) error {
	if err := retry(ctx, func() (bool, error) {
		if done, err := tryDestroy(unix.AT_FDCWD, path, kill); !errors.Is(err, unix.EMFILE) && !errors.Is(err, unix.ENFILE) {
			return done, err
		}
		return false, nil // Giving up for lack of a descriptor would leave the cgroup behind.
	}); err != nil {
		return fmt.Errorf("remove %s: %w", path, err)
	}
	return nil
}

// tryDestroy takes rmdir as the test for emptiness: it is the only exact one on v1. It works by
// descriptor, since whoever manages a subtree can make names that are too long for a path.
func tryDestroy(parent int, name string, kill killFunc) (bool, error) {
	if err := unix.Unlinkat(parent, name, unix.AT_REMOVEDIR); err == nil || gone(err) {
		return true, nil
	} else if err != unix.EBUSY {
		return false, err
	}
	dir, err := openAt(parent, name, name, unix.O_DIRECTORY)
	if gone(err) {
		return true, nil
	} else if err != nil {
		return false, err
	}
	defer dir.close()
	path := fmt.Sprint("/proc/self/fd/", dir.fd)
	// A threaded cgroup cannot be killed, but its parent has been.
	if err := kill(path); err != nil && !gone(err) && !errors.Is(err, unix.EOPNOTSUPP) {
		return false, err
	}
	names, err := children(path)
	for i := 0; i < len(names) && err == nil; i++ {
		_, err = tryDestroy(dir.fd, names[i], kill)
	}
	return false, err
}

func killV2(path string) error { return writePath(path+"/cgroup.kill", "1") }

func killV1(path string) error {
	// Only the pids hierarchy has this file.
	if err := writePath(path+"/pids.max", "0"); err != nil && !gone(err) {
		return err
	}
	_, err := signalMembers(path)
	return err
}

// signalMembers sends SIGKILL to the processes of a v1 cgroup, and reports
// whether there were none.
func signalMembers(path string) (empty bool, err error) {
	procs := path + "/cgroup.procs"
	pids, err := readIDs(procs)
	if err != nil {
		return false, err
	}
	for batch := range slices.Chunk(pids, pidfdBatch) {
		if err := signalListed(procs, batch); err != nil {
			return false, err
		}
	}
	return len(pids) == 0, nil
}

// signalListed never hits a stranger that has inherited a member's PID: it pins
// each process with a pidfd first, and signals it only if it is listed afterwards.
func signalListed(procs string, pids []int) error {
	pidfds := make(map[int]int, len(pids))
	defer func() {
		for _, fd := range pidfds {
			_ = unix.Close(fd)
		}
	}()
	for _, pid := range pids {
		switch fd, err := unix.PidfdOpen(pid, 0); err {
		case nil:
			pidfds[pid] = fd
		case unix.ESRCH, unix.EINVAL, unix.ENOENT: // ended, or by now a thread's id
		default:
			return fmt.Errorf("open process %d of %s: %w", pid, procs, err)
		}
	}
	members, err := readIDs(procs)
	if err != nil {
		return err
	}
	for _, pid := range members {
		if fd, ok := pidfds[pid]; ok {
			if err := unix.PidfdSendSignal(fd, unix.SIGKILL, nil, 0); err != nil && err != unix.ESRCH {
				return fmt.Errorf("kill process %d of %s: %w", pid, procs, err)
			}
		}
	}
	return nil
}
