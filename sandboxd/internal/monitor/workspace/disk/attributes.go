package disk

import (
	"os"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

const (
	// opaqueAttribute marks an upper directory that hides the lower one of its name.
	opaqueAttribute = "trusted.overlay.opaque"
	// originAttribute, if empty, only says that a directory may hold whiteouts. Without it, an
	// overlay lists those of a directory that has nothing below it.
	originAttribute = "trusted.overlay.origin"
	// The access control lists of an entry, and of those that will be made in it.
	accessList, defaultList = "system.posix_acl_access", "system.posix_acl_default"
)

func pathAt(dir int, name string) string {
	if dir == unix.AT_FDCWD {
		return name
	}
	return "/proc/self/fd/" + strconv.Itoa(dir) + "/" + name
}

func isOpaque(path string) bool {
	var value [1]byte
	n, _ := unix.Getxattr(path, opaqueAttribute, value[:])
	return n == 1 && value[0] == 'y'
}

// copyAttributes copies the extended attributes that a workspace can set.
func copyAttributes(source, toDir int, to string) error {
	from := "/proc/self/fd/" + strconv.Itoa(source)
	size, err := unix.Listxattr(from, nil)
	if size <= 0 || err != nil {
		return nil // It has none, or its file system cannot have any.
	}
	const most = 64 << 10
	list, value := make([]byte, most), make([]byte, most)
	if size, err = unix.Listxattr(from, list); err != nil {
		return os.NewSyscallError("listxattr", err)
	}
	for name := range strings.SplitSeq(string(list[:size]), "\x00") {
		if !strings.HasPrefix(name, "user.") && name != accessList && name != defaultList {
			continue
		}
		n, err := unix.Getxattr(from, name, value)
		if err == nil {
			err = unix.Setxattr(pathAt(toDir, to), name, value[:n], 0)
		}
		if err != nil && err != unix.ENODATA {
			return os.NewSyscallError("copy an extended attribute", err)
		}
	}
	return nil
}
