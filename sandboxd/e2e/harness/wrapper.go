package harness

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/sandboxd/sandboxd/client/api"
)

// WriteExecutable is os.WriteFile for a file that will be executed. A child that
// a parallel test forked meanwhile would hold it open, and exec would fail with ETXTBSY.
func WriteExecutable(path string, content []byte, mode os.FileMode) error {
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	return os.WriteFile(path, content, mode)
}

// LaunchThrough is Launch by way of a shell script, which changes something
// about its process and then runs: exec "$dir/sandboxd" "$@". $dir is Dir.
func LaunchThrough(script string) (*Daemon, error) {
	d, err := prepare("")
	if err != nil {
		return nil, err
	}
	wrapper := filepath.Join(d.Dir, "wrapper")
	err = errors.Join(
		os.Symlink(d.binary, filepath.Join(d.Dir, "sandboxd")),
		WriteExecutable(wrapper, []byte("#!/bin/sh -e\ndir=${0%/*}\n"+script+"\n"), 0o700))
	if err == nil {
		d.binary = wrapper
		err = d.Restart()
	}
	if err != nil {
		return nil, errors.Join(err, d.Close())
	}
	return d, nil
}

// StartThrough is LaunchThrough for one test.
func StartThrough(t testing.TB, script string) *Daemon {
	t.Helper()
	d, err := LaunchThrough(script)
	Must(t, err)
	d.closeAfter(t)
	return d
}

// StartOnSmallDisk is Start with the state directory on a file system of the
// given size. Only the daemon sees that mount, so a crashed test cannot leak it.
func StartOnSmallDisk(t testing.TB, size api.Size) *Daemon {
	t.Helper()
	return StartThrough(t, fmt.Sprintf(`exec unshare --mount sh -ec '
		mkdir -p "$0/state"
		mount -t tmpfs -o size=%d,mode=700 tmpfs "$0/state"
		exec "$0/sandboxd" "$@"' "$dir" "$@"`, int64(size)))
}
