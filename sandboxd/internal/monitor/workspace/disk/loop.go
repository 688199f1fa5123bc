package disk

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/sandboxd/sandboxd/isolate/helper"
)

// unmountPatience bounds the wait for the kernel to write a layer's last changes.
const unmountPatience = 2 * time.Minute

// device is a loop device on a layer. The kernel frees it once it is closed and unmounted.
type device struct {
	loop     *os.File
	inode    uint64
	readOnly bool
	users    int
}

// devices gives a frozen layer one device, so that all its disks share one page cache.
type devices struct {
	mu      sync.Mutex
	byInode map[uint64]*device
	// attaching is held, by inode, during the wait for a layer's last mount to go.
	attaching keyedLock
}

func statOf(info fs.FileInfo) *syscall.Stat_t { return info.Sys().(*syscall.Stat_t) }

func procPath(f *os.File) string { return fmt.Sprintf("/proc/self/fd/%d", f.Fd()) }

// attach returns a device that the caller must detach.
func (s *Store) attach(layer string, readOnly bool) (*device, error) {
	file, err := s.root.OpenFile(layer, os.O_RDWR, 0)
	if err != nil {
		return nil, err
	}
	defer helper.CloseAll(file)
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	all, inode := &s.devices, statOf(info).Ino
	defer all.attaching.lock(fmt.Sprint(inode))()
	all.mu.Lock()
	d := all.byInode[inode]
	if d != nil && d.readOnly && readOnly {
		d.users++
		all.mu.Unlock()
		return d, nil
	}
	all.mu.Unlock()
	if err := lockUnmounted(file); err != nil {
		return nil, err
	}
	d = &device{inode: inode, readOnly: readOnly, users: 1}
	if d.loop, err = newLoop(file); err != nil {
		return nil, fmt.Errorf("attach a loop device, which workspaces need (is the module loop loaded?): %w", err)
	}
	all.mu.Lock()
	defer all.mu.Unlock()
	if all.byInode == nil {
		all.byInode = map[uint64]*device{}
	}
	all.byInode[inode] = d
	return d, nil
}

func (s *Store) detach(d *device) {
	all := &s.devices
	all.mu.Lock()
	d.users--
	last := d.users == 0
	if last && all.byInode[d.inode] == d {
		delete(all.byInode, d.inode)
	}
	all.mu.Unlock()
	if last {
		helper.CloseAll(d.loop)
	}
}

// lockUnmounted waits until a layer has no loop device. A device holds its file open, and so
// this lock, even if the daemon has died. Two mounts of one layer would corrupt it.
func lockUnmounted(layer *os.File) error {
	for start, pause := time.Now(), 100*time.Microsecond; ; pause = min(2*pause, 20*time.Millisecond) {
		err := unix.Flock(int(layer.Fd()), unix.LOCK_EX|unix.LOCK_NB)
		if err != unix.EWOULDBLOCK {
			return os.NewSyscallError("flock", err)
		} else if time.Since(start) > unmountPatience {
			return fmt.Errorf("a layer is still mounted after %v", unmountPatience)
		}
		time.Sleep(pause)
	}
}

// newLoop makes a device that can be written even for a frozen layer, whose journal may need a replay.
func newLoop(file *os.File) (*os.File, error) {
	control, err := os.OpenFile("/dev/loop-control", os.O_RDWR, 0)
	if err != nil {
		return nil, err
	}
	defer helper.CloseAll(control)
	// Direct I/O keeps the data from being cached twice. The kernel does without it if it must.
	config := unix.LoopConfig{Fd: uint32(file.Fd()), Size: blockSize, Info: unix.LoopInfo64{Flags: unix.LO_FLAGS_AUTOCLEAR | unix.LO_FLAGS_DIRECT_IO}}
	for range 1000 {
		number, err := unix.IoctlRetInt(int(control.Fd()), unix.LOOP_CTL_GET_FREE)
		if err != nil {
			return nil, os.NewSyscallError("ioctl", err)
		}
		loop, err := os.OpenFile(fmt.Sprintf("/dev/loop%d", number), os.O_RDWR, 0)
		if err == nil {
			if err = unix.IoctlLoopConfigure(int(loop.Fd()), &config); err == nil {
				return loop, nil
			}
			helper.CloseAll(loop)
		}
		// Another process took it first, or it is still being freed.
		if !errors.Is(err, unix.EBUSY) && !errors.Is(err, unix.ENXIO) {
			return nil, err
		}
	}
	return nil, unix.EBUSY
}

// mount returns a new detached mount. All those of a device show the same file system.
func (d *device) mount() (*os.File, error) {
	config, err := unix.Fsopen("ext4", unix.FSOPEN_CLOEXEC)
	if err != nil {
		return nil, os.NewSyscallError("fsopen ext4", err)
	}
	defer func() { _ = unix.Close(config) }()
	// Deleted files give their room back to the host, and a hole needs no zeroing.
	flags := []string{"discard", "noinit_itable"}
	if d.readOnly {
		flags = []string{"ro"}
	}
	err = unix.FsconfigSetString(config, "source", d.loop.Name())
	for _, flag := range flags {
		err = errors.Join(err, unix.FsconfigSetFlag(config, flag))
	}
	if err = errors.Join(err, unix.FsconfigCreate(config)); err != nil {
		return nil, os.NewSyscallError("mount a layer", err)
	}
	mount, err := unix.Fsmount(config, unix.FSMOUNT_CLOEXEC, unix.MOUNT_ATTR_NOSUID|unix.MOUNT_ATTR_NODEV)
	if err != nil {
		return nil, os.NewSyscallError("fsmount", err)
	}
	return os.NewFile(uintptr(mount), "layer"), nil
}
