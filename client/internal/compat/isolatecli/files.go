package isolatecli

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"strconv"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/sandboxd/sandboxd/client/api"
)

// mounts turns the rules into mounts and opens their sources. The caller closes
// those, after an error too.
func (s *invocation) mounts(ctx context.Context) (mounts []api.BoxMount, sources []*os.File, err error) {
	for _, r := range s.rules() {
		m := api.BoxMount{Target: r.inside, Type: r.mountType(), Writable: r.rw, NoExec: r.noexec}
		if m.Type == api.MountBind {
			source, err := s.openSource(ctx, r.outside)
			if r.maybe && (errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR)) {
				continue
			} else if err != nil {
				return nil, sources, fmt.Errorf("--dir for %s: %w", r.inside, err)
			}
			sources, m.Recursive = append(sources, source), !r.norec
		}
		s.tracef("Mounting %s (%s %s)", m.Target, m.Type, r.outside)
		mounts = append(mounts, m)
	}
	return mounts, sources, nil
}

func (r dirRule) mountType() api.MountType {
	switch {
	case r.tmp:
		return api.MountTmp
	case r.fs && r.outside == "proc":
		return api.MountProc
	case r.fs:
		return api.MountTmpfs
	case r.dev:
		return api.MountDev
	case path.Clean(r.outside) == "box":
		return api.MountBox
	default:
		return api.MountBind
	}
}

func (s *invocation) openSource(ctx context.Context, name string) (*os.File, error) {
	if !path.IsAbs(name) {
		box, err := s.client.BoxPath(ctx, s.box)
		if err != nil {
			// Not wrapped: "maybe" must not take a missing daemon for a missing source.
			return nil, errors.New(err.Error())
		}
		name = box + "/" + name
	}
	// A FIFO named by mistake must not block us.
	return os.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK|syscall.O_NOCTTY, 0)
}

// descriptors returns copies of the standard streams by number, and with all set
// of everything else that this process inherited. The caller closes them.
func descriptors(all bool) ([]*os.File, error) {
	numbers := []int{0, 1, 2}
	if all {
		entries, err := os.ReadDir("/proc/self/fd")
		if err != nil {
			return nil, fmt.Errorf("--inherit-fds: %w", err)
		}
		for _, entry := range entries {
			n, _ := strconv.Atoi(entry.Name())
			// What Go has opened closes on exec, so the rest was inherited.
			if flags, err := unix.FcntlInt(uintptr(n), unix.F_GETFD, 0); n > 2 && err == nil && flags&unix.FD_CLOEXEC == 0 {
				numbers = append(numbers, n)
			}
		}
	}
	files := make([]*os.File, api.MaxBoxDescriptors)
	for _, n := range numbers {
		if n >= len(files) {
			return files, fmt.Errorf("--inherit-fds: descriptor %d is above the highest supported, %d", n, len(files)-1)
		}
		fd, err := unix.FcntlInt(uintptr(n), unix.F_DUPFD_CLOEXEC, 3)
		if err != nil {
			return files, fmt.Errorf("copy descriptor %d: %w", n, err)
		}
		files[n] = os.NewFile(uintptr(fd), "descriptor "+strconv.Itoa(n))
	}
	return files, nil
}

func closeAll(files []*os.File) {
	for _, f := range files {
		if f != nil {
			_ = f.Close()
		}
	}
}
