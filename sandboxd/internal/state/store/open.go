package store

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/sandboxd/internal/state/disk"
)

const (
	filesDir      = "files"
	tmpDir        = "tmp"
	unsyncedDir   = "unsynced"
	unverifiedDir = "unverified"
	syncedDir     = "synced"
	// bootLink points at the id of the boot that unsyncedDir belongs to. A short
	// symbolic link needs no data block, so it can be made on a full disk.
	bootLink = "boot"
)

// Open takes sole use of the store in the state directory dir, which it
// creates if need be, and clears away what a crash left behind.
func Open(dir string, opts Options) (*Store, error) {
	boot, err := os.ReadFile("/proc/sys/kernel/random/boot_id")
	if err != nil {
		return nil, fmt.Errorf("read the boot id: %w", err)
	}
	return open(dir, opts, strings.TrimSpace(string(boot)))
}

func open(dir string, opts Options, boot string) (*Store, error) {
	const op = "open the file store"
	root, err := openFilesDir(dir)
	if err != nil {
		return nil, failure(op, err)
	}
	s := &Store{
		root: root, maxFile: opts.MaxFile, log: cmp.Or(opts.Log, slog.Default()),
		busy: make(map[api.FileID]*entry), collections: map[*Collection]struct{}{},
	}
	s.SetUseLag(useGranularity)
	if s.flock, err = root.Open("."); err != nil {
		_ = root.Close()
		return nil, failure(op, err)
	}
	if err = s.claim(); err == nil {
		err = s.tidy(boot)
	}
	if err != nil {
		_ = s.Close()
		return nil, failure(op, err)
	}
	return s, nil
}

// Close lets another daemon open the store. Open handles stay readable.
func (s *Store) Close() error {
	return errors.Join(s.root.Close(), s.flock.Close())
}

func openFilesDir(dir string) (*os.Root, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	state, err := os.OpenRoot(dir)
	if err != nil {
		return nil, err
	}
	defer func() { _ = state.Close() }()
	// A directory with other things in it keeps its mode: a slip such as
	// --state-dir /var/lib must not lock everybody out. filesDir is private anyway.
	if entries, err := fs.ReadDir(state.FS(), "."); err == nil && len(entries) == 0 {
		if err := state.Chmod(".", 0o700); err != nil {
			return nil, err
		}
	}
	if err := state.Mkdir(filesDir, 0o700); err != nil && !errors.Is(err, fs.ErrExist) {
		return nil, err
	}
	return state.OpenRoot(filesDir)
}

// claim shuts out other daemons and other users.
func (s *Store) claim() error {
	info, err := s.flock.Stat()
	if err != nil {
		return err
	}
	if owner := int(info.Sys().(*syscall.Stat_t).Uid); owner != os.Geteuid() {
		return fmt.Errorf("%s belongs to UID %d, who could replace stored files", s.root.Name(), owner)
	}
	err = unix.Flock(int(s.flock.Fd()), unix.LOCK_EX|unix.LOCK_NB)
	if errors.Is(err, unix.EWOULDBLOCK) {
		return errors.New("another sandboxd is using it; stop that one or choose another --state-dir")
	}
	if err != nil {
		return os.NewSyscallError("flock", err)
	}
	return s.flock.Chmod(0o700)
}

// tidy removes unfinished files and, after a reboot, withdraws trust from the
// unsynced ones. They are hashed on first use, so that start-up stays quick.
func (s *Store) tidy(boot string) error {
	for _, dir := range []string{tmpDir, unsyncedDir, unverifiedDir, syncedDir} {
		if err := s.root.Mkdir(dir, 0o700); err != nil && !errors.Is(err, fs.ErrExist) {
			return err
		}
	}
	err := disk.EachName(s.root.Open, tmpDir, func(name string) error { return s.root.Remove(tmpDir + "/" + name) })
	if err != nil {
		return err
	}
	if last, err := s.root.Readlink(bootLink); err == nil && last == boot {
		return nil
	}
	err = disk.EachName(s.root.Open, unsyncedDir, func(name string) error {
		return s.root.Rename(unsyncedDir+"/"+name, unverifiedDir+"/"+name)
	})
	if err != nil {
		return err
	}
	if err := s.remove(bootLink); err != nil {
		return err
	}
	// None of this needs a sync: whatever a power cut leaves, the link cannot
	// name the boot that follows it.
	return s.root.Symlink(boot, bootLink)
}

// remove unlinks name if it exists.
func (s *Store) remove(name string) error {
	if err := s.root.Remove(name); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}
