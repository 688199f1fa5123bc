package boxes

import (
	"errors"
	"fmt"
	"os"
	"runtime"

	"golang.org/x/sys/unix"

	"github.com/sandboxd/sandboxd/client/api"
)

// checkFiles makes sure that the files give a program no access that who lacks.
func checkFiles(who Caller, run *api.BoxRun, sources, inherited []*os.File) error {
	for i, file := range inherited {
		kind, flags, err := describe(file)
		if err != nil {
			return err
		}
		// ".." leads from such a descriptor to the whole host.
		if kind == unix.S_IFDIR || flags&unix.O_PATH != 0 {
			return invalid("descriptors", "%d is a directory or a path, which a program cannot inherit", run.Descriptors[i])
		}
	}
	return as(who, func() error {
		for i, mount := range binds(run) {
			if err := checkSource(sources[i], mount.Writable); err != nil {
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
func as(who Caller, do func() error) error {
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
