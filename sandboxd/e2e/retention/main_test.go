// Package retention_test checks what real daemons keep, drop and erase.
package retention_test

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/sandboxd/sandboxd/client"
	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/sandboxd/e2e/harness"
)

// eager sweeps all the time, with little grace.
const eager = "[retention]\ninterval = '100ms'\ngrace = '1s'\n"

// echo repeats its input, or hangs if that starts with H. The mark ends up
// in its source, its executable and its diagnostics.
func echo(mark string) string {
	return `#warning ` + mark + `
long read(int, void *, unsigned long), write(int, const void *, unsigned long);
int pause(void);
const char *volatile mark = "` + mark + `";
int main(void) {
	char in[256];
	long n = read(0, in, sizeof in);
	if (in[0] == 'H') pause();
	return write(1, in, n) != n;
}`
}

func submission(tenant string, source api.Source, tests ...api.FileID) api.Submission {
	s := api.Submission{Language: "c", Tenant: tenant, Files: map[string]api.Source{"main.c": source}}
	s.Problem.Limits.Wall = api.Duration(2 * harness.Patience())
	for _, id := range tests {
		s.Problem.Tests = append(s.Problem.Tests, api.Test{Input: api.Stored(id), Answer: api.Stored(id)})
	}
	return s
}

func patient(t *testing.T) context.Context {
	ctx, cancel := context.WithTimeout(t.Context(), harness.Patience())
	t.Cleanup(cancel)
	return ctx
}

func accepted(t *testing.T, d *harness.Daemon, s api.Submission) *api.Report {
	t.Helper()
	report, err := d.Client.Judge(patient(t), s)
	harness.Must(t, err)
	if report.Verdict != api.VerdictAccepted {
		t.Fatalf("got %+v", report)
	}
	return report
}

func upload(t *testing.T, d *harness.Daemon, content string) api.FileID {
	t.Helper()
	return d.Upload(t, strings.NewReader(content))
}

// state is the daemon's state directory, also when only the daemon has it mounted.
func state(d *harness.Daemon) string { return d.Process().Path("root") + filepath.Join(d.Dir, "state") }

// stored looks on the disk, because asking the daemon would count as a use.
func stored(d *harness.Daemon, id api.FileID) bool {
	found, _ := filepath.Glob(filepath.Join(state(d), "files/*", strings.TrimPrefix(string(id), "sha256:")))
	return len(found) > 0
}

func awaitSwept(t *testing.T, d *harness.Daemon, id api.FileID) {
	t.Helper()
	harness.Eventually(t, func() error {
		if stored(d, id) {
			return fmt.Errorf("%s is still stored", id)
		}
		return nil
	})
}

func forgotten(t *testing.T, d *harness.Daemon, id string) bool {
	t.Helper()
	_, err := d.Client.Report(t.Context(), id)
	if !errors.Is(err, client.ErrNotFound) {
		harness.Must(t, err)
	}
	return err != nil
}

// holding lists the files in the state directory that contain mark.
func holding(t *testing.T, d *harness.Daemon, mark string) (paths []string) {
	t.Helper()
	harness.Must(t, filepath.WalkDir(state(d), func(path string, e fs.DirEntry, err error) error {
		var content []byte
		if err == nil && e.Type().IsRegular() {
			content, err = os.ReadFile(path)
		}
		if bytes.Contains(content, []byte(mark)) {
			paths = append(paths, path)
		}
		if errors.Is(err, fs.ErrNotExist) {
			return nil
		}
		return err
	}))
	return paths
}

func erase(t *testing.T, d *harness.Daemon, tenant string) (erased api.Erased) {
	t.Helper()
	reply := d.HTTP(t, "DELETE", "/v1/submissions?tenant="+tenant, "")
	if reply.Code != 200 {
		t.Fatalf("got %+v", reply)
	}
	harness.Must(t, json.Unmarshal([]byte(reply.Body), &erased))
	return erased
}

// reload replaces the configuration, so that short ages start only once a test is set up.
func reload(t *testing.T, d *harness.Daemon, config string) {
	t.Helper()
	harness.Must(t, os.WriteFile(filepath.Join(d.Dir, "e2e.toml"), []byte(config), 0o600))
	harness.Must(t, syscall.Kill(d.Process().PID, syscall.SIGHUP))
}
