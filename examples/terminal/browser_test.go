//go:build browser

package main

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/sandboxd/sandboxd/client"
	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/client/private"
	"github.com/sandboxd/sandboxd/client/private/privatetest"
)

const testToken = "the-secret-of-the-course"

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// startGateway runs sandboxctl gateway, and returns its address and a function that kills it.
func startGateway(socket, config, listen string) (address string, kill func(), _ error) {
	binary, err := privatetest.Binary("sandboxctl")
	if err != nil {
		return "", nil, err
	}
	cmd := exec.Command(binary, "gateway", "--socket", socket, "--config", config, "--listen", listen)
	stderr, err := cmd.StderrPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		return "", nil, err
	}
	kill = func() { _, _ = cmd.Process.Kill(), cmd.Wait() }
	line, _ := bufio.NewReader(stderr).ReadString('\n')
	_, address, listens := strings.Cut(strings.TrimSpace(line), "listens on http://")
	if !listens {
		kill()
		return "", nil, fmt.Errorf("the gateway said %q", line)
	}
	return address, kill, nil
}

func TestThePageKeepsItsShellInARealBrowser(t *testing.T) {
	chromium, err := exec.LookPath(cmp.Or(os.Getenv("SANDBOXD_TEST_CHROMIUM"), "chromium"))
	must(t, err)
	daemon, err := privatetest.Start(t.Context(), private.Options{})
	must(t, err)
	defer func() { must(t, daemon.Stop()) }()
	c := client.New(daemon.Socket())
	defer c.Close()
	workspace, err := c.CreateWorkspace(t.Context(), api.WorkspaceSpec{Tenant: "course"})
	must(t, err)

	config := filepath.Join(t.TempDir(), "gateway.toml")
	must(t, os.WriteFile(config, fmt.Appendf(nil, "[[token]]\ntenant = 'course'\nsecret = %q\nterminals = true\n", testToken), 0o600))
	address, kill, err := startGateway(daemon.Socket(), config, "127.0.0.1:0")
	must(t, err)
	var mu sync.Mutex
	defer func() {
		mu.Lock()
		defer mu.Unlock()
		kill()
	}()
	restarter := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		mu.Lock()
		defer mu.Unlock()
		kill()
		if _, next, err := startGateway(daemon.Socket(), config, address); err != nil {
			t.Error(err)
			w.WriteHeader(http.StatusInternalServerError)
		} else {
			kill = next
		}
	}))
	defer restarter.Close()

	server := httptest.NewUnstartedServer(nil)
	s := site{origin: "http://" + server.Listener.Addr().String(), gateway: "http://" + address, token: testToken, workspace: workspace.ID}
	handler, student, watcher, err := s.handler()
	must(t, err)
	server.Config.Handler = handler
	server.Start()
	defer server.Close()
	if out, err := exec.CommandContext(t.Context(), "node", "browser_test.js", chromium, student, watcher, restarter.URL).CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}

	recording, err := c.Recording(t.Context(), workspace.ID, "main")
	must(t, err)
	defer func() { _ = recording.Close() }()
	cast, err := io.ReadAll(recording)
	must(t, err)
	for _, part := range []string{"first-42", "reloaded-42", "partner-42", "returned-42"} {
		if !strings.Contains(string(cast), part) {
			t.Errorf("the recording lacks %s:\n%s", part, cast)
		}
	}
}
