package disk

import (
	"strconv"

	"golang.org/x/sys/unix"
)

// An overlay makes a few entries when it is mounted, and fails if it cannot. So each start
// gives up some spare files for that, and takes the room back before a command could use it.
const spareFiles, spareBytes = 8, 2 * blockSize

func spareName(i int) string { return "spare" + strconv.Itoa(i) }

func (l *layer) dropSpare() {
	for i := range spareFiles {
		_ = unix.Unlinkat(l.fd(), spareName(i), 0) // A new layer has none.
	}
}

// Mounted must follow the mounting of the overlays. It takes what room there is, up to the spare.
func (d *Disk) Mounted() {
	for i := range spareFiles {
		if fd, err := unix.Openat(d.top.fd(), spareName(i), unix.O_WRONLY|unix.O_CREAT|unix.O_CLOEXEC, 0o600); err == nil {
			_ = unix.Fallocate(fd, 0, 0, spareBytes)
			_ = unix.Close(fd)
		}
	}
}
