package main

import (
	"bufio"
	"encoding/json"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/sandboxd/sandboxd/client"
	"github.com/sandboxd/sandboxd/client/api"
)

func TestStreamsPassThroughByteForByte(t *testing.T) {
	summaryLine := regexp.MustCompile(`^\nok \(cpu \S+, wall \S+, memory \S+(, waited \S+ for a core)?\)\n$`)
	for _, size := range []int{4, maxInlineStdin, 1 << 20} {
		input := strings.Repeat("\x1b\xff\x00a", size/4)
		cmd := ctl(t, "", "run", "--", "sh", "-c", "tee copy; cat copy >&2")
		cmd.Stdin = strings.NewReader(input)
		stdout, stderr := expect(t, exitOK, cmd)
		if rest, whole := strings.CutPrefix(stderr, input); stdout != input || !whole || !summaryLine.MatchString(rest) {
			t.Errorf("%d bytes in, %d out; standard error ends with %q", size, len(stdout), stderr[max(0, len(stderr)-80):])
		}
	}
}

func TestCompileCollectAndRunALocalBinary(t *testing.T) {
	dir := t.TempDir()
	check(t, os.WriteFile(filepath.Join(dir, "hi.c"), []byte("#include <stdio.h>\nint main() { puts(\"hi\"); }"), 0o600))
	expect(t, exitOK, ctl(t, dir, "run", "--seccomp", "compile", "--file", "hi.c", "--collect", "a.out", "--", "gcc", "hi.c"))
	stdout, _ := expect(t, exitOK, ctl(t, dir, "run", "--cpu", "1.5s", "--memory", "256m", "--", "./a.out"))
	contains(t, stdout, "hi\n")
}

func TestFilesAreRenamedAndKeepTheirExecutableBit(t *testing.T) {
	dir := t.TempDir()
	check(t, os.WriteFile(filepath.Join(dir, "script"), []byte("#!/bin/sh\ntest ! -x in/data && echo \"$K\" >>in/data"), 0o700))
	check(t, os.WriteFile(filepath.Join(dir, "data"), []byte("first\n"), 0o600))
	expect(t, exitOK, ctl(t, dir, "run", "--file", "go=script", "--file", "in/data=data", "--env", "K=a=b,c $HOME",
		"--collect", "in/data=out/saved", "--tenant", "team-7", "--priority", "batch", "./go"))
	saved, err := os.ReadFile(filepath.Join(dir, "out/saved"))
	check(t, err)
	contains(t, string(saved), "first\na=b,c $HOME\n")
}

func TestARunThatIsNotOKExitsWithOne(t *testing.T) {
	for want, args := range map[string][]string{
		"runtime_error":         {"sh", "-c", "exit 3"},
		"time_limit":            {"--cpu", "50ms", "--wall", "1m", "sh", "-c", "while :; do :; done"},
		"wall_limit":            {"--wall", "50ms", "sleep", "60"},
		"memory_limit":          {"--memory", "16m", "tail", "/dev/zero"},
		"output_limit":          {"--output", "1k", "yes"},
		"no-such-program":       {"no-such-program"},
		"out was not collected": {"--collect", "out", "true"},
	} {
		_, stderr := expect(t, exitNotOK, ctl(t, t.TempDir(), append([]string{"run"}, args...)...))
		contains(t, stderr, want)
	}
}

func TestMistakesAreNamedAndExitWithTwo(t *testing.T) {
	for line, want := range map[string]string{
		"rnu":                         "Did you mean",
		"status extra":                "extra",
		"--socket= status":            "empty",
		"run":                         "name the program",
		"run --cpu 2 true":            "write 2s or 2ms",
		"run --cpu 0 true":            "above zero",
		"run --wall 0s true":          "above zero",
		"run --processes -1 true":     "above zero",
		"run --memory 256 true":       "needs a unit",
		"run --memory 256MB true":     "write 256MiB",
		"run --memory 900TiB true":    "limits.memory_bytes",
		"run --seccomp lax true":      "seccomp",
		"run --priority top true":     "live or batch",
		"run --env K true":            "NAME=VALUE",
		"run --file missing true":     "no such file",
		"run --file . true":           "is a directory",
		"run --collect ../up true":    "below /box",
		"run --collect a=. true":      "not the path of a file",
		"run ./missing":               "no such file",
		"run ../a.out":                "--file ../a.out",
		"run echo \xff":               "not UTF-8",
		"run --file \x1b[2Jgone true": `\x1b[2Jgone`,
	} {
		stdout, stderr := expect(t, exitUsage, ctl(t, t.TempDir(), strings.Fields(line)...))
		contains(t, stderr, want)
		if stdout != "" || strings.Contains(stderr, "\x1b") {
			t.Errorf("%q printed %q and %q", line, stdout, stderr)
		}
	}
}

func TestJSONIsTheResultAlone(t *testing.T) {
	stdout, stderr := expect(t, exitNotOK, ctl(t, "", "run", "--json", "sh", "-c", "echo out; echo err >&2; exit 7"))
	var result api.Result
	check(t, json.Unmarshal([]byte(stdout), &result))
	if result.ExitCode != 7 || result.Stdout.String() != "out\n" || result.Stderr.String() != "err\n" || stderr != "" {
		t.Errorf("got %s and %q", stdout, stderr)
	}
}

func TestAClosedStandardOutputIsNoFault(t *testing.T) {
	r, w, err := os.Pipe()
	check(t, err)
	defer func() { _ = w.Close() }()
	check(t, r.Close())
	cmd := ctl(t, "", "run", "seq", "100000")
	cmd.Stdout = w
	_, stderr := expect(t, exitOK, cmd)
	contains(t, stderr, "ok (cpu")
}

func TestATerminalIsNotReadAndGetsNoControlCharacters(t *testing.T) {
	screen, err := os.OpenFile("/dev/ptmx", os.O_RDWR|syscall.O_NOCTTY, 0)
	check(t, err)
	defer func() { _ = screen.Close() }()
	check(t, unix.IoctlSetPointerInt(int(screen.Fd()), unix.TIOCSPTLCK, 0))
	number, err := unix.IoctlGetInt(int(screen.Fd()), unix.TIOCGPTN)
	check(t, err)
	tty, err := os.OpenFile(fmt.Sprint("/dev/pts/", number), os.O_RDWR|syscall.O_NOCTTY, 0)
	check(t, err)

	cmd := ctl(t, "", "run", "sh", "-c", `cat; printf '\033[2Jé\n'`)
	cmd.Stdin, cmd.Stdout = tty, tty
	expect(t, exitOK, cmd)
	check(t, tty.Close())
	line, err := bufio.NewReader(screen).ReadString('\n')
	check(t, err)
	contains(t, line, `\x1b[2Jé`)
}

func TestCtrlCCancelsTheRun(t *testing.T) {
	c := client.New("")
	defer c.Close()
	awaitBusy := func(cores int) {
		for deadline := time.Now().Add(time.Minute); ; time.Sleep(10 * time.Millisecond) {
			status, err := c.Status(t.Context())
			check(t, err)
			if status.Cores.Busy == cores {
				return
			}
			if time.Now().After(deadline) {
				t.Fatalf("%d cores are busy, want %d", status.Cores.Busy, cores)
			}
		}
	}
	// A script's background job ignores SIGINT, and so would our child, unless
	// we catch the signal when we start it.
	interrupts := make(chan os.Signal, 1)
	signal.Notify(interrupts, os.Interrupt)
	defer signal.Stop(interrupts)

	awaitBusy(0)
	var stderr strings.Builder
	cmd := ctl(t, "", "run", "--wall", "10m", "sleep", "600")
	cmd.Stderr = &stderr
	check(t, cmd.Start())
	awaitBusy(1)
	check(t, cmd.Process.Signal(os.Interrupt))
	if err := cmd.Wait(); cmd.ProcessState.Sys().(syscall.WaitStatus).Signal() != syscall.SIGINT {
		t.Errorf("ended with %v", err)
	}
	contains(t, stderr.String(), "cancelled")
	awaitBusy(0)
}
