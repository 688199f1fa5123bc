package inspect

import (
	"io"
	"io/fs"
	"os"
	"slices"
	"strconv"

	"golang.org/x/sys/unix"

	"github.com/sandboxd/sandboxd/isolate/helper"
	"github.com/sandboxd/sandboxd/sandboxd/internal/monitor/protocol"
)

// maxDescriptors bounds what one search reads from /proc. Past it nothing is proved.
const maxDescriptors = 2048

// Holds answers protocol.Holds. A search that finds nothing counts only if no thread ran
// meanwhile: one could have moved the descriptor, or have been closing it on its way out.
func Holds(threads func() []int, end protocol.Holds) protocol.Hold {
	ids := threads()
	if len(ids) == 0 {
		return protocol.Unknown
	}
	if found, _ := thread(ids[0]).has(strconv.Itoa(end.FD), end); found {
		return protocol.Held
	}
	sleepers, budget := Sleepers(ids), maxDescriptors
	for _, sleeper := range sleepers {
		dir, _ := os.Open(thread(sleeper.ID).path("fd")) // Reading fails if this has.
		fds, err := dir.Readdirnames(budget + 1)
		helper.CloseAll(dir)
		if budget -= len(fds); err != nil && err != io.EOF || budget < 0 {
			return protocol.Unknown
		}
		for _, fd := range fds {
			if found, err := thread(sleeper.ID).has(fd, end); err != nil {
				return protocol.Unknown
			} else if found {
				return protocol.Held
			}
		}
	}
	if len(sleepers) == 0 || !slices.Equal(sleepers, Sleepers(threads())) {
		return protocol.Unknown
	}
	return protocol.Released
}

// has tells a pipe's ends apart by the permissions of their links in /proc.
func (t thread) has(fd string, end protocol.Holds) (bool, error) {
	path := t.path("fd/" + fd)
	if name, err := os.Readlink(path); err != nil || name != end.Pipe {
		return false, err
	}
	access := fs.FileMode(unix.S_IRUSR)
	if end.WriteEnd {
		access = unix.S_IWUSR
	}
	info, err := os.Lstat(path)
	return err == nil && info.Mode()&access != 0, err
}
