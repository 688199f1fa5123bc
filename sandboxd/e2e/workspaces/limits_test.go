package workspaces

import (
	"errors"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/sandboxd/sandboxd/client"
	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/sandboxd/e2e/harness"
)

func TestAWorkspaceIsCappedAndSurvivesItsCaps(t *testing.T) {
	t.Parallel()
	b := create(t, shared, api.WorkspaceSpec{Limits: api.WorkspaceLimits{Memory: 64 * api.MiB, Disk: 8 * api.MiB, Inodes: 200, Processes: 32}})
	b.install("load")
	b.want("./load fill a 4000000 fill /tmp/b 5000000; rm a /tmp/b", "ok\nENOSPC")
	b.want("mkdir d; cd d; ../load inodes 200; cd ..; rm -r d", "ENOSPC")
	if got := b.exec(api.Command{Argv: []string{"./load", "touch", "128"}}); got.Status != api.StatusMemoryLimit {
		t.Errorf("got %+v", got)
	}
	if got := b.exec(shell("kill -9 $$")); got.Status != api.StatusRuntimeError || got.Signal != 9 {
		t.Errorf("after running out of memory once: %+v", got)
	}
	got := b.sh("./load maxthreads")
	if count, err := strconv.Atoi(strings.Fields(got)[0]); err != nil || count < 8 || count >= 32 {
		t.Errorf("under a limit of 32 processes: %q", got)
	}
	b.want("echo alive", "alive")
}

func TestATenantsQuotaHoldsUntilItDeletes(t *testing.T) {
	harness.HostOnly(t)
	t.Parallel()
	first := create(t, shared, api.WorkspaceSpec{Tenant: "class"})
	first.fork(api.WorkspaceFork{})
	first.fork(api.WorkspaceFork{})
	if refusal := shared.HTTP(t, "POST", "/v1/workspaces", `{"tenant":"class"}`).WantError(t, http.StatusTooManyRequests); refusal.Code != api.CodeQuotaExceeded {
		t.Errorf("got %+v", refusal)
	}
	first.fork(api.WorkspaceFork{Tenant: "another class"})
	first.delete()
	create(t, shared, api.WorkspaceSpec{Tenant: "class"})
}

func TestTheReaperTakesWhatIsIdleOrTooOld(t *testing.T) {
	harness.HostOnly(t)
	t.Parallel()
	second := api.Duration(time.Second)
	idle := create(t, shared, api.WorkspaceSpec{Limits: api.WorkspaceLimits{Idle: second}})
	old := create(t, shared, api.WorkspaceSpec{Limits: api.WorkspaceLimits{Idle: second, Lifetime: 2 * second}})
	if got := old.exec(shell("sleep 3600")); got.Status != api.StatusCancelled || !strings.Contains(got.Message, "lifetime") {
		t.Errorf("got %+v", got)
	}
	harness.Eventually(t, func() error {
		for _, b := range []box{idle, old} {
			if w, err := shared.Client.Workspace(t.Context(), b.ID); !errors.Is(err, client.ErrNotFound) {
				return fmt.Errorf("got %+v, %v", w, err)
			}
		}
		return nil
	})
}

func TestOnlyItsCreatorAndRootCanUseAWorkspace(t *testing.T) {
	harness.HostOnly(t)
	t.Parallel()
	group, err := user.LookupGroup("daemon")
	harness.Must(t, err)
	gid, err := strconv.ParseUint(group.Gid, 10, 32)
	harness.Must(t, err)
	harness.Must(t, os.Chmod(shared.Dir, 0o755))
	as := func(uid uint32, method, path, body string) string {
		t.Helper()
		curl := exec.Command("curl", "-qsS", "--noproxy", "*", "--unix-socket", shared.Socket(), "-X", method, "-d", body, "http://sandboxd/v1/workspaces"+path)
		curl.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: uid, Gid: uint32(gid)}}
		curl.Dir = filepath.Dir(shared.Dir)
		reply, err := curl.CombinedOutput()
		harness.Must(t, err)
		return string(reply)
	}
	const owner, other, echo = 65533, 65534, `{"argv":["echo","mine"]}`
	created := as(owner, "POST", "", "")
	id, _, _ := strings.Cut(strings.TrimPrefix(created, `{"id":"`), `"`)
	w, err := shared.Client.Workspace(t.Context(), id)
	if adopt(t, shared, w, err); w.Owner != owner {
		t.Errorf("got %s", created)
	}
	for _, try := range [][3]string{
		{"GET", "", ""}, {"DELETE", "", ""}, {"POST", "/fork", ""}, {"POST", "/stop", ""}, {"POST", "/ports/80", ""},
		{"POST", "/exec", echo}, {"GET", "/files?path=.", ""}, {"PUT", "/files?path=.", ""},
	} {
		if got := as(other, try[0], "/"+id+try[1], try[2]); !strings.Contains(got, "there is no workspace") {
			t.Errorf("%q by another user: %s", try, got)
		}
	}
	if got := as(other, "GET", "", ""); got != `{"workspaces":[]}`+"\n" {
		t.Errorf("another user's list: %s", got)
	}
	if got := as(owner, "POST", "/"+id+"/exec", echo); !strings.Contains(got, `"text":"mine\n"`) {
		t.Errorf("the owner's command: %s", got)
	}
}

func TestAWorkspaceReachesOnlyWhatItsNetworkAllows(t *testing.T) {
	t.Parallel()
	port := listed.URL[strings.LastIndex(listed.URL, ":")+1:]
	none, loopback := create(t, shared, api.WorkspaceSpec{Network: api.NetworkNone}), create(t, shared, api.WorkspaceSpec{})
	none.install("probe")
	none.want("./probe tcp "+port, "ENETUNREACH")
	loopback.install("probe")
	loopback.want("./probe tcp "+port, "ECONNREFUSED")
	loopback.sh(`perl -MIO::Socket::INET -e '$s = IO::Socket::INET->new(Listen => 5, LocalAddr => "127.0.0.1:7000") or die $!; fork or sleep' >/dev/null`)
	loopback.want("./probe tcp 7000", "ok")

	lab := loopback.fork(api.WorkspaceFork{Network: "lab"})
	lab.want(fmt.Sprintf(`./probe tcp %s; curl -sS 127.0.0.1:8000; curl -sSp --noproxy '' %s`, port, listed.URL), "ECONNREFUSED\nhellohello")
	got := lab.exec(shell("curl -sSp --noproxy '' " + unlisted.URL))
	if got.Status == api.StatusOK || got.Traffic == nil || got.Traffic.Allowed != 2 || got.Traffic.Refused != 1 || lab.describe().Traffic.Refused != 1 {
		t.Errorf("got %+v with %+v", got, got.Traffic)
	}
}

func TestATimedRunHasItsCoreToItself(t *testing.T) {
	t.Parallel()
	b := create(t, shared, api.WorkspaceSpec{})
	// Asking for every CPU must gain nothing, whether or not the call fails.
	own := b.sh("taskset -p ffffffff $$ >/dev/null 2>&1 || :; sed -n 's/^Cpus_allowed_list:\t//p' /proc/self/status")
	_, run := shared.Hold(t, shared.Probe(t, "pause"))
	if timed := run.Field("Cpus_allowed_list"); cpus(t, own)[timed] || len(cpus(t, timed)) != 1 {
		t.Errorf("a workspace has the CPUs %s, and a run %s", own, timed)
	}
}

// cpus expands a list such as "0,2-3".
func cpus(t *testing.T, list string) map[string]bool {
	set := map[string]bool{}
	for part := range strings.SplitSeq(list, ",") {
		var first, last int
		if n, err := fmt.Sscanf(part, "%d-%d", &first, &last); n == 0 {
			t.Fatalf("%q: %v", list, err)
		}
		for cpu := first; cpu <= max(first, last); cpu++ {
			set[strconv.Itoa(cpu)] = true
		}
	}
	return set
}
