package e2e_test

import (
	"fmt"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/sandboxd/sandboxd/sandboxd/e2e/harness"
)

func TestOnlyRootAndTheGroupMayUseTheSocket(t *testing.T) {
	harness.HostOnly(t)
	// Every Linux system has this group, so the test need not make one.
	group, err := user.LookupGroup("daemon")
	harness.Must(t, err)
	gid, err := strconv.ParseUint(group.Gid, 10, 32)
	harness.Must(t, err)
	d := harness.Start(t, fmt.Sprintf("group = %q\n", group.Name))

	// The caller must be able to reach the socket and its own executable.
	harness.Must(t, os.Chmod(d.Dir, 0o755))
	caller := filepath.Join(d.Dir, "caller")
	harness.Must(t, exec.Command("install", "-m", "755", harness.ProgramPath(t, "probe"), caller).Run())

	want := func(who syscall.Credential, prefix string, steps ...string) {
		t.Helper()
		command := exec.Command(caller, steps...)
		command.SysProcAttr = &syscall.SysProcAttr{Credential: &who}
		if got, err := command.Output(); err != nil || !strings.HasPrefix(string(got), prefix) {
			t.Errorf("%+v got %.200q (%v), want %q", who, got, err, prefix)
		}
	}
	ask := []string{"ask", d.Socket(), "GET /v1/status HTTP/1.1\r\nHost: sandboxd\r\n\r\n"}
	const nobody = 65534
	stranger := syscall.Credential{Uid: nobody, Gid: nobody}
	member := syscall.Credential{Uid: nobody, Gid: nobody, Groups: []uint32{uint32(gid)}}

	want(member, "HTTP/1.1 200", ask...)
	want(stranger, "EACCES", ask...)
	want(member, "EACCES", "ls", filepath.Join(d.Dir, "state"))
	// The peer's credentials are checked too, in case the mode is wrong.
	harness.Must(t, os.Chmod(d.Socket(), 0o666))
	want(stranger, "HTTP/1.1 403", ask...)
	want(syscall.Credential{Uid: 1_900_000_000, Gid: uint32(gid)}, "HTTP/1.1 403", ask...)
}
