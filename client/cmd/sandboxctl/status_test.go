package main

import (
	"bufio"
	"encoding/json"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/client/internal/cli/doctor"
	"github.com/sandboxd/sandboxd/client/internal/cli/term"
)

func TestAFrameFitsAnyTerminalAndEscapesTenants(t *testing.T) {
	name := "\x1b[2J\n" + strings.Repeat("漢", 40)
	f := frame{status: &api.HostStatus{
		Cores: api.CoreStatus{Total: 64, Busy: 64, Each: slices.Repeat([]api.CoreUse{{Busy: true, Tenant: name}}, 64)},
		Queue: api.QueueStatus{Tenants: slices.Repeat([]api.TenantLoad{{Tenant: name}}, 32), MoreTenants: 68},
	}}
	for _, columns := range []int{1, 10, 19, 40, 79} {
		for rows := 1; rows < 30; rows++ {
			lines := f.lines(term.Style{}, columns, rows)
			bad := slices.IndexFunc(lines, func(l string) bool { return term.Width(l) > columns || strings.ContainsAny(l, "\x1b\n") })
			if len(lines) > rows || bad >= 0 {
				t.Fatalf("%dx%d: %q", columns, rows, lines)
			}
		}
	}
	contains(t, strings.Join(f.lines(term.Style{}, 79, 24), "\n"), `\x1b[2J\n`, "and 57 more", "and 94 more")
}

func TestAFrameShowsWhatWorkspacesHold(t *testing.T) {
	f := frame{status: &api.HostStatus{
		Cores:      api.CoreStatus{Total: 2, Busy: 1, Each: []api.CoreUse{{CPU: 0}, {CPU: 1, Busy: true, Workspaces: true}}},
		Workspaces: api.WorkspaceStatus{Count: 3, Memory: api.GiB, MaxMemory: 2 * api.GiB, CPUs: []int{1}},
	}}
	contains(t, strings.Join(f.lines(term.Style{}, 79, 24), "\n"), "workspaces: 3, with 1024 of 2048 MiB, on CPU 1", "lent  (workspaces)")
}

func TestWatchEndsWhenItsReaderDoes(t *testing.T) {
	cmd := ctl(t, "", "status", "--watch", "--interval", "100ms")
	out, err := cmd.StdoutPipe()
	check(t, err)
	check(t, cmd.Start())
	for lines, blocks := bufio.NewScanner(out), 0; blocks < 2; {
		if !lines.Scan() || strings.Contains(lines.Text(), "\x1b") {
			t.Fatalf("after %d blocks: %q", blocks, lines.Text())
		}
		blocks += strings.Count(lines.Text(), "is ready")
	}
	check(t, out.Close())
	check(t, cmd.Wait())
}

func TestABadIntervalIsRefused(t *testing.T) {
	expect(t, exitUsage, ctl(t, "", "status", "--watch", "--interval", "0s"))
	expect(t, exitUsage, ctl(t, "", "status", "--interval", "2s"))
}

func TestDoctorFailsForASocketThatIsNamedButSilent(t *testing.T) {
	data, _ := expect(t, exitNotOK, ctl(t, "", "doctor", "--json", "--socket", filepath.Join(t.TempDir(), "none")))
	var report doctor.Report
	check(t, json.Unmarshal([]byte(data), &report))
	if last := report.Findings[len(report.Findings)-1]; last.Check != "daemon" || last.Level != doctor.Problem {
		t.Errorf("got %+v", last)
	}
}
