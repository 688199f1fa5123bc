package e2e_test

import (
	"os/exec"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/sandboxd/e2e/harness"
)

func TestForeignABIIsForbidden(t *testing.T) {
	const x32 = 0x40000000
	// A kernel without 32-bit support faults before any filter sees the call.
	want32 := api.StatusForbiddenSyscall
	outside := exec.Command(harness.ProgramPath(t, "probe"), "int80")
	outside.Dir = t.TempDir()
	if outside.Run() != nil {
		want32 = api.StatusRuntimeError
	}
	// The Docker profile lists both ABIs, and gets neither.
	for _, policy := range append(builtinPolicies(), "permissive", "docker") {
		wantForbidden(t, policy, call(x32|unix.SYS_GETPID, 0, 0, 0), "x32")
		if r := shared.Run(t, under(policy, shared.Probe(t, "int80"))); r.Status != want32 || r.Stdout.Size != 0 {
			t.Errorf("int 0x80 under %s: want %s, got %s", policy, want32, harness.Describe(r))
		}
	}
}
