package workspaces

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/sandboxd/e2e/harness"
)

func TestOvercommittedWorkspacesTakeNoMoreThanTheirShare(t *testing.T) {
	t.Parallel()
	d := harness.Start(t, "[workspaces]\nmemory = '96MiB'\nmemory_overcommit = 2\ndefault.memory = '96MiB'\n")
	first, second := create(t, d, api.WorkspaceSpec{}), create(t, d, api.WorkspaceSpec{})
	_, err := d.Client.CreateWorkspace(t.Context(), api.WorkspaceSpec{})
	wantRefusal(t, err, api.CodeQuotaExceeded)
	if held := d.Status(t).Workspaces; held.Running != 2 || held.Memory != 96*api.MiB {
		t.Errorf("got %+v", held)
	}
	second.install("load")
	hungry := api.Command{Argv: []string{"./load", "touch", "64"}}
	first.sh("head -c 44M /dev/zero >/dev/shm/held")
	if got := second.exec(hungry); got.Status != api.StatusMemoryLimit {
		t.Errorf("beside a workspace that holds the rest: %+v", got)
	}
	first.stop()
	if got := second.exec(hungry); got.Status != api.StatusOK {
		t.Errorf("alone: %+v", got)
	}
}

// make bench measures what they come to.
func TestTheKernelHasTheCPUShareAndLimit(t *testing.T) {
	t.Parallel()
	b := create(t, shared, api.WorkspaceSpec{Limits: api.WorkspaceLimits{CPUWeight: 200, CPUPercent: 70}})
	var found []string
	for _, dir := range b.background().Cgroups() {
		for _, file := range []string{"../cpu.weight", "cpu.max", "../cpu.shares", "cpu.cfs_quota_us"} {
			if text, err := os.ReadFile(filepath.Join(dir, file)); err == nil {
				found = append(found, strings.TrimSpace(string(text)))
			}
		}
	}
	if got := strings.Join(found, ", "); got != "200, 70000 100000" && got != "2048, 70000" {
		t.Errorf("got %q", got)
	}
}
