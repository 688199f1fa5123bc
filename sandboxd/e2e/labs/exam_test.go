//go:build labs

package labs

import (
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"os"
	"strings"
	"testing"

	"github.com/sandboxd/sandboxd/client"
	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/sandboxd/e2e/harness"
)

const exam = "../../../examples/exam/"

func TestTheExampleExam(t *testing.T) {
	if !canBoot(t) {
		return
	}
	adopt(t, "exam")
	adopt(t, "bob")
	alice := adopt(t, "alice")
	host(t, exam+"prepare.sh", "alice", "bob")

	// She types the repair that the README gives.
	readme, err := os.ReadFile(exam + "README.md")
	harness.Must(t, err)
	repair := strings.Replace(strings.TrimPrefix(strings.Split(string(readme), "```")[3], "sh\n"), "journalctl", "journalctl --no-pager", 1)
	alice.want("cat TASK | wc -l", "1")
	started := alice.describe().StartedAt
	viewer, err := shared.Client.StartTerminal(t.Context(), "alice", api.TerminalSpec{Name: "main", Record: true},
		client.ViewerStreams{Stdin: strings.NewReader(repair)})
	harness.Must(t, err)
	_, err = viewer.Wait()
	harness.Must(t, err)
	alice.awaitReboot(started)
	alice.want(until("curl -s localhost:8000 >/dev/null")+"sync", "")

	harness.Must(t, errors.Join(shared.Kill(), shared.Restart()))
	if got := host(t, exam+"grade.sh", "alice", "bob"); got != "alice 3\nbob 0" {
		t.Errorf("the grades are %q", got)
	}
	if cast := host(t, "sandboxctl", "workspace", "recording", "alice", "main"); !strings.Contains(cast, "Created symlink") {
		t.Errorf("the recording is %s", cast)
	}

	alice.want(until("curl -s localhost:8000 >/dev/null"), "")
	web := http.Client{Transport: &http.Transport{DialContext: func(ctx context.Context, _, _ string) (net.Conn, error) {
		return shared.Client.DialWorkspace(ctx, "alice", 8000)
	}}}
	reply, err := web.Get("http://alice/")
	harness.Must(t, err)
	if quote, err := io.ReadAll(reply.Body); errors.Join(err, reply.Body.Close()) != nil || !strings.Contains(string(quote), "off and on") {
		t.Errorf("got %q, %v", quote, err)
	}
}
