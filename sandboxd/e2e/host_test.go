package e2e_test

import (
	"errors"
	"io"
	"os/exec"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/sandboxd/sandboxd/client"
	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/sandboxd/e2e/harness"
)

func TestDaemonThatCannotIsolateRefusesToStart(t *testing.T) {
	d, err := harness.LaunchThrough(`exec setpriv --inh-caps -sys_admin --bounding-set -sys_admin "$dir/sandboxd" "$@"`)
	if err == nil {
		t.Fatalf("the daemon started (and stopped with %v)", d.Close())
	}
	if !strings.Contains(err.Error(), "CAP_SYS_ADMIN") {
		t.Errorf("the refusal does not name the fix: %v", err)
	}
}

func TestProgramIsUnaffectedByHowTheDaemonWasStarted(t *testing.T) {
	d := harness.StartThrough(t, `trap '' HUP PIPE; umask 077; ulimit -Sn 512; ulimit -Ss 1024; ulimit -Sc 0
		exec "$dir/sandboxd" "$@" 7</dev/null`)
	run := d.Probe(t, "rlimit %d rlimit %d cat in/put", unix.RLIMIT_NOFILE, unix.RLIMIT_STACK)
	run.Files["in/put"] = api.Stored(d.Upload(t, strings.NewReader("stored")))
	d.WantLines(t, run, "4096 4096", "268435456 268435456", "stored")
	wantNothingInherited(t, d)
}

func TestLimitsSurviveAReloadOfSystemd(t *testing.T) {
	if !harness.Guest() {
		t.Skip("only the throw-away guest's systemd may be reloaded")
	}
	if output, err := exec.Command("systemctl", "daemon-reload").CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	// Use up the boxes that were built before the reload.
	for range shared.Status(t).Boxes.Ready + 1 {
		shared.WantLines(t, shared.Load(t, "maxforks", api.Limits{Processes: 2}), "1 EAGAIN")
	}
	expect(t, "touch 32", api.Limits{Memory: 8 * api.MiB}, api.StatusMemoryLimit)
}

func TestLostBoxIsOurFault(t *testing.T) {
	d := harness.Start(t, "")
	held, program := d.Hold(t, d.Probe(t, "pause"))
	parent, err := strconv.Atoi(program.Field("PPid"))
	harness.Must(t, err)
	// The parent is the box's init, which the host's OOM killer might choose.
	harness.Must(t, syscall.Kill(parent, syscall.SIGKILL))
	r, err := held.Wait()
	harness.Must(t, err)
	harness.WantStatus(t, *r, api.StatusInternalError)
	d.WantLines(t, d.Probe(t, "say again"), "again")
}

func TestFullHostDiskIsOurFault(t *testing.T) {
	harness.HostOnly(t)
	d := harness.StartOnSmallDisk(t, 4*api.MiB)
	if _, err := d.Client.Upload(t.Context(), io.LimitReader(letters('f'), int64(8*api.MiB))); !errors.Is(err, client.ErrDiskFull) {
		t.Errorf("upload: %v", err)
	}
	harness.WantStatus(t, d.Run(t, d.Load(t, "print 1 8000000", api.Limits{})), api.StatusInternalError)
	// Neither failure kept the space.
	harness.WantStatus(t, d.Run(t, d.Load(t, "print 1 1000000", api.Limits{})), api.StatusOK)
}
