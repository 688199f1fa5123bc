package cgroups

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"runtime"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sys/unix"
)

// helperFlag, as the first argument, makes the test binary play a role.
const helperFlag = "-helper"

func TestMain(m *testing.M) {
	if len(os.Args) > 2 && os.Args[1] == helperFlag {
		if err := play(os.Args[2], os.Args[3:]); err != nil {
			fmt.Println("error:", strings.ReplaceAll(err.Error(), "\n", "; "))
			os.Exit(1)
		}
		os.Exit(0)
	}
	if os.Geteuid() != 0 {
		fmt.Fprintln(os.Stderr, "the cgroup tests need root")
		os.Exit(1)
	}
	os.Exit(m.Run())
}

// play runs a role. Most print one line and then last until standard input ends.
func play(role string, args []string) error {
	switch role {
	case "enter": // COUNT ROLE...: only the thread that entered survives exec
		runtime.LockOSThread()
		count, _ := strconv.Atoi(args[0])
		for fd := 3; fd < 3+count; fd++ {
			if _, err := unix.Write(fd, []byte("0")); err != nil {
				return err
			}
			unix.CloseOnExec(fd)
		}
		return syscall.Exec("/proc/self/exe", helper(args[1:]...).Args, os.Environ())
	case "touch": // MIB
		mib, _ := strconv.Atoi(args[0])
		memory, err := unix.Mmap(-1, 0, mib<<20, unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANON)
		if err != nil {
			return err
		}
		for i := 0; i < len(memory); i += 4096 {
			memory[i] = 1
		}
	case "spin":
		for now := (unix.Timespec{}); now.Nano() < int64(spinTime); {
			if err := unix.ClockGettime(unix.CLOCK_PROCESS_CPUTIME_ID, &now); err != nil {
				return err
			}
		}
	case "fork": // stops at nothing, and says when it is first refused
		keepSpareThreads()
		for told := false; ; {
			if err := exec.Command("sleep", "600").Start(); errors.Is(err, unix.EAGAIN) && !told {
				told = true
				fmt.Println("ready")
			}
		}
	case "daemon": // [abandon]
		return playDaemon(len(args) > 0)
	case "no-systemd", "container":
		if err := hideHost(role == "container"); err != nil {
			return err
		}
		return playDaemon(false)
	}
	fmt.Println("ready")
	_, err := io.Copy(io.Discard, os.Stdin)
	return err
}

// keepSpareThreads leaves the runtime idle threads for when it can make no more.
func keepSpareThreads() {
	var locked, done sync.WaitGroup
	locked.Add(3)
	for range 3 {
		done.Go(func() {
			runtime.LockOSThread()
			defer runtime.UnlockOSThread()
			locked.Done()
			locked.Wait()
		})
	}
	done.Wait()
}

const spinTime = 200 * time.Millisecond

// playDaemon prints its tree's directory. With abandon it leaves a process there.
func playDaemon(abandon bool) error {
	tree, err := Open(context.Background())
	if err != nil {
		return err
	}
	if abandon {
		group, err := tree.New()
		if err != nil {
			return err
		}
		if err := startIn(group, helper("touch", "1"), os.Stdin); err != nil {
			return err
		}
		for deadline := time.Now().Add(time.Minute); ; time.Sleep(time.Millisecond) {
			if threads, err := group.Threads(); err != nil {
				return err
			} else if len(threads) > 0 {
				break
			} else if time.Now().After(deadline) {
				return errors.New("the child did not join its cgroup")
			}
		}
	}
	fmt.Println(strings.Join(treeDirs(tree), " "))
	_, _ = io.Copy(io.Discard, os.Stdin)
	return errors.Join(probe(tree), tree.Close())
}

// hideHost needs a mount namespace of its own, and for a container a cgroup namespace.
func hideHost(container bool) error {
	err := unix.Mount("tmpfs", "/run", "tmpfs", 0, "")
	if err == nil && container {
		err = errors.Join(unix.Mount("tmpfs", "/sys/fs/cgroup", "tmpfs", 0, ""), unix.Mount("cgroup2", "/sys/fs/cgroup", "cgroup2", 0, ""))
	}
	return err
}

func treeDirs(tree Tree) (dirs []string) {
	if t, ok := tree.(*treeV2); ok {
		return []string{t.dir.path}
	}
	for _, dir := range tree.(*treeV1).dirs {
		dirs = append(dirs, dir.path)
	}
	return dirs
}

func helper(args ...string) *exec.Cmd {
	cmd := exec.Command("/proc/self/exe", append([]string{helperFlag}, args...)...)
	// A Go program dies if it is refused a thread, so keep it from wanting more.
	cmd.Env = append(os.Environ(), "GOMAXPROCS=1", "GOGC=off")
	cmd.Stderr = os.Stderr
	cmd.SysProcAttr = &syscall.SysProcAttr{}
	return cmd
}

// startIn starts a helper through the group's Entry, or with no group where we are.
func startIn(group Group, cmd *exec.Cmd, stdin *os.File) error {
	cmd.Stdin = stdin
	if group == nil {
		return cmd.Start()
	}
	entry := group.Entry()
	if entry.Dir >= 0 {
		cmd.SysProcAttr.UseCgroupFD, cmd.SysProcAttr.CgroupFD = true, entry.Dir
		return cmd.Start()
	}
	for _, fd := range entry.Tasks {
		dup, err := unix.FcntlInt(uintptr(fd), unix.F_DUPFD_CLOEXEC, 0)
		if err != nil {
			return err
		}
		tasks := os.NewFile(uintptr(dup), "tasks")
		defer func() { _ = tasks.Close() }()
		cmd.ExtraFiles = append(cmd.ExtraFiles, tasks)
	}
	cmd.Args = helper(append([]string{"enter", strconv.Itoa(len(entry.Tasks))}, cmd.Args[2:]...)...).Args
	return cmd.Start()
}

type process struct {
	*exec.Cmd
	stdin  *os.File
	stdout *bufio.Reader
}

func start(t *testing.T, group Group, cmd *exec.Cmd) process {
	t.Helper()
	r, w, err := os.Pipe()
	check(t, err)
	defer func() { _ = r.Close() }()
	stdout, err := cmd.StdoutPipe()
	check(t, err)
	check(t, startIn(group, cmd, r))
	t.Cleanup(func() {
		_ = w.Close()
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
	})
	return process{cmd, w, bufio.NewReader(stdout)}
}

func (p process) line() string {
	line, _ := p.stdout.ReadString('\n')
	return strings.TrimSpace(line)
}

func (p process) ready(t *testing.T) process {
	t.Helper()
	if line := p.line(); line != "ready" {
		t.Fatalf("helper said %q", line)
	}
	return p
}

func (p process) dirs(t *testing.T) []string {
	t.Helper()
	line := p.line()
	if !strings.HasPrefix(line, "/") {
		t.Fatalf("daemon said %q", line)
	}
	return strings.Fields(line)
}

func (p process) finish(t *testing.T) {
	t.Helper()
	check(t, p.stdin.Close())
	last := p.line()
	if err := p.Wait(); err != nil {
		t.Fatalf("helper: %v: %s", err, last)
	}
}

func (p process) wantKilled(t *testing.T) {
	t.Helper()
	if err := p.Wait(); p.ProcessState.Sys().(syscall.WaitStatus).Signal() != syscall.SIGKILL {
		t.Fatalf("helper ended with %v, want SIGKILL", err)
	}
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func openTree(t testing.TB) Tree {
	t.Helper()
	tree, err := Open(t.Context())
	check(t, err)
	t.Cleanup(func() { check(t, tree.Close()) })
	return tree
}

func newGroup(t testing.TB, tree Tree, limits Limits) Group {
	t.Helper()
	group, err := tree.New()
	check(t, err)
	t.Cleanup(func() { check(t, group.Remove()) })
	check(t, group.Limit(limits))
	return group
}

func roomy() Limits { return Limits{MemoryBytes: 256 << 20, Processes: 64} }

func usage(t *testing.T, group Group) Usage {
	t.Helper()
	u, err := group.Usage()
	check(t, err)
	return u
}

func wantGone(t *testing.T, dirs ...string) {
	t.Helper()
	for _, dir := range dirs {
		if _, err := os.Stat(dir); !gone(err) {
			t.Errorf("%s is left (%v)", dir, err)
		}
	}
}

func wantError(t *testing.T, err error, text string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		t.Errorf("got error %v, want one with %q", err, text)
	}
}

func content(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	check(t, err)
	return strings.TrimSpace(string(text))
}
