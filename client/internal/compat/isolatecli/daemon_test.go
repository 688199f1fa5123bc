package isolatecli_test

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/sandboxd/sandboxd/client"
	"github.com/sandboxd/sandboxd/client/private"
	"github.com/sandboxd/sandboxd/client/private/privatetest"
)

// shell runs lines in a folder of its own, with a link named isolate in its PATH.
type shell struct {
	dir string
	env []string
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func newShell(t *testing.T) shell {
	t.Helper()
	ctl, err := privatetest.Binary("sandboxctl")
	check(t, err)
	daemon, err := privatetest.Start(t.Context(), private.Options{})
	check(t, err)
	t.Cleanup(func() { check(t, daemon.Stop()) })
	bin := t.TempDir()
	check(t, os.Symlink(ctl, filepath.Join(bin, "isolate")))
	check(t, os.Symlink(ctl, filepath.Join(bin, "sandboxctl")))
	return shell{t.TempDir(), []string{"PATH=" + bin + ":/usr/bin:/bin", client.SocketEnv + "=" + daemon.Socket()}}
}

func (s shell) command(t *testing.T, line string) *exec.Cmd {
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	t.Cleanup(cancel)
	cmd := exec.CommandContext(ctx, "/bin/sh", "-c", line)
	cmd.Dir, cmd.Env, cmd.WaitDelay = s.dir, s.env, 10*time.Second
	return cmd
}

// transcript runs a line and describes it as testdata/isolate-2.6.txt does.
func (s shell) transcript(t *testing.T, line string) (normal, stderr string) {
	t.Helper()
	meta := filepath.Join(s.dir, "meta")
	_ = os.Remove(meta)
	var out, errs bytes.Buffer
	cmd := s.command(t, line)
	cmd.Stdout, cmd.Stderr = &out, &errs
	if err := cmd.Run(); !errors.As(err, new(*exec.ExitError)) {
		check(t, err)
	}
	written, _ := os.ReadFile(meta) // most lines ask for none
	keys := strings.Join(slices.Sorted(strings.Lines(string(written))), "")
	keys = regexp.MustCompile(`(?m)^(time|time-wall|max-rss|csw-\w+|cg-mem):[\d.]+$`).ReplaceAllString(keys, "$1:N")
	said := regexp.MustCompile(`\d+\.\d{3} sec`).ReplaceAllString(errs.String(), "N sec")
	if cmd.ProcessState.ExitCode() == 2 && said != "" {
		said, keys = "...\n", regexp.MustCompile(`message:.+`).ReplaceAllString(keys, "message:...")
	}
	normal = fmt.Sprintf("exit %d\n", cmd.ProcessState.ExitCode()) +
		prefixed("out ", out.String()) + prefixed("err ", said) + prefixed("meta ", keys)
	return strings.TrimSpace(normal), errs.String()
}

func prefixed(prefix, text string) (all string) {
	for line := range strings.Lines(text) {
		all += prefix + line
	}
	return all
}

func (s shell) expect(t *testing.T, line, want string) {
	t.Helper()
	if got, stderr := s.transcript(t, line); got != want {
		t.Errorf("$ %s\ngot:\n%s\nwant:\n%s\nstandard error: %s", line, got, want, stderr)
	}
}

func TestCommandLinesDoWhatIsolateDid(t *testing.T) {
	t.Parallel()
	data, err := os.ReadFile("testdata/isolate-2.6.txt")
	check(t, err)
	// Whatever started the tests may have left descriptors open for --inherit-fds to find.
	check(t, unix.CloseRange(3, math.MaxUint32, unix.CLOSE_RANGE_CLOEXEC))
	// The differences that docs/how-to/migrate.md lists.
	ours := strings.NewReplacer(
		"out 7\nout box", "out 7\nout box\nout tmp",
		"out unlimited\nout 0\nout unlimited\nout unlimited", "out unlimited\nout 0\nout unlimited\nout 8388608",
	)
	s := newShell(t)
	for _, record := range strings.Split(strings.TrimSpace(string(data)), "\n\n")[1:] {
		line, want, _ := strings.Cut(record, "\n")
		s.expect(t, strings.TrimPrefix(line, "$ "), ours.Replace(want))
	}
}

// startWaiting returns a front end whose program has started and never ends, and that program's output.
func (s shell) startWaiting(t *testing.T) (*exec.Cmd, io.Reader) {
	t.Helper()
	r, w, err := os.Pipe()
	check(t, err)
	t.Cleanup(func() { _ = r.Close() })
	check(t, r.SetReadDeadline(time.Now().Add(time.Minute)))
	cmd := s.command(t, `exec 2>said; ulimit -c 0; exec isolate -w 1000 -M waiting --run -- /bin/sh -c 'echo; exec /bin/sleep 1000'`)
	cmd.Stdout = w
	check(t, errors.Join(cmd.Start(), w.Close()))
	output := bufio.NewReader(r)
	_, err = output.ReadString('\n')
	check(t, err)
	return cmd, output
}

func TestARunEndsWithItsFrontEnd(t *testing.T) {
	t.Parallel()
	s := newShell(t)
	s.expect(t, "sandboxctl isolate --init >/dev/null", "exit 0")

	cmd, output := s.startWaiting(t)
	s.expect(t, "isolate --run /bin/true", "exit 2\nerr ...")
	check(t, cmd.Process.Kill())
	_ = cmd.Wait() // it was killed
	_, err := io.ReadAll(output)
	check(t, err)
	s.expect(t, "isolate --wait -s --run /bin/true", "exit 0")
}

func TestSignalsDoWhatTheyDoToIsolate(t *testing.T) {
	t.Parallel()
	s := newShell(t)
	s.expect(t, "isolate --init >/dev/null", "exit 0")
	after := func(want string, signals ...syscall.Signal) {
		t.Helper()
		cmd, output := s.startWaiting(t)
		for _, sig := range signals {
			_ = cmd.Process.Signal(sig) // an earlier one may have ended it
		}
		_, err := io.ReadAll(output)
		check(t, err)
		_ = cmd.Wait() // the status is compared below
		left, _ := s.transcript(t, "isolate --wait -s --run /bin/true; cat said; sed -nE 's/^time:.*/time/p; /^(killed|exitsig|status|message)/p' waiting")
		status, _, _ := strings.Cut(cmd.ProcessState.String(), " (core")
		if got := status + strings.ReplaceAll(strings.TrimPrefix(left, "exit 0"), "\nout ", "|"); got != want {
			t.Errorf("after %v: got %q, want %q", signals[0], got, want)
		}
	}
	const interrupted = "exit status 1|Interrupted|time|killed:1|exitsig:%d|status:SG|message:Interrupted"
	for _, sig := range []syscall.Signal{unix.SIGHUP, unix.SIGINT, unix.SIGQUIT, unix.SIGTERM} {
		after(fmt.Sprintf(interrupted, sig), sig)
	}
	for _, sig := range []syscall.Signal{unix.SIGILL, unix.SIGABRT, unix.SIGFPE, unix.SIGSEGV, unix.SIGBUS} {
		message := fmt.Sprintf("Sandbox keeper received fatal signal %d", sig)
		after("exit status 2|"+message+"|time|killed:1|status:XX|message:"+message, slices.Repeat([]syscall.Signal{sig}, 100)...)
	}
	after(fmt.Sprintf(interrupted, unix.SIGTERM), unix.SIGPIPE, unix.SIGUSR1, unix.SIGUSR2, unix.SIGTTOU, unix.SIGALRM, unix.SIGWINCH, unix.SIGTERM)
	for _, sig := range []syscall.Signal{unix.SIGTRAP, unix.SIGSYS, unix.SIGXCPU, unix.SIGPROF, 40} {
		after("signal: "+sig.String(), sig)
	}
}

func TestPassingTheQuotaIsSIGXFSZ(t *testing.T) {
	t.Parallel()
	s := newShell(t)
	const write = " --init >/dev/null; isolate -s -M - -o out --run -- /bin/head -c 200K /dev/zero | grep -E '^(exit|status|message)'"
	s.expect(t, "isolate --quota=100,10"+write,
		"exit 0\nout exitsig:25\nout status:SG\nout message:Caught fatal signal 25 (exceeded the disk quota of 100KiB and 10 inodes)")
	s.expect(t, "isolate --quota=300,0"+write, "exit 0\nout exitcode:0")
	s.expect(t, "isolate --quota=0,1"+write, "exit 0\nout exitcode:0")
}

// CMS needs this of a compiler whose child runs out of memory.
func TestAMemoryKillSparesTheOtherProcesses(t *testing.T) {
	t.Parallel()
	s := newShell(t)
	// The pause is for the daemon, which looks for such a kill every 50 ms.
	const run = verdict + `isolate --cg --init --quota=100,10 >/dev/null
		isolate -s --cg --cg-mem=32000 -p -t 10 -M run.meta %s --run -- /bin/sh -c \
			'/bin/dd if=/dev/zero of=/dev/null bs=100M count=1; /bin/sleep 0.2; %s' 2>/dev/null
		verdict run.meta`
	for _, c := range []struct{ options, then, want string }{
		{"", "exit 4", "exitcode:4 status:RE"},
		{"", "exit 0", "exitcode:0"},
		{"-w 3", "/bin/sleep 1000", "killed:1 status:TO"},
	} {
		s.expect(t, fmt.Sprintf(run, c.options, c.then), "exit 0\nout cg-oom-killed:1 "+c.want)
	}
	s.expect(t, fmt.Sprintf(run, "", "/bin/truncate -s 1M file")+" | grep -o 'exitsig:[0-9]*'", "exit 0\nout exitsig:25")
}

func TestExtraTimeIsAThreshold(t *testing.T) {
	t.Parallel()
	s := newShell(t)
	s.expect(t, "isolate --init >/dev/null", "exit 0")
	s.expect(t, `isolate -s -t 0.001 -x 30 -M - --run -- /bin/sh -c 'i=0; while [ $i -lt 20000 ]; do i=$((i+1)); done; echo done' |
		grep -E '^(done|killed|status)'`, "exit 0\nout done\nout status:TO")
}

func TestAForbiddenCallIsNamedAndNoSIGKILL(t *testing.T) {
	t.Parallel()
	newShell(t).expect(t, `isolate --init >/dev/null; isolate -s -M - --run -- /usr/bin/unshare -U /bin/true |
		grep -oE '^exitsig.*|unshare'`, "exit 0\nout exitsig:31\nout unshare")
}

func TestTwoBoxesTalkThroughFIFOs(t *testing.T) {
	t.Parallel()
	newShell(t).expect(t, `mkdir -m 755 f; mkfifo -m 666 f/ask f/answer
		for id in 1 2; do isolate -b $id --init >/dev/null; done
		isolate -s -b 1 -d /f=$PWD/f:rw -i /f/ask -o /f/answer --run -- /bin/sh -c 'read n; echo $((n+1))' &
		isolate -s -b 2 -d /f=$PWD/f:rw --run -- /bin/sh -c 'exec 3>/f/ask 4</f/answer; echo 41 >&3; read n <&4; echo $n'
		wait $!`, "exit 0\nout 42")
}
