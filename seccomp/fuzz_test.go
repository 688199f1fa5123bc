package seccomp

import (
	"testing"

	"golang.org/x/sys/unix"
)

func FuzzNoProfileLoosensTheBaseline(f *testing.F) {
	f.Add(withRules("ALLOW"))
	f.Add(withRules("ALLOW", `{"names":["ptrace","socket"],"action":"SCMP_ACT_ALLOW","args":[{"index":0,"value":40,"op":"SCMP_CMP_EQ"}]}`))
	f.Add(withRules("ERRNO", `{"names":["execve","exit_group","clock_gettime","mount"],"action":"SCMP_ACT_LOG"}`,
		`{"name":"clone","action":"SCMP_ACT_ALLOW","args":[{"index":5,"value":1,"valueTwo":1,"op":"SCMP_CMP_MASKED_EQ"}],"excludes":{"minKernel":"9.9"}}`))
	f.Add(withRules("ALLOW", "null"))
	f.Fuzz(func(t *testing.T, text string) {
		filter, err := FromProfile([]byte(text))
		if err != nil {
			return
		}
		in := interpret(t, filter)
		for _, nr := range []uint32{unix.SYS_PTRACE, unix.SYS_MOUNT, unix.SYS_BPF, unix.SYS_UNSHARE, unix.SYS_IO_URING_SETUP, x32Bit} {
			if in.call(nr) == allow {
				t.Errorf("call %d is allowed", nr)
			}
		}
		if in.call(unix.SYS_SOCKET, unix.AF_VSOCK) == allow || in.call(unix.SYS_CLONE, unix.CLONE_NEWUSER) == allow {
			t.Error("a vsock or a user namespace is allowed")
		}
		in.expect(allow, unix.SYS_EXECVE)
	})
}
