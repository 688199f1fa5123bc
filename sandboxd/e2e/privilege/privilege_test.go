// These tests are of the daemon as two processes, of which only one is root.
package privilege_test

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/sandboxd/e2e/harness"
)

func sum(source string, input api.Source) api.Submission {
	return api.Submission{
		Language: "bash", Files: map[string]api.Source{"a.sh": api.Text(source)},
		Problem: api.Problem{Tests: []api.Test{{Input: input, Answer: api.Text("5\n")}}},
	}
}

func wantAccepted(t *testing.T, report *api.Report, err error) {
	t.Helper()
	if err != nil || report.Verdict != api.VerdictAccepted {
		t.Errorf("got %+v, %v", report, err)
	}
}

func TestEveryThreadOfTheServerIsConfined(t *testing.T) {
	t.Setenv("ROOTS_SECRET", "1")
	d := harness.Start(t, "")
	d.WantLines(t, d.Probe(t, "say hello"), "hello")
	server := d.Server(t)
	threads, err := os.ReadDir(server.Path("task"))
	harness.Must(t, err)
	const none, ids = "0000000000000000", "2147483647 2147483647 2147483647 2147483647"
	for _, thread := range threads {
		id, err := strconv.Atoi(thread.Name())
		harness.Must(t, err)
		for field, want := range map[string]string{
			"Uid": ids, "Gid": ids, "Groups": "", "CapInh": none, "CapPrm": none, "CapBnd": none, "CapAmb": none, "NoNewPrivs": "1", "Seccomp": "2",
		} {
			if got := (harness.Process{PID: id}).Field(field); got != want {
				t.Errorf("thread %d has %s %q", id, field, got)
			}
		}
	}
	if env := server.Read("environ"); strings.Contains(env, "ROOTS_SECRET") {
		t.Errorf("the server has the environment %q", env)
	}
	descriptors, _ := filepath.Glob(server.Path("fd/*"))
	for _, fd := range descriptors {
		if target, _ := os.Readlink(fd); strings.Contains(target, "cgroup") && !strings.Contains(target, "/cpu.") || strings.Contains(target, "uids.lock") ||
			strings.HasPrefix(target, "mnt:") || strings.HasPrefix(target, "net:") {
			t.Errorf("the server holds %s", target)
		}
	}
}

func TestEitherProcessTakesTheOtherAndEveryBoxWithIt(t *testing.T) {
	for _, victim := range []string{"monitor", "server"} {
		t.Run(victim, func(t *testing.T) {
			d := harness.Start(t, "")
			_, program := d.Hold(t, d.Probe(t, "pause"))
			report, err := d.Client.Submit(t.Context(), sum("sleep 0.5; echo 5", api.Text("")))
			harness.Must(t, err)
			all, target := append(d.Descendants(), d.Process(), program), d.Process()
			if victim == "server" {
				target = d.Server(t)
			}
			harness.Must(t, syscall.Kill(target.PID, syscall.SIGKILL))
			harness.Eventually(t, func() error {
				if i := slices.IndexFunc(all, harness.Process.Alive); i >= 0 {
					return fmt.Errorf("%q lives on", all[i].Read("cmdline"))
				}
				return nil
			})
			// A service manager restarts only a daemon that failed.
			if err := d.Stop(); err == nil {
				t.Error("the daemon ended as if all were well")
			}
			harness.Must(t, d.Restart())
			report, err = d.Client.Wait(t.Context(), report.ID)
			wantAccepted(t, report, err)
		})
	}
}

func TestASignalToBothProcessesCountsOnce(t *testing.T) {
	d := harness.Start(t, "")
	held, program := d.Hold(t, d.Load(t, "await exit 0", api.Limits{}))
	harness.Must(t, errors.Join(syscall.Kill(d.Server(t).PID, syscall.SIGTERM), syscall.Kill(d.PID(), syscall.SIGTERM)))
	harness.Eventually(t, func() error {
		if d.Status(t).Ready {
			return errors.New("the daemon is not stopping")
		}
		return nil
	})
	harness.Must(t, syscall.Kill(program.PID, syscall.SIGUSR1))
	result, err := held.Wait()
	harness.Must(t, err)
	harness.WantStatus(t, *result, api.StatusOK)
}

func TestABinaryThatOnlyRootMayReadServes(t *testing.T) {
	d := harness.StartThrough(t, `umask 077; cp "$dir/sandboxd" "$dir/private"; exec "$dir/private" "$@"`)
	d.WantLines(t, d.Probe(t, "say hello"), "hello")
}

// The archive is the state directory of release b585b1b, killed with a submission waiting.
// The harness keeps it, and the configuration, in a directory that only root may enter.
func TestTheStateOfTheLastReleaseOpensWhole(t *testing.T) {
	const (
		finished, waiting = "6yoto3kwswzktdjards4wpj4gl", "vqduyl26fe2n7agzod4r3se6av"
		input             = "sha256:337b794ce718a09a620090d53541c3b4640a64133bbee2188444810cd3169f81"
		image             = "sha256:c1be17547c19cae0429ebe0566533a9cdfe06e360b717d271bf61588cea9f17b"
	)
	d := harness.Start(t, "[retention]\nrecords_age = '3650d'\n")
	state := filepath.Join(d.Dir, "state")
	harness.Must(t, errors.Join(d.Stop(), os.RemoveAll(state), os.Mkdir(state, 0o700), os.Chmod(d.Dir, 0o700)))
	if out, err := exec.Command("tar", "-C", state, "-xf", "testdata/state-b585b1b.tar.gz").CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	harness.Must(t, d.Restart())
	ctx := t.Context()

	report, err := d.Client.Report(ctx, finished)
	wantAccepted(t, report, err)
	report, err = d.Client.Wait(ctx, waiting)
	wantAccepted(t, report, err)
	report, err = d.Client.Replay(ctx, finished, api.ReplayRequest{})
	harness.Must(t, err)
	report, err = d.Client.Wait(ctx, report.ID)
	wantAccepted(t, report, err)
	request, err := d.Client.Request(ctx, finished)
	harness.Must(t, err)
	report, err = d.Client.Judge(ctx, *request)
	wantAccepted(t, report, err)
	if got := d.Download(t, input); got != "2 3\n" {
		t.Errorf("the input is %q", got)
	}

	run := d.Probe(t, "cat /link readable /etc/private/key")
	run.Image = "kept"
	d.WantLines(t, run, "public|", "EACCES")
	export, err := d.Client.ExportImage(ctx, "kept")
	harness.Must(t, err)
	archive, err := io.ReadAll(export)
	harness.Must(t, errors.Join(err, export.Close(), d.Client.RemoveImage(ctx, "kept", true)))
	if again, err := d.Client.ImportImage(ctx, bytes.NewReader(archive)); err != nil || again.Digest != image {
		t.Errorf("the export imports as %+v, %v", again, err)
	}
}
