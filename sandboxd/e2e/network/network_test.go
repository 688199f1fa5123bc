package network

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/client/private/privatetest"
	"github.com/sandboxd/sandboxd/sandboxd/e2e/harness"
)

func TestLoopbackIsTheBoxsOwn(t *testing.T) {
	t.Parallel()
	s := startSite(t)
	s.WantLines(t, s.steps("", "listen", "8000"), "EAFNOSUPPORT")
	// A namespace that was used again would still hold the port, for a closed connection.
	for _, policy := range []string{"default", "default", "default", "strict", "compile"} {
		run := s.steps(api.NetworkLoopback, "ask", s.listed.portText(), "hi", "listen", "8000", "tell", "8000", "hi", "env", "http_proxy")
		run.Seccomp = policy
		s.WantLines(t, run, "ECONNREFUSED", "ok", "ok", "unset")
	}
	if result := s.Run(t, s.steps(api.NetworkLoopback)); result.Network != nil {
		t.Errorf("got a report without an allowlist: %+v", result.Network)
	}

	// Unbounded, these connections take several hundred MiB. The kernel lets each pass the limit by a packet.
	run := s.steps(api.NetworkLoopback, "hoard", "8000", "100")
	run.Limits.Memory = 16 * api.MiB
	if result := s.Run(t, run); result.Status != api.StatusMemoryLimit {
		harness.WantStatus(t, result, api.StatusOK)
		if held, err := strconv.Atoi(strings.TrimSpace(result.Stdout.String())); err != nil || held > 48 {
			t.Errorf("socket buffers took %d MiB under a limit of 16: %v", held, err)
		}
	}
}

func TestAllowlistLetsThroughWhatItListsAndNoMore(t *testing.T) {
	t.Parallel()
	s := startSite(t)

	t.Run("proxy and forwarded port", func(t *testing.T) {
		result := s.Run(t, s.steps("lab", "env", "HTTPS_PROXY", "ask", "3128", s.listed.connect()+"one",
			"ask", "3128", s.other.connect(), "ask", s.listed.portText(), "direct", "ask", "80", "two", "tell", "80", "last"))
		harness.WantStatus(t, result, api.StatusOK)
		const printed = "http://127.0.0.1:3128\nheard one\nsandboxd: not on the allowlist\nECONNREFUSED\nheard two\nok\n"
		if got := result.Stdout.String(); got != printed {
			t.Errorf("got %q, want %q", got, printed)
		}
		want := &api.NetworkReport{Allowed: 3, Refused: 1, Sent: 10, Received: 28, Attempts: []api.NetworkAttempt{
			{Host: "127.0.0.1", Port: s.listed.port, Address: "127.0.0.1", Allowed: true, Count: 3},
			{Host: "127.0.0.1", Port: s.other.port, Reason: "not on the allowlist", Count: 1},
		}}
		if !reflect.DeepEqual(result.Network, want) || len(s.listed.heard) != 3 || len(s.other.heard) != 0 {
			t.Errorf("the servers heard %d and %d; got %+v\nwant %+v", len(s.listed.heard), len(s.other.heard), result.Network, want)
		}
	})

	t.Run("command line", func(t *testing.T) {
		ctl, err := privatetest.Binary("sandboxctl")
		harness.Must(t, err)
		program, err := harness.Compile(source)
		harness.Must(t, err)
		output, err := exec.Command(ctl, "--socket", s.Socket(), "run", "--network", "lab", "--file", "net="+program,
			"--", "./net", "ask", "3128", s.other.connect()).CombinedOutput()
		if err != nil || !strings.Contains(string(output), "  refused "+s.other.address+": not on the allowlist\n") {
			t.Errorf("got %v:\n%s", err, output)
		}
	})

	t.Run("refusals", func(t *testing.T) {
		_, err := s.Client.Run(t.Context(), s.steps("nowhere"))
		wantRefusal(t, err, "network", "none, loopback, lab")
		_, err = s.Client.RunPipeline(t.Context(), api.Pipeline{Runs: []api.Run{s.steps("lab")}})
		wantRefusal(t, err, "runs[0].network", "no network")
	})

	t.Run("reload", func(t *testing.T) {
		config := fmt.Sprintf("[boxes]\nready = 1\n[networks.next]\nforward = {80 = %q}\n", s.other.address)
		harness.Must(t, os.WriteFile(filepath.Join(s.Dir, "e2e.toml"), []byte(config), 0o600))
		harness.Must(t, syscall.Kill(s.PID(), syscall.SIGHUP))
		harness.Eventually(t, func() error {
			if names := s.Status(t).Networks; !slices.Equal(names, []string{"none", "loopback", "next"}) {
				return fmt.Errorf("the networks are %q", names)
			}
			return nil
		})
		s.WantLines(t, s.steps("next", "ask", "80", "hi"), "heard hi")
		_, err := s.Client.Run(t.Context(), s.steps("lab"))
		wantRefusal(t, err, "network", "none, loopback, next")
	})
}

func wantRefusal(t *testing.T, err error, field, text string) {
	t.Helper()
	if refusal, ok := errors.AsType[*api.Error](err); !ok || refusal.Field != field || !strings.Contains(refusal.Message, text) {
		t.Errorf("got %v, want a refusal of %s with %q", err, field, text)
	}
}
