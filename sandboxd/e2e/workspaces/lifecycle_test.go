package workspaces

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/sandboxd/sandboxd/client"
	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/sandboxd/e2e/harness"
)

func removed(cgroups []string) error {
	if len(cgroups) == 0 {
		return errors.New("the process was in no cgroup of its own")
	}
	for _, dir := range cgroups {
		if _, err := os.Lstat(dir); !errors.Is(err, fs.ErrNotExist) {
			return fmt.Errorf("%s is still there (%v)", dir, err)
		}
	}
	return nil
}

// The cases share a daemon, since the guest is slow to start one.
func TestFilesOutliveTheDaemonAndProcessesDoNot(t *testing.T) {
	t.Parallel()
	d := harness.Start(t, "")
	spec := api.WorkspaceSpec{Limits: api.WorkspaceLimits{Memory: 64 * api.MiB}}

	t.Run("killed", func(t *testing.T) {
		b := create(t, d, api.WorkspaceSpec{Name: "lab", Labels: api.NewLabelSet(map[string]string{"course": "os"}), Env: map[string]string{"K": "v"}})
		b.sh("seq 100000 >work")
		viewer, err := d.Client.StartTerminal(t.Context(), "lab", api.TerminalSpec{Name: "main", Record: true, Argv: []string{"echo", "recorded"}}, client.ViewerStreams{})
		harness.Must(t, err)
		_, err = viewer.Wait()
		harness.Must(t, err)
		before, cgroups := b.describe(), b.background().Cgroups()
		processes := d.Descendants()
		harness.Must(t, d.Kill())
		wantGone(t, processes...)
		harness.Must(t, d.Restart())
		harness.Must(t, removed(cgroups))
		if list, err := d.Client.Workspaces(t.Context()); err != nil || len(list) != 1 || list[0].ID != b.ID || list[0].State != api.WorkspaceStopped ||
			list[0].Labels != before.Labels || list[0].Limits != before.Limits || !list[0].CreatedAt.Equal(before.CreatedAt) {
			t.Errorf("got %+v, %v", list, err)
		}
		b.ID = "lab"
		b.want("tail -1 work; stat -c %U work; echo $K", "100000\nuser\nv")
		cast, err := d.Client.Recording(t.Context(), "lab", "main")
		harness.Must(t, err)
		if text, err := io.ReadAll(cast); errors.Join(err, cast.Close()) != nil || !strings.Contains(string(text), "recorded") {
			t.Errorf("the recording is %q, %v", text, err)
		}
	})
	t.Run("reloaded, and then stopped", func(t *testing.T) {
		b := create(t, d, spec)
		harness.Must(t, os.WriteFile(filepath.Join(d.Dir, "e2e.toml"), []byte("workspaces.max_count = 0\n"), 0o600))
		harness.Must(t, syscall.Kill(d.PID(), syscall.SIGHUP))
		harness.Eventually(t, func() error {
			if !strings.Contains(d.Log(), "msg=reloaded") {
				return errors.New("the daemon has not reloaded")
			}
			return nil
		})
		_, err := d.Client.CreateWorkspace(t.Context(), spec)
		wantRefusal(t, err, api.CodeForbidden)

		cgroups := b.background().Cgroups()
		b.stall()
		process, _ := b.attach(t.Context(), shell("echo; sleep 3600"), nil)
		processes, start := d.Descendants(), time.Now()
		if harness.Must(t, d.Stop()); time.Since(start) > stallTimeout/2 {
			t.Errorf("it took %v", time.Since(start))
		}
		if got, err := process.Wait(); err != nil || got.Status != api.StatusCancelled || !strings.Contains(got.Message, "shutting down") {
			t.Errorf("got %+v, %v", got, err)
		}
		wantGone(t, processes...)
		harness.Must(t, removed(cgroups))
		d.Reconfigure(t, "")
		b.want("test -s pid && echo kept", "kept")

		for _, tenant := range []string{t.Name(), strings.Split(t.Name(), "/")[0] + "/killed"} {
			if erased, err := d.Client.EraseTenant(t.Context(), tenant); err != nil || erased.Workspaces != 1 {
				t.Errorf("got %+v, %v", erased, err)
			}
		}
		if left, _ := filepath.Glob(d.Dir + "/state/workspace*/*"); len(left) > 0 {
			t.Errorf("left: %v", left)
		}
	})
}

func TestAWorkspaceThatLostItsInitStartsAgain(t *testing.T) {
	t.Parallel()
	b := create(t, shared, api.WorkspaceSpec{})
	b.sh("echo work >saved")
	orphan := b.background()
	for _, process := range shared.Descendants() {
		if fmt.Sprint(process.PID) == orphan.Field("PPid") && strings.HasSuffix(process.Field("NSpid"), " 1") {
			harness.Must(t, syscall.Kill(process.PID, syscall.SIGKILL))
			break
		}
	}
	harness.Eventually(t, func() error {
		if state := b.describe().State; state != api.WorkspaceStopped {
			return fmt.Errorf("it is %s", state)
		}
		return nil
	})
	b.fork(api.WorkspaceFork{}).want("cat saved", "work")
	b.want("cat saved", "work")
}
