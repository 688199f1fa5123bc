package confine

import (
	"errors"
	"os"
	"os/exec"
	"syscall"
	"testing"

	llsys "github.com/landlock-lsm/go-landlock/landlock/syscall"
	"golang.org/x/sys/unix"
)

// The confined process stays root, so that nothing but the confinement holds it back.
func TestAConfinedProcessReachesOnlyItsOwnDirectory(t *testing.T) {
	dir := os.Getenv("CONFINE_TEST_DIR")
	if dir == "" {
		child := exec.Command(os.Args[0], "-test.run", t.Name())
		child.Env = append(os.Environ(), "CONFINE_TEST_DIR="+t.TempDir(), "GORACE=atexit_sleep_ms=0")
		if out, err := child.CombinedOutput(); err != nil {
			t.Fatalf("%v\n%s", err, out)
		}
		return
	}
	if err := errors.Join(os.Mkdir(dir+"/own", 0o700), os.WriteFile(dir+"/other", nil, 0o666)); err != nil {
		t.Fatal(err)
	}
	own, err := os.Open(dir + "/own")
	if err != nil {
		t.Fatal(err)
	}
	abi, _ := llsys.LandlockGetABIVersion()
	parent := os.Getppid()
	if err := Process(own, nil); err != nil {
		t.Fatal(err)
	}
	if err := errors.Join(os.MkdirAll(dir+"/own/a", 0o700), os.WriteFile(dir+"/own/a/f", nil, 0o600), os.Rename(dir+"/own/a/f", dir+"/own/f")); err != nil {
		t.Error(err)
	}

	_, forked := syscall.ForkExec("/bin/true", nil, nil)
	_, raw := unix.Socket(unix.AF_PACKET, unix.SOCK_RAW, 0)
	for what, err := range map[string]error{
		"fork": forked, "exec": unix.Exec("/bin/false", nil, nil), "raw socket": raw, "unshare": unix.Unshare(unix.CLONE_NEWUSER),
		"kill": unix.Kill(parent, 0), "tgkill": unix.Tgkill(parent, parent, 0), "ptrace": unix.PtraceSeize(parent), "chown": own.Chown(1, 1),
	} {
		if !errors.Is(err, unix.ENOSYS) {
			t.Errorf("%s: got %v", what, err)
		}
	}
	// The first Landlock cannot allow a move between directories, so it is not used.
	_, read := os.ReadFile(dir + "/other")
	for _, err := range []error{read, os.WriteFile(dir+"/new", nil, 0o600), os.Remove(dir + "/other")} {
		if denied := errors.Is(err, unix.EACCES); denied != (abi >= 2) {
			t.Errorf("with Landlock %d: got %v", abi, err)
		}
	}
}
