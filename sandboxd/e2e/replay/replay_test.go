package replay_test

import (
	"archive/zip"
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/sandboxd/sandboxd/client"
	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/sandboxd/e2e/harness"
)

func TestReplayUsesTheOriginalImageAfterTheTagHasMoved(t *testing.T) {
	d := harness.Start(t, "")
	a := importImage(t, d, "A")
	original := judge(t, d, "", "A", api.VerdictAccepted)
	importImage(t, d, "B")
	harness.Must(t, d.Stop())
	harness.Must(t, d.Restart())
	judge(t, d, "", "A", api.VerdictWrongAnswer)

	ctl(t, d, 0, []string{"replay", original.ID}, "the verdicts agree", "the environment is the same")
	reply := d.HTTP(t, http.MethodPost, "/v1/submissions/"+original.ID+"/replay?wait=true", "")
	var comparison api.Comparison
	harness.Must(t, json.Unmarshal([]byte(reply.Body), &comparison))
	record, err := d.Client.Record(t.Context(), comparison.Replay.ID)
	harness.Must(t, err)
	if !comparison.Agree || record.ReplayOf != original.ID || record.Report.Image != a || record.Report.Verdict != api.VerdictAccepted {
		t.Errorf("got %s and the record %+v", reply.Body, record)
	}
	d.HTTP(t, http.MethodGet, "/v1/submissions/"+original.ID+"/comparison", "").WantError(t, http.StatusNotFound)

	if err := d.Client.RemoveImage(t.Context(), string(a), false); !errors.Is(err, client.ErrInUse) {
		t.Fatalf("removing an image that records need: %v", err)
	}
	harness.Must(t, d.Client.RemoveImage(t.Context(), string(a), true))
	ctl(t, d, 2, []string{"replay", original.ID}, string(a), "gone")
	_, err = d.Client.Comparison(t.Context(), record.ID)
	harness.Must(t, err)
}

func TestBundleReplaysOnAnotherDaemonUnderTheOriginalLimits(t *testing.T) {
	here, there := harness.Start(t, ""), harness.Start(t, "[limits.default]\nmemory = \"96MiB\"\nprocesses = 3\n[limits.max]\ncpu = \"20s\"\n")
	a := importImage(t, here, "A")
	original := judge(t, here, "", "A", api.VerdictAccepted)
	bare, full := filepath.Join(t.TempDir(), "bare.zip"), filepath.Join(t.TempDir(), "full.zip")
	ctl(t, here, 0, []string{"replay", original.ID, "--export", bare})
	ctl(t, here, 0, []string{"replay", original.ID, "--export", full, "--with-image"})

	ctl(t, there, 2, []string{"replay", bare}, string(a), "--with-image")
	ctl(t, there, 0, []string{"replay", full}, "the verdicts agree", "the environment is the same")
	ctl(t, there, 0, []string{"replay", bare}, "the verdicts agree")
	if fresh := there.HTTP(t, http.MethodGet, "/v1/submissions", ""); strings.Count(fresh.Body, original.ID) != 2 {
		t.Errorf("the replays do not name their original: %s", fresh.Body)
	}

	for _, c := range []struct {
		old, new string
		status   int
		want     string
	}{
		{secret, "another input", 2, "does not match its hash"},
		{`"text":"A"`, `"text":"B"`, 2, "not that of its record"},
		{`"version":1`, `"version":2`, 2, "version 2"},
		{`"cpu_ms":10000`, `"cpu_ms":30000`, 2, "can no longer be had"},
		{`"verdict":"accepted"`, `"verdict":"time_limit"`, 1, "time_limit -> accepted"},
		{`"kernel":"`, `"kernel":"old-`, 0, "changed: kernel: old-"},
	} {
		ctl(t, there, c.status, []string{"replay", edited(t, bare, c.old, c.new)}, c.want)
	}
}

func TestABundleKeepsTheProblemsNetwork(t *testing.T) {
	d := harness.Start(t, "")
	original, err := d.Client.Judge(t.Context(), api.Submission{
		Language: "python", Files: map[string]api.Source{"main.py": api.Text("import socket; socket.create_server(('127.0.0.1', 0))")},
		Problem: api.Problem{Network: api.NetworkLoopback, Tests: []api.Test{{Input: api.Text(""), Answer: api.Text("")}}},
	})
	if harness.Must(t, err); original.Verdict != api.VerdictAccepted {
		t.Fatalf("got %+v", original)
	}
	bundle := filepath.Join(t.TempDir(), "bundle.zip")
	ctl(t, d, 0, []string{"replay", original.ID, "--export", bundle})
	ctl(t, d, 0, []string{"replay", bundle}, "the verdicts agree")
}

func TestASingleRunReplaysFromABundle(t *testing.T) {
	here, there := harness.Start(t, ""), harness.Start(t, "")
	importImage(t, here, "A")
	original, err := here.Client.Judge(t.Context(), api.Submission{
		Language: "toy", Image: "contest", Files: map[string]api.Source{"main.toy": api.Text("version")},
		Run: &api.SingleRun{Stdin: api.Stored(here.Upload(t, strings.NewReader("in"))), Answer: api.Stored(here.Upload(t, strings.NewReader("A")))},
	})
	harness.Must(t, err)
	bundle := filepath.Join(t.TempDir(), "run.zip")
	ctl(t, here, 0, []string{"replay", original.ID, "--export", bundle, "--with-image"})
	ctl(t, there, 0, []string{"replay", bundle}, "the verdicts agree", "accepted")
}

// edited copies a bundle, with text replaced in every entry.
func edited(t *testing.T, path, old, replacement string) string {
	t.Helper()
	in, err := zip.OpenReader(path)
	harness.Must(t, err)
	defer func() { _ = in.Close() }()
	var out bytes.Buffer
	w := zip.NewWriter(&out)
	for _, entry := range in.File {
		r, err := entry.Open()
		harness.Must(t, err)
		content, err := io.ReadAll(r)
		harness.Must(t, err)
		copied, err := w.Create(entry.Name)
		harness.Must(t, err)
		_, err = io.WriteString(copied, strings.ReplaceAll(string(content), old, replacement))
		harness.Must(t, err)
	}
	harness.Must(t, w.Close())
	path = filepath.Join(t.TempDir(), "edited.zip")
	harness.Must(t, os.WriteFile(path, out.Bytes(), 0o600))
	return path
}

func TestRejudgeListsWhatChangedAndLeavesOriginalsAlone(t *testing.T) {
	d := harness.Start(t, "")
	importImage(t, d, "A")
	inA := judge(t, d, "red", "A", api.VerdictAccepted)
	importImage(t, d, "B")
	inB := judge(t, d, "blue", "A", api.VerdictWrongAnswer)
	corrected := t.TempDir()
	harness.Must(t, os.WriteFile(filepath.Join(corrected, "1.in"), nil, 0o600))
	harness.Must(t, os.WriteFile(filepath.Join(corrected, "1.ans"), []byte("B\n"), 0o600))
	rejudge := func(args ...string) []string { return append([]string{"rejudge", corrected, "--cpu", "10s"}, args...) }

	ctl(t, d, 2, rejudge(), "2 submissions whose problem has no name", "--all")
	ctl(t, d, 2, rejudge("--tenant", "red"), "1 submission whose problem has no name")
	if out := ctl(t, d, 0, rejudge("--all", "--tenant", "red", "--dry-run"), inA.ID); strings.Contains(out, inB.ID) {
		t.Errorf("another tenant's submission is chosen:\n%s", out)
	}
	ctl(t, d, 0, rejudge("--all"), inA.ID+"  accepted -> wrong_answer", inB.ID+"  wrong_answer -> accepted", "2 of 2; 2 changed")
	record, err := d.Client.Record(t.Context(), inB.ID)
	harness.Must(t, err)
	ctl(t, d, 0, rejudge("--tenant", "blue", "--problem-hash", string(record.ProblemHash)), "1 of 1")
	ctl(t, d, 0, rejudge("--all", "--tenant", "red"), "1 of 1; 0 changed")
	ctl(t, d, 0, rejudge(inA.ID), "1 of 1")

	verdicts := map[string]api.Verdict{inA.ID: inA.Verdict, inB.ID: inB.Verdict}
	tenants := map[string]string{inA.ID: "red", inB.ID: "blue"}
	for s, err := range d.Client.Submissions(t.Context(), client.Filter{}) {
		harness.Must(t, err)
		if s.ReplayOf == "" && s.Verdict != verdicts[s.ID] || s.ReplayOf != "" && (s.Priority != api.PriorityBatch || s.Tenant != tenants[s.ReplayOf]) {
			t.Errorf("unexpected submission %+v", s)
		}
	}
}
