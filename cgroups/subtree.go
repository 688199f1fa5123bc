package cgroups

import (
	"context"
	"crypto/rand"
	"encoding/hex"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/sys/unix"
)

const (
	instancePrefix = "sandboxd-"
	instanceBytes  = 8
)

func newInstanceName() string {
	var id [instanceBytes]byte
	_, _ = rand.Read(id[:]) // never fails
	return instancePrefix + hex.EncodeToString(id[:])
}

// isInstanceName is strict, because what it accepts may be killed.
func isInstanceName(name string) bool {
	suffix, ok := strings.CutPrefix(name, instancePrefix)
	id, err := hex.DecodeString(suffix)
	return ok && err == nil && len(id) == instanceBytes
}

// claim makes and locks a directory of one new name in each parent.
//
// Only the holder of a directory's lock may remove it. Between mkdir and flock
// another daemon can take the new, empty directory for a dead one; then we start
// again under another name. A lock on the parent would be simpler, but any user
// could hold that.
func claim(ctx context.Context, parents ...string) ([]file, error) {
	var dirs []file
	err := retry(ctx, func() (bool, error) {
		name := newInstanceName()
		for _, parent := range parents {
			dir, ok, err := makeLocked(filepath.Join(parent, name))
			if !ok {
				err = errors.Join(err, release(dirs, func(string) error { return nil }))
				dirs = nil
				return false, err
			}
			dirs = append(dirs, dir)
		}
		return true, nil
	})
	return dirs, err
}

func makeLocked(path string) (file, bool, error) {
	if err := os.Mkdir(path, 0o700); err != nil {
		return file{}, false, err
	}
	dir, ok, err := tryLock(path)
	if err != nil {
		_ = unix.Rmdir(path)
	}
	return dir, ok, err
}

// tryLock reports false if the directory is held by another or is gone.
func tryLock(path string) (file, bool, error) {
	dir, err := openPath(path, unix.O_DIRECTORY)
	if gone(err) {
		return file{}, false, nil
	}
	if err != nil {
		return file{}, false, err
	}
	if err = unix.Flock(dir.fd, unix.LOCK_EX|unix.LOCK_NB); err == nil {
		// The last holder may have removed it since we opened it.
		if err = unix.Access(path, unix.F_OK); err == nil {
			return dir, true, nil
		}
	}
	dir.close()
	if err == unix.EWOULDBLOCK || gone(err) {
		return file{}, false, nil
	}
	return file{}, false, dir.wrap("lock", err)
}

// release destroys locked directories and then gives up their locks.
func release(dirs []file, kill killFunc) error {
	var err error
	for _, dir := range dirs {
		err = errors.Join(err, destroy(context.Background(), dir.path, kill))
		dir.close()
	}
	return err
}

// sweep destroys the subtrees in parent whose owners have died.
func sweep(ctx context.Context, parent string, kill killFunc) error {
	names, err := children(parent)
	if err != nil {
		return err
	}
	for _, name := range names {
		if !isInstanceName(name) {
			continue
		}
		dir, dead, err := tryLock(filepath.Join(parent, name))
		if dead {
			err = destroy(ctx, dir.path, kill)
			dir.close()
		}
		if err != nil {
			return fmt.Errorf("clean up after a dead daemon: %w", err)
		}
	}
	return nil
}

// children names the cgroups directly below path; one that is gone has none.
func children(path string) ([]string, error) {
	entries, err := os.ReadDir(path)
	if err != nil && !gone(err) {
		return nil, err
	}
	var names []string
	for _, entry := range entries {
		if entry.IsDir() {
			names = append(names, entry.Name())
		}
	}
	return names, nil
}
