package numbered

import (
	"errors"
	"fmt"
	"os"
	"strconv"

	"golang.org/x/sys/unix"

	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/sandboxd/internal/monitor/peer"
)

// view is how a caller sees the file system. All of a run's mounts are copied from it,
// so that they hide what the caller's hide, and are read-only where those are.
//
// It is found by a process id, which may have passed to another process. That lends
// nothing: the kernel copies a source only in the namespace that it was opened in.
type view struct {
	who peer.Peer
	// namespace and root are nil if the caller shares the daemon's mounts.
	namespace, root *os.File
	// unknown says why that is only assumed.
	unknown error
}

func viewOf(who peer.Peer) view {
	if who.PID == 0 {
		return view{who: who, unknown: errors.New("the caller is outside the daemon's PID namespace")}
	}
	dir := "/proc/" + strconv.Itoa(who.PID)
	own, ownErr := os.Stat("/proc/self/ns/mnt")
	theirs, err := os.Stat(dir + "/ns/mnt")
	if err = errors.Join(ownErr, err); err != nil || os.SameFile(own, theirs) {
		return view{who: who, unknown: err}
	}
	v := view{who: who}
	if v.namespace, err = os.Open(dir + "/ns/mnt"); err == nil {
		v.root, err = os.OpenFile(dir+"/root", unix.O_PATH|unix.O_DIRECTORY, 0)
	}
	if err != nil {
		v.close()
		return view{who: who, unknown: err}
	}
	return v
}

func (v view) close() { _, _ = v.namespace.Close(), v.root.Close() }

// reopen returns one of the box's directories as the caller reaches it by the same path.
func (v view) reopen(own *os.File, path string, writable bool) (dir *os.File, err error) {
	err = as(v.who, func() error {
		fd, err := unix.Openat2(int(v.root.Fd()), path, &unix.OpenHow{
			Flags:   unix.O_PATH | unix.O_DIRECTORY | unix.O_CLOEXEC,
			Resolve: unix.RESOLVE_IN_ROOT | unix.RESOLVE_NO_MAGICLINKS,
		})
		if err == nil {
			dir = os.NewFile(uintptr(fd), path)
		}
		return err
	})
	if err == nil {
		err = checkSame(own, dir, writable)
	}
	if err != nil {
		_ = dir.Close()
		return nil, refuse(api.CodeForbidden, "the caller's mount namespace needs isolate.root, writable and at the same path (%s: %v)", path, err)
	}
	return dir, nil
}

func checkSame(own, theirs *os.File, writable bool) error {
	var fs unix.Statfs_t
	want, wantErr := own.Stat()
	got, err := theirs.Stat()
	switch err = errors.Join(wantErr, err, unix.Fstatfs(int(theirs.Fd()), &fs)); {
	case err != nil:
		return err
	case !os.SameFile(want, got):
		return errors.New("it is another directory there")
	case writable && fs.Flags&unix.ST_RDONLY != 0:
		return unix.EROFS
	}
	return nil
}

// networkOf opens the network namespace that a client connected from. The kernel makes
// both ends of a connection there. For the daemon's own it returns nil, and needs no capability.
func networkOf(caller *os.File) (network *os.File, err error) {
	raw, err := caller.SyscallConn()
	if err != nil {
		return nil, err
	}
	closed := raw.Control(func(socket uintptr) {
		if inOwnNetwork(int(socket)) {
			return
		}
		var fd int
		if fd, err = unix.IoctlRetInt(int(socket), unix.SIOCGSKNS); err == nil {
			network = os.NewFile(uintptr(fd), "the caller's network")
		}
	})
	if err = errors.Join(closed, err); err != nil {
		return nil, fmt.Errorf("find the caller's network namespace, which needs CAP_NET_ADMIN: %w", err)
	}
	return network, nil
}

// inOwnNetwork says no if the kernel cannot tell.
func inOwnNetwork(socket int) bool {
	own, err := unix.Socket(unix.AF_UNIX, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return false
	}
	defer func() { _ = unix.Close(own) }()
	want, wantErr := unix.GetsockoptUint64(own, unix.SOL_SOCKET, unix.SO_NETNS_COOKIE)
	got, err := unix.GetsockoptUint64(socket, unix.SOL_SOCKET, unix.SO_NETNS_COOKIE)
	return wantErr == nil && err == nil && got == want
}
