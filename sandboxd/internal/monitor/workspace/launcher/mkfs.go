package launcher

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"os/exec"
)

// mkfs looks only where distributions put the program, since a launcher has no PATH.
func mkfs(blank *os.File, options []string) error {
	for _, program := range []string{"/usr/sbin/mkfs.ext4", "/sbin/mkfs.ext4"} {
		if _, err := os.Stat(program); err != nil {
			continue
		}
		cmd := exec.Command(program, append(options, "/proc/self/fd/3")...)
		cmd.ExtraFiles = []*os.File{blank}
		if output, err := cmd.CombinedOutput(); err != nil {
			return fmt.Errorf("%s: %w: %s", program, err, bytes.TrimSpace(output))
		}
		return nil
	}
	return errors.New("workspaces need mkfs.ext4: install e2fsprogs")
}
