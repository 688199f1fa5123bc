package durability

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	bolt "go.etcd.io/bbolt"

	"github.com/sandboxd/sandboxd/client"
	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/sandboxd/e2e/harness"
)

func TestAcknowledgedWorkOutlivesAKill(t *testing.T) {
	d := harness.Start(t, "")
	finished := wait(t, d, submit(t, d, submission("0")), api.VerdictAccepted)
	occupy(t, d)
	var ids []string
	for i := range 12 {
		s := submission("0")
		s.Problem.Tests[0] = api.Test{Input: api.Stored(d.Upload(t, strings.NewReader(fmt.Sprint(i)))), Answer: api.Text(fmt.Sprint(i))}
		ids = append(ids, submit(t, d, s))
	}
	keyed, err := d.Client.Submit(patient(t), submission("1"), client.WithIdempotencyKey("k"))
	harness.Must(t, err)
	withdrawn := submit(t, d, submission(forever))
	_, err = d.Client.Cancel(patient(t), withdrawn)
	harness.Must(t, err)

	harness.Must(t, d.Kill())
	harness.Must(t, d.Restart())
	var reports []*api.Report
	for _, id := range ids {
		reports = append(reports, wait(t, d, id, api.VerdictAccepted))
	}
	// Neighbours run side by side, so only the ends are sure to keep their order.
	if first, last := reports[0], reports[len(reports)-1]; d.Status(t).Cores.Total <= 4 && last.StartedAt.Before(first.StartedAt) {
		t.Errorf("the last began at %v, before the first at %v", last.StartedAt, first.StartedAt)
	}
	wait(t, d, withdrawn, api.VerdictCancelled)
	if again := wait(t, d, finished.ID, api.VerdictAccepted); encode(t, again) != encode(t, finished) {
		t.Errorf("the result has changed from %s to %s", encode(t, finished), encode(t, again))
	}
	if again, err := d.Client.Submit(patient(t), submission("1"), client.WithIdempotencyKey("k")); err != nil || again.ID != keyed.ID {
		t.Errorf("the repeat gave %+v, %v", again, err)
	}
	_, err = d.Client.Submit(patient(t), submission("2"), client.WithIdempotencyKey("k"))
	if refusal, ok := errors.AsType[*api.Error](err); !ok || refusal.Code != api.CodeKeyReused {
		t.Errorf("another request under the key gave %v", err)
	}
}

func TestAShutdownBreaksStreamsAndLeavesTheWork(t *testing.T) {
	d := harness.Start(t, "")
	occupy(t, d)
	id := submit(t, d, submission("0"))
	raw := http.Client{Transport: &http.Transport{DialContext: func(ctx context.Context, _, _ string) (net.Conn, error) {
		return new(net.Dialer).DialContext(ctx, "unix", d.Socket())
	}}}
	events, err := raw.Get("http://sandboxd/v1/submissions/" + id + "/events")
	harness.Must(t, err)
	defer func() { _ = events.Body.Close() }()
	harness.Must(t, d.Stop())
	if text, err := io.ReadAll(events.Body); !errors.Is(err, io.ErrUnexpectedEOF) || strings.Contains(string(text), `"done"`) {
		t.Errorf("the stream gave %q, %v", text, err)
	}
	harness.Must(t, d.Restart())
	wait(t, d, id, api.VerdictAccepted)
}

func TestWorkThatCanNoLongerBeJudgedSaysWhy(t *testing.T) {
	d := harness.Start(t, "")
	occupy(t, d)
	s := submission("0")
	input := d.Upload(t, strings.NewReader("0"))
	s.Problem.Tests[0].Input = api.Stored(input)
	id := submit(t, d, s)
	harness.Must(t, d.Kill())
	harness.Must(t, os.Remove(filepath.Join(d.Dir, "state/files/synced", strings.TrimPrefix(string(input), "sha256:"))))
	harness.Must(t, d.Restart())
	if report := wait(t, d, id, api.VerdictInternalError); !strings.Contains(report.Message, "is not in the store") || len(report.Tests) != 1 {
		t.Errorf("got %s", encode(t, report))
	}
}

func TestANewerStateDirectoryIsRefusedUntouched(t *testing.T) {
	d := harness.Start(t, "")
	harness.Must(t, d.Stop())
	state := filepath.Join(d.Dir, "state")
	db, err := bolt.Open(filepath.Join(state, "records.db"), 0o600, nil)
	harness.Must(t, err)
	harness.Must(t, db.Update(func(tx *bolt.Tx) error { return tx.Bucket([]byte("meta")).Put([]byte("format"), []byte("99")) }))
	harness.Must(t, db.Close())
	// A start would clear the one and make the other.
	harness.Must(t, os.WriteFile(filepath.Join(state, "files/tmp/left"), nil, 0o600))
	harness.Must(t, os.RemoveAll(filepath.Join(state, "cache")))
	describe := func() string {
		var all strings.Builder
		harness.Must(t, filepath.Walk(state, func(path string, info fs.FileInfo, err error) error {
			if err == nil {
				content, _ := os.ReadFile(path) // Folders and links have none.
				fmt.Fprintln(&all, path, info.Mode(), info.ModTime(), string(content))
			}
			return err
		}))
		return all.String()
	}
	before := describe()
	if err := d.Restart(); err == nil || !strings.Contains(err.Error(), "format 99") {
		t.Errorf("the start gave %v", err)
	}
	if describe() != before {
		t.Error("the state directory has changed")
	}
}

func TestAFullDiskRefusesNewWorkAndKeepsResults(t *testing.T) {
	d := harness.StartOnSmallDisk(t, 16*api.MiB)
	earlier := wait(t, d, submit(t, d, submission("0")), api.VerdictAccepted)
	filler, err := os.Create(d.Process().Path("root" + d.Dir + "/state/filler"))
	harness.Must(t, err)
	defer func() { _ = filler.Close() }()
	if _, err := filler.Write(make([]byte, 17*api.MiB)); err == nil {
		t.Fatal("the disk is not full")
	}
	large := submission("0" + strings.Repeat(" ", 1<<20))
	d.HTTP(t, http.MethodPost, "/v1/submissions", encode(t, large)).WantError(t, http.StatusInsufficientStorage)
	wait(t, d, earlier.ID, api.VerdictAccepted)

	harness.Must(t, filler.Truncate(0))
	wait(t, d, submit(t, d, large), api.VerdictAccepted)
	if list := get[api.SubmissionList](t, d, "/v1/submissions"); len(list.Submissions) != 2 {
		t.Errorf("got %+v", list)
	}
}
