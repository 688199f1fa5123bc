// Package disk keeps the files of workspaces. A disk is a folder of layers, lowest first:
//
//	00.image    an image's files, with their owners
//	01.shared   frozen, from the workspace that this one was forked from
//	02.own      frozen when this one was forked; counts against its cap
//	top         the one that is written, made at the first start
//
// Each layer is an ext4 file system in a sparse file, which gives a hard cap on any host. A frozen
// layer has a hard link in each disk that uses it, so a fork copies nothing, and the layer goes
// with its last disk. Only root can reach these files, since the kernel trusts what it mounts.
package disk

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"regexp"
	"sync"

	"golang.org/x/sys/unix"

	"github.com/sandboxd/sandboxd/isolate/helper"
	"github.com/sandboxd/sandboxd/sandboxd/internal/monitor/statedir"
)

// ErrNoRoom says that files exceed the caps of the layer that they are copied to.
const ErrNoRoom = unix.ENOSPC

// ErrHostFull says that the host's own disk has no room.
var ErrHostFull = errors.New("the disk that holds the workspaces is full")

var validName = regexp.MustCompile(`^[a-z0-9]{1,64}$`)

// Caps bound what a workspace adds to its root.
type Caps struct {
	Bytes  int64
	Inodes int
}

// Mkfs runs mkfs.ext4 with these options on a file.
type Mkfs func(ctx context.Context, file *os.File, options []string) error

// Store holds all disks. It is safe for concurrent use.
type Store struct {
	root    *os.Root
	blanks  blanks
	devices devices
	// preparing is held while the layer of an image is made or linked.
	preparing keyedLock

	// changing is held while a disk's folder is read or changed.
	changing keyedLock
	mu       sync.Mutex
	open     map[string]*Disk
}

// Open must be called before the server starts, which could otherwise swap a folder meanwhile.
func Open(state *os.File, mkfs Mkfs) (*Store, error) {
	parent, err := os.OpenRoot(procPath(state))
	if err != nil {
		return nil, err
	}
	defer func() { _ = parent.Close() }()
	if err := parent.MkdirAll(statedir.Disks, 0o700); err != nil {
		return nil, err
	}
	root, err := parent.OpenRoot(statedir.Disks)
	if err != nil {
		return nil, err
	}
	info, err := root.Stat(".")
	if err == nil && (statOf(info).Uid != 0 || statOf(info).Gid != 0 || info.Mode().Perm() != 0o700) {
		err = fmt.Errorf("%s in the state directory must belong to root:root and have the mode 0700", statedir.Disks)
	}
	if err != nil {
		return nil, errors.Join(err, root.Close())
	}
	return &Store{root: root, blanks: blanks{mkfs: mkfs}, open: map[string]*Disk{}}, nil
}

// Close follows that of every disk.
func (s *Store) Close() error {
	s.blanks.close()
	return s.root.Close()
}

// lock checks a disk's name, and waits until no other request is changing that disk.
func (s *Store) lock(name string) (unlock func(), err error) {
	if !validName.MatchString(name) {
		return nil, fmt.Errorf("%.80q cannot name a disk", name)
	}
	return s.changing.lock(name), nil
}

func (s *Store) inUse(name string) *Disk {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.open[name]
}

// Make makes a disk on an image, or with none an empty one.
func (s *Store) Make(ctx context.Context, name string, image *Image) error {
	return s.make(name, func() error {
		if image == nil {
			return nil
		}
		return s.withImage(ctx, *image, func(layer string) error { return s.root.Link(layer, name+"/00"+imageLayer) })
	})
}

func (s *Store) make(name string, fill func() error) error {
	unlock, err := s.lock(name)
	if err != nil {
		return err
	}
	defer unlock()
	if err := s.root.Mkdir(name, 0o700); err != nil {
		return err
	}
	if err = fill(); err == nil {
		err = errors.Join(s.sync(name), s.sync("."))
	}
	if err != nil {
		return errors.Join(err, s.root.RemoveAll(name))
	}
	return nil
}

// Remove deletes a disk, if it exists.
func (s *Store) Remove(name string) error {
	unlock, err := s.lock(name)
	if err != nil {
		return err
	}
	defer unlock()
	if s.inUse(name) != nil {
		return errors.New("the disk is in use")
	}
	return errors.Join(s.root.RemoveAll(name), s.sync("."))
}

func (s *Store) sync(name string) error {
	f, err := s.root.Open(name)
	if err != nil {
		return err
	}
	defer helper.CloseAll(f)
	return f.Sync()
}

func (s *Store) exists(name string) (bool, error) {
	_, err := s.root.Lstat(name)
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	return err == nil, err
}

// keyedLock is a mutex for each name.
type keyedLock struct {
	mu   sync.Mutex
	held map[string]chan struct{}
}

func (k *keyedLock) lock(name string) (unlock func()) {
	k.mu.Lock()
	defer k.mu.Unlock()
	for k.held[name] != nil {
		released := k.held[name]
		k.mu.Unlock()
		<-released
		k.mu.Lock()
	}
	if k.held == nil {
		k.held = map[string]chan struct{}{}
	}
	k.held[name] = make(chan struct{})
	return func() {
		k.mu.Lock()
		defer k.mu.Unlock()
		close(k.held[name])
		delete(k.held, name)
	}
}
