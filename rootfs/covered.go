package rootfs

import (
	"fmt"
	"os"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

// checkNothingCovered refuses a source with a mount below it. Binding it without
// that mount would show what the mount covers, which its opener cannot see.
func checkNothingCovered(source *os.File) error {
	fd := int(source.Fd())
	var stat unix.Statx_t
	if err := unix.Statx(fd, "", unix.AT_EMPTY_PATH, unix.STATX_MNT_ID, &stat); err != nil {
		return os.NewSyscallError("statx", err)
	}
	dir, err := os.Readlink("/proc/self/fd/" + strconv.Itoa(fd))
	if err != nil {
		return err
	}
	table, err := os.ReadFile("/proc/self/mountinfo")
	if err != nil {
		return err
	}
	id := strconv.FormatUint(stat.Mnt_id, 10)
	dir = strings.NewReplacer(" ", `\040`, "\t", `\011`, "\n", `\012`, `\`, `\134`).Replace(dir)
	for line := range strings.Lines(string(table)) {
		// The second field is the parent mount, and the fifth the mount point.
		if f := strings.SplitN(line, " ", 6); len(f) == 6 && f[1] == id && within(f[4], dir) {
			return fmt.Errorf("the source must be bound recursively, or what the mount at %q covers would show", f[4])
		}
	}
	return nil
}
