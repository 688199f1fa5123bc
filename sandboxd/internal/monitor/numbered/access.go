package numbered

import (
	"errors"
	"fmt"
	"os"
	"runtime"

	"golang.org/x/sys/unix"

	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/sandboxd/internal/monitor/peer"
	"github.com/sandboxd/sandboxd/sandboxd/internal/monitor/protocol"
)

// identify takes the user from the client's connection, and not from the server's word.
// So the server can act only for a user who has connected to the daemon.
func (s *Set) identify(box protocol.NumberedBox) (who peer.Peer, id int64, err error) {
	if box.Caller == nil || box.ID < 0 {
		return who, 0, errors.New("a numbered box needs a caller and a number")
	}
	who, err = peer.Of(box.Caller)
	// The server could connect to a service of root's, but not from the daemon's address.
	if err == nil && (who.Address != s.monitor.Plan().Socket || who.UID == protocol.ServerID) {
		err = errors.New("the caller is not a client of the daemon's socket")
	}
	return who, box.ID, err
}

// checkFiles makes sure that the files give a program no access that who lacks.
func checkFiles(who peer.Peer, q protocol.RunNumbered) error {
	for _, d := range q.Program.Direct {
		kind, flags, err := describe(d.File)
		if err != nil {
			return err
		}
		// ".." leads from such a descriptor to the whole host.
		if kind == unix.S_IFDIR || flags&unix.O_PATH != 0 {
			return invalid("descriptors", "%d is a directory or a path, which a program cannot inherit", d.Number)
		}
	}
	return as(who, func() error {
		for _, mount := range q.Mounts {
			if mount.Type != string(api.MountBind) {
				continue
			}
			if err := checkSource(mount.Source, mount.Writable); err != nil {
				return refuse(api.CodeForbidden, "mount %.200q: %v", mount.Target, err)
			}
		}
		return nil
	})
}

func describe(file *os.File) (kind uint32, flags int, err error) {
	var stat unix.Stat_t
	if err := unix.Fstat(int(file.Fd()), &stat); err != nil {
		return 0, 0, os.NewSyscallError("fstat", err)
	}
	flags, err = unix.FcntlInt(file.Fd(), unix.F_GETFL, 0)
	return stat.Mode & unix.S_IFMT, flags, os.NewSyscallError("fcntl", err)
}

func checkSource(file *os.File, writable bool) error {
	kind, flags, err := describe(file)
	mode, verb := uint32(unix.R_OK), "read"
	switch {
	case err != nil:
		return err
	case flags&unix.O_PATH != 0 || flags&unix.O_ACCMODE == unix.O_WRONLY:
		return errors.New("its source is not open for reading")
	case kind == unix.S_IFDIR:
		mode |= unix.X_OK
	case kind != unix.S_IFREG:
		return errors.New("its source is neither a directory nor a regular file")
	}
	if writable {
		mode, verb = mode|unix.W_OK, "write to"
	}
	if err := unix.Faccessat2(int(file.Fd()), "", mode, unix.AT_EMPTY_PATH|unix.AT_EACCESS); err != nil {
		return fmt.Errorf("the caller cannot %s its source: %w", verb, err)
	}
	return nil
}

// as calls do on a thread that has who's access to files, so that the kernel
// weighs ACLs and read-only mounts too.
func as(who peer.Peer, do func() error) error {
	if who.UID == 0 {
		return do()
	}
	own, err := unix.Getgroups()
	if err != nil {
		return os.NewSyscallError("getgroups", err)
	}
	groups := make([]int, len(who.Groups))
	for i, group := range who.Groups {
		groups[i] = int(group)
	}
	done := make(chan error)
	go func() {
		runtime.LockOSThread()
		err := become(int(who.UID), int(who.GID), groups)
		if err == nil {
			err = do()
		}
		// A thread that stays locked ends with its goroutine.
		if become(os.Geteuid(), os.Getegid(), own) == nil {
			runtime.UnlockOSThread()
		}
		done <- err
	}()
	return <-done
}

// become changes this thread alone, as package syscall's functions would not.
func become(uid, gid int, groups []int) error {
	if err := unix.Setgroups(groups); err != nil {
		return os.NewSyscallError("setgroups", err)
	}
	// These calls report no failure, only the value before.
	_, _ = unix.SetfsgidRetGid(gid)
	_, _ = unix.SetfsuidRetUid(uid)
	nowGID, _ := unix.SetfsgidRetGid(-1)
	nowUID, _ := unix.SetfsuidRetUid(-1)
	if nowUID != uid || nowGID != gid {
		return fmt.Errorf("act as uid %d and gid %d: the kernel refused", uid, gid)
	}
	return nil
}
