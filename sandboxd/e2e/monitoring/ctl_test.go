package monitoring_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/sandboxd/e2e/harness"
)

func TestWatchOutlivesARestart(t *testing.T) {
	d := harness.Start(t, "")
	cmd := ctl(t, d.Client.Socket(), "status", "--watch", "--json", "--interval", "100ms")
	out, err := cmd.StdoutPipe()
	harness.Must(t, err)
	harness.Must(t, cmd.Start())
	defer time.AfterFunc(harness.Patience(), func() { _ = cmd.Process.Kill() }).Stop()
	lines := json.NewDecoder(out)
	until := func(up bool) {
		for {
			var line struct {
				api.HostStatus
				api.ErrorReply
			}
			harness.Must(t, lines.Decode(&line))
			if line.Ready == up && (line.Error == nil) == up {
				return
			}
		}
	}
	until(true)
	harness.Must(t, d.Stop())
	until(false)
	harness.Must(t, d.Restart())
	until(true)
	harness.Must(t, out.Close())
	harness.Must(t, cmd.Wait())
}

func TestAnInterruptedWatchRestoresTheTerminal(t *testing.T) {
	d := harness.Start(t, "")
	screen, terminal := openTerminal(t)
	cmd := ctl(t, d.Client.Socket(), "status", "--watch")
	cmd.Stdout, cmd.Env = terminal, append(os.Environ(), "TERM=xterm")
	harness.Must(t, cmd.Start())
	var shown string
	until := func(text string) {
		for buf := make([]byte, 4096); !strings.Contains(shown, text); {
			n, err := screen.Read(buf)
			if shown += string(buf[:n]); err != nil {
				t.Fatalf("%v; no %q in %q", err, text, shown)
			}
		}
	}
	until("\x1b[?1049h")
	until("idle")
	harness.Must(t, cmd.Process.Signal(syscall.SIGTERM)) // A test run in the background ignores SIGINT.
	until("\x1b[?1049l")
	_ = cmd.Wait() // It dies of the signal.
}

func openTerminal(t *testing.T) (screen, terminal *os.File) {
	fd, err := unix.Open("/dev/ptmx", unix.O_RDWR|unix.O_NOCTTY|unix.O_NONBLOCK|unix.O_CLOEXEC, 0)
	harness.Must(t, err)
	screen = os.NewFile(uintptr(fd), "ptmx")
	harness.Must(t, screen.SetReadDeadline(time.Now().Add(harness.Patience())))
	harness.Must(t, unix.IoctlSetPointerInt(fd, unix.TIOCSPTLCK, 0))
	n, err := unix.IoctlGetUint32(fd, unix.TIOCGPTN)
	harness.Must(t, err)
	terminal, err = os.OpenFile(fmt.Sprint("/dev/pts/", n), os.O_RDWR|unix.O_NOCTTY, 0)
	harness.Must(t, err)
	t.Cleanup(func() { _, _ = terminal.Close(), screen.Close() })
	return screen, terminal
}

func TestDoctorAgreesWithADaemonThatRuns(t *testing.T) {
	d := harness.Start(t, "")
	uids := d.Status(t).UIDs
	span := fmt.Sprintf("%d-%d", uids.First, uids.First+uids.Count-1)
	for socket, wants := range map[string][]string{
		d.Client.Socket():                  {"ok kernel", "ok cgroups", "ok daemon", span + " (from the daemon)"},
		filepath.Join(t.TempDir(), "none"): {span + " (the default)"},
	} {
		out, _ := ctl(t, socket, "doctor", "--config", os.DevNull).Output() // The status depends on the host.
		for _, want := range wants {
			if !strings.Contains(strings.Join(strings.Fields(string(out)), " "), want) {
				t.Errorf("no %q in:\n%s", want, out)
			}
		}
	}
}
