//go:build fleet

package cli

import (
	"encoding/json"
	"io"
	"net"
	"net/http"
	"os"
	"os/user"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/sandboxd/sandboxd/client/internal/compat/gateway/gatewaytest"

	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/client/fleet"
	"github.com/sandboxd/sandboxd/client/private"
	"github.com/sandboxd/sandboxd/client/private/privatetest"
)

const ready = "the worker is ready"

// judge returns the arguments that judge a Python program which should double a number.
func judge(t *testing.T, url, program string, more ...string) []string {
	problem := t.TempDir()
	write(t, problem, "1.in", "21\n")
	write(t, problem, "1.ans", "42\n")
	return append([]string{"judge", "--nats", url, "--cpu", "20s", problem, write(t, t.TempDir(), "main.py", program)}, more...)
}

func TestAnUnprivilegedWorkerServesJudgeVerifyAndStatus(t *testing.T) {
	t.Parallel()
	const nobody, doubling = 65534, "print(2 * int(input()))"
	_, url := startNATS(t, "")
	contains(t, run(t, 1, "status", "--nats", url), "no worker is ready")
	contains(t, run(t, 3, judge(t, url, doubling)...), "no worker is connected")

	// The user gets the socket through its group, and the binary as an open file.
	dir, err := os.MkdirTemp("", "cli-")
	must(t, err)
	t.Cleanup(func() { must(t, os.RemoveAll(dir)) })
	group, err := user.LookupGroupId(strconv.Itoa(nobody))
	must(t, err)
	daemon, err := privatetest.Start(t.Context(), private.Options{Dir: dir, Config: write(t, dir, "config.toml", "group = "+strconv.Quote(group.Name))})
	must(t, err)
	t.Cleanup(func() { must(t, daemon.Stop()) })
	must(t, os.Chmod(dir, 0o711))
	cmd := ctl(t, "NATS_URL="+url, "worker", "--socket", daemon.Socket(), "--name", "judge-1")
	binary, err := os.Open(cmd.Path)
	must(t, err)
	defer func() { _ = binary.Close() }()
	cmd.Path, cmd.ExtraFiles, cmd.Dir = "/proc/self/fd/3", []*os.File{binary}, "/"
	cmd.SysProcAttr.Credential = &syscall.Credential{Uid: nobody, Gid: nobody}
	start(t, cmd).says(ready)

	contains(t, run(t, 0, judge(t, url, doubling)...), "judged on judge-1, as submission ", "accepted: 1 of 1")
	var report api.Report
	must(t, json.Unmarshal([]byte(run(t, 1, judge(t, url, "print(0)", "--json")...)), &report))
	if report.Verdict != api.VerdictWrongAnswer || report.Host != "judge-1" {
		t.Errorf("got %+v", report)
	}
	contains(t, run(t, 2, judge(t, url, doubling, "--image", "none")...), "no worker has that image")

	pkg := t.TempDir()
	for name, text := range map[string]string{
		"problem.yaml": "name: Double\n", "data/secret/1.in": "21\n", "data/secret/1.ans": "42\n", "submissions/accepted/a.py": doubling,
		"input_validators/v.py": "raise SystemExit(2 * int(input()))",
	} {
		write(t, pkg, name, text)
	}
	contains(t, run(t, 0, "verify", "--nats", url, "--cpu", "20s", pkg), "accepts 1 input", "verified: 1 as expected")

	start(t, ctl(t, "status", "--nats", url, "--watch", "--interval", "100ms")).says("+0.0%")
	contains(t, run(t, 0, "status", "--nats", url), "1 of 1 worker ready", "judge-1  ready")
	var o fleet.Overview
	must(t, json.Unmarshal([]byte(run(t, 0, "status", "--nats", url, "--json")), &o))
	if len(o.Workers) != 1 || o.Workers[0].Calibration <= 0 {
		t.Errorf("got %+v", o)
	}

	erase := []string{"submissions", "erase", "--nats", url, "--tenant", "team-7"}
	run(t, 0, judge(t, url, doubling, "--tenant", "team-7")...)
	contains(t, run(t, 2, erase...), "add --yes")
	contains(t, run(t, 0, append(erase, "--yes")...), "erased 1 submission, ")
	contains(t, run(t, 0, "submissions", "erase", "--socket", daemon.Socket(), "--tenant", "team-7", "--yes"), "erased 0 submissions")
}

func TestAnAssignmentIsGradedOnAFleet(t *testing.T) {
	t.Parallel()
	_, url := startNATS(t, "")
	start(t, ctl(t, "worker", "--nats", url)).says(ready)
	dir := t.TempDir()
	write(t, dir, "assignment.yaml", "framework: unittest\nsubmit: a.py\nvisible: {One: 1}\nhidden: {Two: 2}\n")
	write(t, dir, "visible/test.py", "import a, unittest\nclass One(unittest.TestCase):\n def test(self): assert a.x == 1")
	// This one is too large to travel with the request.
	write(t, dir, "hidden/test.py", "import a, unittest\nclass Two(unittest.TestCase):\n def test(self): assert a.x == 2 #"+strings.Repeat("x", 1<<20))
	contains(t, run(t, 1, "judge", "--nats", url, dir, write(t, t.TempDir(), "a.py", "x = 2")), "1 of 2 tests passed, score 2/3")
}

func TestAWorkerWaitsForNATSAndTellsSystemd(t *testing.T) {
	t.Parallel()
	server, url := startNATS(t, "")
	server.Kill()
	contains(t, run(t, 3, "status", "--nats", url), "no servers available")
	start(t, ctl(t, "worker", "--nats", url)).says("waiting for NATS").signal(syscall.SIGTERM).exits(0)

	systemd, err := net.ListenPacket("unixgram", filepath.Join(t.TempDir(), "notify"))
	must(t, err)
	defer func() { _ = systemd.Close() }()
	told := func(want string) {
		t.Helper()
		must(t, systemd.SetDeadline(time.Now().Add(patience)))
		buf := make([]byte, 1024)
		n, _, err := systemd.ReadFrom(buf)
		must(t, err)
		contains(t, string(buf[:n]), want)
	}
	watch := start(t, ctl(t, "status", "--nats", url, "--watch", "--interval", "100ms")).says("waiting for NATS")
	worker := start(t, ctl(t, "NOTIFY_SOCKET="+systemd.LocalAddr().String(), "worker", "--nats", url, "--drain-timeout", "5m"))
	told("STATUS=Waiting")
	must(t, server.Restart(t.Context()))
	told("READY=1")
	watch.says("1 of 1 worker ready")
	worker.signal(syscall.SIGINT).exits(0)
	told("STOPPING=1\nEXTEND_TIMEOUT_USEC=315000000")
	run(t, 1, "status", "--nats", url)
}

// sleeping starts a worker and a judge whose program sleeps, and returns once the daemon has that.
func sleeping(t *testing.T, tenant, drainTimeout string) (worker, judging *process) {
	_, url := startNATS(t, "")
	worker = start(t, ctl(t, "worker", "--nats", url, "--drain-timeout", drainTimeout)).says(ready)
	judging = start(t, ctl(t, judge(t, url, "import time; time.sleep(3)", "--tenant", tenant)...))
	start(t, ctl(t, "status", "--watch", "--interval", "100ms")).says(tenant).signal(syscall.SIGTERM)
	return worker, judging
}

func TestASecondSignalEndsADrain(t *testing.T) {
	t.Parallel()
	worker, _ := sleeping(t, "twice", "1m")
	worker.signal(syscall.SIGTERM).says("msg=draining").signal(syscall.SIGTERM).exits(-1)
}

func TestJudgeSaysThatItsWorkerHasGone(t *testing.T) {
	t.Parallel()
	worker, judging := sleeping(t, "orphan", "0s")
	worker.signal(syscall.SIGTERM).exits(0)
	judging.says("waiting: no worker can serve it")
}

func TestAWorkerWithoutItsDaemonIsNotReady(t *testing.T) {
	t.Parallel()
	_, url := startNATS(t, "")
	worker := start(t, ctl(t, "worker", "--nats", url, "--socket", filepath.Join(t.TempDir(), "none"))).says("cannot reach the daemon")
	start(t, ctl(t, "status", "--nats", url, "--watch", "--interval", "100ms")).says("no_daemon")
	run(t, 1, "status", "--nats", url)
	if log := worker.signal(syscall.SIGTERM).exits(0); strings.Contains(log, ready) {
		t.Errorf("got %s", log)
	}
}

func TestTheGatewayServesBothAPIsFromAFleet(t *testing.T) {
	t.Parallel()
	_, url := startNATS(t, "")
	gateway := start(t, ctl(t, "gateway", "--nats", url, "--listen", "127.0.0.1:0")).says("listens on")
	site := regexp.MustCompile(`http://\S+`).FindString(gateway.output())
	// The output is too long to travel with the result.
	const program = `"print(6 * 7, 'x' * 70000, 'end')"`
	ask := func(judge0, piston int, want ...string) {
		t.Helper()
		for _, c := range []struct {
			path, body string
			status     int
		}{
			{"/submissions?wait=true", `{"language_id":71,"source_code":` + program + `}`, judge0},
			{"/api/v2/execute", `{"language":"python","version":"*","run_timeout":20000,"files":[{"content":` + program + `}]}`, piston},
		} {
			resp, err := http.Post(site+c.path, "application/json", strings.NewReader(c.body))
			must(t, err)
			body, err := io.ReadAll(resp.Body)
			must(t, err)
			must(t, resp.Body.Close())
			if contains(t, string(body), want...); resp.StatusCode != c.status {
				t.Errorf("%s: status %d, want %d", c.path, resp.StatusCode, c.status)
			}
		}
	}
	ask(http.StatusServiceUnavailable, http.StatusServiceUnavailable, "no worker is available")
	start(t, ctl(t, "worker", "--nats", url)).says(ready)
	time.Sleep(50 * time.Millisecond) // A client lists the workers at most every 20 ms.
	ask(http.StatusCreated, http.StatusOK, `"stdout":"42 xxx`, `x end\n"`)

	// A token works at every gateway of the fleet.
	first := gatewaytest.Site{URL: site}
	created := first.Expect(t, "POST /submissions?wait=true", `{"language_id":46,"source_code":"cat","stdin":"in"}`, http.StatusCreated)
	path := " /submissions/" + regexp.MustCompile(`[0-9a-f-]{36}`).FindString(created)
	other := start(t, ctl(t, "gateway", "--nats", url, "--listen", "127.0.0.1:0")).says("listens on")
	second := gatewaytest.Site{URL: regexp.MustCompile(`http://\S+`).FindString(other.output())}
	second.Expect(t, "GET"+path+"?fields=source_code,stdout", "", http.StatusOK, `"source_code":"cat"`, `"stdout":"in"`)
	second.Expect(t, "DELETE"+path, "", http.StatusOK)
	first.Expect(t, "GET"+path, "", http.StatusNotFound)
	first.Expect(t, "POST /run", "{}", http.StatusNotImplemented, "not a fleet")
}
