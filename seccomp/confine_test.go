package seccomp

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"runtime"
	"testing"
	"unsafe"

	"golang.org/x/sys/unix"
)

// confineFlag makes the test binary load the filter on its standard input,
// send the listener to descriptor 3, and execute its other arguments.
const confineFlag = "--confine"

func TestMain(m *testing.M) {
	if len(os.Args) > 2 && os.Args[1] == confineFlag {
		fmt.Fprintln(os.Stderr, confine(os.Args[2:]))
		os.Exit(1)
	}
	os.Exit(m.Run())
}

func confine(argv []string) error {
	program, err := io.ReadAll(os.Stdin)
	if err != nil {
		return err
	}
	path, err := exec.LookPath(argv[0])
	if err != nil {
		return err
	}
	runtime.LockOSThread()
	listener, err := load(program)
	if err != nil {
		return err
	}
	if err := unix.Sendmsg(3, []byte{0}, unix.UnixRights(listener), nil, 0); err != nil {
		return err
	}
	return unix.Exec(path, argv, os.Environ())
}

// load confines the calling thread for good.
func load(program []byte) (listener int, err error) {
	if err := unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0); err != nil {
		return 0, err
	}
	prog := unix.SockFprog{Len: uint16(len(program) / 8), Filter: (*unix.SockFilter)(unsafe.Pointer(&program[0]))}
	fd, _, errno := unix.Syscall(unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER,
		unix.SECCOMP_FILTER_FLAG_NEW_LISTENER, uintptr(unsafe.Pointer(&prog)))
	if errno != 0 {
		return 0, fmt.Errorf("load filter: %w", errno)
	}
	return int(fd), nil
}

// runConfined runs a program in dir under the filter. It returns the output,
// or "forbidden: " and the name of the call that stopped the program.
func runConfined(t *testing.T, f *Filter, dir string, argv ...string) string {
	t.Helper()
	self, err := os.Executable()
	check(t, err)
	pair, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_SEQPACKET|unix.SOCK_CLOEXEC, 0)
	check(t, err)
	defer func() { _ = unix.Close(pair[0]) }()
	theirs := os.NewFile(uintptr(pair[1]), "listener socket")

	var output bytes.Buffer
	cmd := exec.Command(self, append([]string{confineFlag}, argv...)...)
	cmd.Dir, cmd.ExtraFiles = dir, []*os.File{theirs}
	cmd.Stdin, cmd.Stdout, cmd.Stderr = bytes.NewReader(f.BPF()), &output, &output
	pidfd := -1
	cmd.SysProcAttr = &unix.SysProcAttr{Setpgid: true, PidFD: &pidfd}
	check(t, errors.Join(cmd.Start(), theirs.Close()))
	defer func() { _ = unix.Close(pidfd) }()

	if listener, ok := receiveListener(t, pair[0]); ok {
		defer func() { _ = unix.Close(listener) }()
		if call := awaitForbidden(t, listener, pidfd); call != "" {
			check(t, unix.Kill(-cmd.Process.Pid, unix.SIGKILL))
			_ = cmd.Wait() // reports the kill
			return "forbidden: " + call
		}
	}
	if err := cmd.Wait(); err != nil {
		t.Errorf("%v: %v\n%s", argv, err, &output)
	}
	return output.String()
}

func receiveListener(t *testing.T, socket int) (int, bool) {
	control := make([]byte, unix.CmsgSpace(4))
	_, n, _, _, err := unix.Recvmsg(socket, make([]byte, 1), control, unix.MSG_CMSG_CLOEXEC)
	check(t, err)
	if n == 0 {
		return 0, false
	}
	messages, err := unix.ParseSocketControlMessage(control[:n])
	check(t, err)
	fds, err := unix.ParseUnixRights(&messages[0])
	check(t, err)
	return fds[0], true
}

// awaitForbidden names the first forbidden call, or returns "" if the process ends first.
func awaitForbidden(t *testing.T, listener, pidfd int) string {
	fds := []unix.PollFd{{Fd: int32(listener), Events: unix.POLLIN}, {Fd: int32(pidfd), Events: unix.POLLIN}}
	for {
		if _, err := unix.Poll(fds, -1); !errors.Is(err, unix.EINTR) {
			check(t, err)
			break
		}
	}
	if fds[0].Revents&unix.POLLIN == 0 {
		return ""
	}
	var notif struct { // struct seccomp_notif
		_    [2]uint64
		nr   int32
		arch uint32
		_    [7]uint64
	}
	_, _, errno := unix.Syscall(unix.SYS_IOCTL, uintptr(listener), unix.SECCOMP_IOCTL_NOTIF_RECV, uintptr(unsafe.Pointer(&notif)))
	if errno != 0 {
		t.Fatal(errno)
	}
	return Describe(notif.arch, notif.nr)
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
