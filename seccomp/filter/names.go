package filter

import (
	"fmt"
	"runtime"

	libseccomp "github.com/seccomp/libseccomp-golang"
	"golang.org/x/sys/unix"
)

// X32Bit marks the calls of the x32 ABI, which shares amd64's audit value.
const X32Bit = 0x40000000

// NativeArch returns the AUDIT_ARCH value of this build.
func NativeArch() (arch uint32, supported bool) {
	switch runtime.GOARCH {
	case "amd64":
		return unix.AUDIT_ARCH_X86_64, true
	case "arm64":
		return unix.AUDIT_ARCH_AARCH64, true
	}
	return 0, false
}

// Describe names a call, given the arch and nr of its struct seccomp_data:
// "ptrace", "write (foreign ABI i386)" or "unknown system call 9999".
func Describe(arch uint32, nr int32) string {
	abi, names := fmt.Sprintf("%#x", arch), libseccomp.ArchInvalid
	native, _ := NativeArch()
	foreign := arch != native
	switch {
	case arch == unix.AUDIT_ARCH_X86_64 && nr >= X32Bit:
		abi, names, foreign = "x32", libseccomp.ArchX32, true
	case arch == unix.AUDIT_ARCH_X86_64:
		abi, names = "amd64", libseccomp.ArchAMD64
	case arch == unix.AUDIT_ARCH_I386:
		abi, names = "i386", libseccomp.ArchX86
	case arch == unix.AUDIT_ARCH_AARCH64:
		abi, names = "arm64", libseccomp.ArchARM64
	case arch == unix.AUDIT_ARCH_ARM:
		abi, names = "arm", libseccomp.ArchARM
	}
	name, err := libseccomp.ScmpSyscall(nr).GetNameByArch(names)
	// Libseccomp gives negative numbers a meaning of its own.
	if err != nil || nr < 0 {
		name = fmt.Sprintf("unknown system call %d", nr)
	}
	if foreign {
		return fmt.Sprintf("%s (foreign ABI %s)", name, abi)
	}
	return name
}
