package numbered

import (
	"bytes"
	"cmp"
	"errors"
	"io/fs"
	"os"
	"strconv"

	"golang.org/x/sys/unix"
)

// What kcmp(2) can compare.
const (
	sameMemory      = 1
	sameDescriptors = 2
)

var errInFlight = errors.New("descriptors are on their way through a socket")

// eachHeld shows the files that threads keep alive, which may have no name any more.
func eachHeld(threads []int, see func(*unix.Stat_t) error) error {
	var unseen error
	for i, id := range threads {
		dir := "/proc/" + strconv.Itoa(id)
		if i == 0 || !share(threads[i-1], id, sameDescriptors) {
			err := eachLink(dir+"/fd", func(name string, file *unix.Stat_t) error {
				if file.Mode&unix.S_IFMT == unix.S_IFSOCK && carriesFiles(dir+"/fdinfo/"+name) {
					unseen = errInFlight
				}
				return see(file)
			})
			if err != nil {
				return err
			}
		}
		if i == 0 || !share(threads[i-1], id, sameMemory) {
			if err := eachLink(dir+"/map_files", func(_ string, file *unix.Stat_t) error { return see(file) }); err != nil {
				return err
			}
		}
	}
	return unseen
}

// share says no if the kernel cannot tell, which only costs time.
func share(a, b int, what uintptr) bool {
	order, _, errno := unix.Syscall6(unix.SYS_KCMP, uintptr(a), uintptr(b), what, 0, 0, 0)
	return errno == 0 && order == 0
}

func carriesFiles(fdinfo string) bool {
	text, _ := os.ReadFile(fdinfo) // A socket that was closed carries none.
	_, count, found := bytes.Cut(text, []byte("scm_fds: "))
	return found && !bytes.HasPrefix(count, []byte("0"))
}

// eachLink shows where the links in a directory of /proc lead.
func eachLink(path string, see func(name string, file *unix.Stat_t) error) error {
	dir, err := os.Open(path)
	if err != nil {
		return unlessGone(err)
	}
	defer func() { _ = dir.Close() }()
	names, listErr := dir.Readdirnames(0)
	for _, name := range names {
		var file unix.Stat_t
		if err = unix.Fstatat(int(dir.Fd()), name, &file, 0); err == nil {
			err = see(name, &file)
		}
		if unlessGone(err) != nil {
			break
		}
	}
	return cmp.Or(unlessGone(err), unlessGone(listErr))
}

// unlessGone drops the error of a thread that has ended, or a file that it has closed.
func unlessGone(err error) error {
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, unix.ESRCH) {
		return nil
	}
	return err
}
