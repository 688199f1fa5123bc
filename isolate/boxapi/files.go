package boxapi

import (
	"errors"
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/sandboxd/sandboxd/rootfs"
)

// Descriptor is a file that a program finds open. Numbers that are skipped get /dev/null.
type Descriptor struct {
	Number int
	File   *os.File
}

// File is one file in /box. Exactly one of Content and Shared is set.
type File struct {
	// Name is relative to /box. Missing parent directories are made.
	Name string
	// Content is copied into a file that the program owns.
	Content io.Reader
	// Shared is a regular file or a directory, readable by everyone, that is
	// mounted read-only instead of being copied. It must be executable by everyone
	// for Executable to have effect.
	Shared     *os.File
	Executable bool
}

// FileError says why what the program left under a name cannot be collected.
// It is the program's doing, unlike any other error from Open.
type FileError struct {
	Reason string
	// TooLarge says that the file claims more bytes than its box could hold, as a sparse one can.
	TooLarge bool
}

func (e *FileError) Error() string { return e.Reason }

// CheckName says why name cannot be that of a file below /box, if it cannot.
func CheckName(name string) error {
	switch {
	case name == "":
		return errors.New("the name is empty")
	case name[0] == '/':
		return errors.New("the name must be relative, with no / in front")
	case strings.ContainsRune(name, 0):
		return errors.New("the name contains a NUL byte")
	case len(name) >= unix.PathMax:
		return fmt.Errorf("the name is longer than %d bytes", unix.PathMax-1)
	}
	for part := range strings.SplitSeq(name, "/") {
		switch {
		case part == "." || part == "..":
			return fmt.Errorf("the name contains %q", part)
		case part == "":
			return errors.New("the name has a doubled or trailing /")
		case len(part) > unix.NAME_MAX:
			return fmt.Errorf("a part of the name is longer than %d bytes", unix.NAME_MAX)
		}
	}
	return nil
}

// DefaultEnv returns the variables that most programs expect.
func DefaultEnv() []string {
	return []string{"PATH=/usr/local/bin:/usr/bin:/bin", "HOME=" + rootfs.WorkDir, "LANG=C.UTF-8"}
}

// MemoryFile returns content as a file for standard input that nobody can change.
func MemoryFile(content []byte) (*os.File, error) {
	fd, err := unix.MemfdCreate("stdin", unix.MFD_CLOEXEC|unix.MFD_ALLOW_SEALING)
	if err != nil {
		return nil, os.NewSyscallError("memfd_create", err)
	}
	f := os.NewFile(uintptr(fd), "stdin")
	if _, err = f.WriteAt(content, 0); err == nil {
		const seals = unix.F_SEAL_WRITE | unix.F_SEAL_GROW | unix.F_SEAL_SHRINK | unix.F_SEAL_SEAL
		_, err = unix.FcntlInt(uintptr(fd), unix.F_ADD_SEALS, seals)
	}
	if err == nil {
		err = f.Chmod(0o444)
	}
	// Like a file on disk, it is open for reading only. Before Linux 6.7 a sealed
	// file that is open for writing cannot be mapped with MAP_SHARED.
	readOnly := -1
	if err == nil {
		readOnly, err = unix.Open("/proc/self/fd/"+strconv.Itoa(fd), unix.O_RDONLY|unix.O_CLOEXEC, 0)
	}
	_ = f.Close()
	if err != nil {
		return nil, fmt.Errorf("hold the input in memory: %w", err)
	}
	return os.NewFile(uintptr(readOnly), "stdin"), nil
}
