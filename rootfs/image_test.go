package rootfs_test

import (
	"errors"
	"os"
	"path/filepath"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/sandboxd/sandboxd/rootfs"
)

func TestALinkInAnImageCannotSteerAMount(t *testing.T) {
	for _, linked := range rootfs.MountPoints() {
		dir := t.TempDir()
		errs := []error{os.Symlink(t.TempDir(), filepath.Join(dir, linked))}
		for _, name := range rootfs.MountPoints() {
			if name != linked {
				errs = append(errs, os.Mkdir(filepath.Join(dir, name), 0o755))
			}
		}
		if err := errors.Join(errs...); err != nil {
			t.Fatal(err)
		}
		if _, err := rootfs.FromImage(dir); !errors.Is(err, unix.ENOTDIR) {
			t.Errorf("a link at /%s gives %v, want ENOTDIR", linked, err)
		}
	}
}
