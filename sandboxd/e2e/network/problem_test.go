package network

import (
	_ "embed"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/sandboxd/e2e/harness"
)

//go:embed testdata/sockets.c
var socketsSource string

// solution has three equal tests, so that each would meet what an earlier one left.
func solution(network api.Network, steps, answer string) api.Submission {
	test := api.Test{Input: api.Text(""), Answer: api.Text(answer), Args: strings.Fields(steps)}
	return api.Submission{
		Language: "c", Files: map[string]api.Source{"main.c": api.Text(socketsSource)},
		Problem: api.Problem{Network: network, Limits: harness.Patient(api.Run{}).Limits, Tests: []api.Test{test, test, test}},
	}
}

func wantAccepted(t *testing.T, d *harness.Daemon, s api.Submission) *api.Report {
	t.Helper()
	report, err := d.Client.Judge(t.Context(), s)
	harness.Must(t, err)
	if report.Verdict != api.VerdictAccepted {
		t.Fatalf("%s: %s %+v", report.Verdict, report.Message, report.Tests)
	}
	return report
}

func TestAProblemsSocketsStayInTheirBox(t *testing.T) {
	t.Parallel()
	outside := startServer(t)
	abstract, path := fmt.Sprint("@sandboxd-test-", os.Getpid()), filepath.Join(t.TempDir(), "s")
	for _, name := range []string{abstract, path} {
		l, err := net.Listen("unix", name)
		harness.Must(t, err)
		t.Cleanup(func() { _ = l.Close() })
	}
	// An allowlist of this name is still the operator's for runs, and no problem's.
	d := harness.Start(t, fmt.Sprintf("[boxes]\nready = 1\n[networks.unix]\nforward = {80 = %q}\n[networks.lab]\nallow = [%[1]q]\n", outside.address))
	local := fmt.Sprintf("dial %s dial %s dial @own listen @own dial @own listen /tmp/s dial /tmp/s", abstract, path)
	const localAnswer = "ECONNREFUSED ENOENT ECONNREFUSED ok ok ok ok"

	t.Run("none", func(t *testing.T) { wantAccepted(t, d, solution("", "listen @own", "EAFNOSUPPORT")) })
	t.Run("unix", func(t *testing.T) {
		wantAccepted(t, d, solution(api.NetworkUnix, local, localAnswer))
		s := solution(api.NetworkUnix, local+" listen 8000 dial 80", localAnswer+" EAFNOSUPPORT EAFNOSUPPORT")
		s.Problem.Seccomp = "default"
		wantAccepted(t, d, s)
		d.WantLines(t, site{program: d.Compiled(t, source)}.steps("unix", "ask", "80", "hi"), "heard hi")
	})
	t.Run("loopback, and its replay", func(t *testing.T) {
		steps := local + " dial 80 dial " + outside.portText() + " listen 8000 dial 8000"
		first := wantAccepted(t, d, solution(api.NetworkLoopback, steps, localAnswer+" ECONNREFUSED ECONNREFUSED ok ok"))
		again, err := d.Client.Replay(t.Context(), first.ID, api.ReplayRequest{})
		harness.Must(t, err)
		if again, err = d.Client.Wait(t.Context(), again.ID); err != nil || again.Verdict != api.VerdictAccepted {
			t.Errorf("the replay gave %+v, %v", again, err)
		}
	})
	t.Run("two boxes at once", func(t *testing.T) {
		for _, network := range []api.Network{api.NetworkUnix, api.NetworkLoopback} {
			s := solution(network, "listen @own dial @own", "ok ECONNREFUSED")
			s.Problem.TwoSteps, s.Problem.Tests = true, s.Problem.Tests[:1]
			wantAccepted(t, d, s)
		}
	})
	t.Run("an interactor gets none", func(t *testing.T) {
		s := solution(api.NetworkUnix, "listen @own", "")
		s.Problem.Tests = s.Problem.Tests[:1]
		s.Problem.Interactor = &api.Interactor{Kind: api.CheckerKattis, Program: api.Program{Language: "c", Files: map[string]api.Source{
			"main.c": api.Text("int socket(int, int, int), getchar(void); int main(void) { return getchar() == 'o' && socket(1, 1, 0) < 0 ? 42 : 43; }"),
		}}}
		wantAccepted(t, d, s)
	})
	t.Run("refusals", func(t *testing.T) {
		_, err := d.Client.Judge(t.Context(), solution("lab", "", ""))
		wantRefusal(t, err, "problem.network", "none, unix, loopback")
		_, err = d.Client.Run(t.Context(), api.Run{Argv: []string{"true"}, Seccomp: "default+unix"})
		wantRefusal(t, err, "seccomp", "default+unix")
	})
}
