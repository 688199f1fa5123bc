package records

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/sandboxd/internal/owner"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func open(t *testing.T, dir string) *DB {
	t.Helper()
	db, err := Open(dir)
	must(t, err)
	t.Cleanup(func() { must(t, db.Close()) })
	return db
}

// add stores a submission that names a file called as it is, and the file "shared".
func add(t *testing.T, db *DB, id, tenant, source string) Head {
	t.Helper()
	request, err := Encode(&api.Submission{
		Tenant: tenant, Files: map[string]api.Source{"a": api.Text(source), "b": api.Stored(api.FileID(id))},
		Problem: api.Problem{Tests: []api.Test{{Input: api.Stored("shared")}}},
	})
	must(t, err)
	head, err := db.Add(Head{Summary: api.Summary{ID: id, Tenant: tenant}, Key: "key " + id}, request)
	must(t, err)
	return head
}

func finish(t *testing.T, db *DB, id string) {
	t.Helper()
	must(t, db.Finish(id, &Outcome{Report: api.Report{ID: id, State: api.StateDone, FinishedAt: time.Now()}, Builds: []string{"build"}}))
}

func listed(t *testing.T, db *DB, q Query) (ids, next string) {
	t.Helper()
	list, err := db.List(q)
	must(t, err)
	for _, summary := range list.Submissions {
		ids += summary.ID
	}
	return ids, list.Next
}

func needed(t *testing.T, db *DB) string {
	t.Helper()
	var files []api.FileID
	must(t, db.Files(func(id api.FileID) bool {
		files = append(files, id)
		return true
	}))
	return fmt.Sprint(distinct(files))
}

func TestARequestComesBackAsItWasSent(t *testing.T) {
	sent := &api.Submission{Language: "c", Files: map[string]api.Source{"a": api.Text("\xff").AsExecutable()}, Problem: api.Problem{
		Limits:  api.Limits{CPU: api.Duration(1500 * time.Microsecond)},
		Checker: api.Checker{TokenOptions: api.TokenOptions{FloatAbsoluteTolerance: new(0.0)}},
		Tests:   []api.Test{{Input: api.Text(""), Answer: api.Source{Base64: []byte{}}, Hidden: true}},
	}}
	request, err := Encode(sent)
	must(t, err)
	db := open(t, t.TempDir())
	_, err = db.Add(Head{Summary: api.Summary{ID: "a"}}, request)
	must(t, err)
	if got, err := db.Request("a"); err != nil || !reflect.DeepEqual(got.Submission, sent) {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestWritesThatWaitShareACommitAndFailAlone(t *testing.T) {
	db := open(t, t.TempDir())
	for _, faulty := range []bool{false, true} {
		entered, release := make(chan struct{}), make(chan struct{})
		var all sync.WaitGroup
		all.Go(func() {
			_ = db.update("hold", func(tables) error {
				close(entered)
				<-release
				return nil
			})
		})
		<-entered
		commits, errs := make([]int, 8), make([]error, 8)
		for i := range commits {
			all.Go(func() {
				errs[i] = db.update("write", func(t tables) error {
					if commits[i] = t.tx.ID(); faulty && i == 3 {
						return ErrNotFound
					}
					return nil
				})
			})
		}
		for waiting := 0; waiting < len(commits); runtime.Gosched() {
			db.mu.Lock()
			waiting = len(db.pending)
			db.mu.Unlock()
		}
		close(release)
		all.Wait()
		for i, err := range errs {
			if (err != nil) != (faulty && i == 3) || !faulty && commits[i] != commits[0] {
				t.Errorf("write %d: %v, in commits %v", i, err, commits)
			}
		}
	}
}

func TestAKeyIsTakenOnceAndTheFirstResultStands(t *testing.T) {
	db := open(t, t.TempDir())
	add(t, db, "a", "red", "")
	if _, err := db.Add(Head{Summary: api.Summary{ID: "b", Tenant: "red"}, Key: "key a"}, &Request{}); !errors.Is(err, ErrKeyTaken) {
		t.Errorf("got %v", err)
	}
	for _, verdict := range []api.Verdict{api.VerdictAccepted, api.VerdictCancelled} {
		must(t, db.Finish("a", &Outcome{Report: api.Report{Verdict: verdict}}))
	}
	if report, err := db.Report("a"); report.Verdict != api.VerdictAccepted {
		t.Errorf("got %+v, %v", report, err)
	}
}

func TestPagesStayInPlaceWhileRecordsComeAndGo(t *testing.T) {
	db := open(t, t.TempDir())
	var at []time.Time
	for i, id := range strings.Split("abcdef", "") {
		at = append(at, add(t, db, id, []string{"", "red"}[i%2], "").SubmittedAt)
	}
	for want, q := range map[string]Query{
		"abcdef": {}, "ace": {Tenant: new("")}, "": {Tenant: new("re")}, "bc": {Since: at[1], Until: at[3]},
		"df": {Tenant: new("red"), Since: at[2], Until: time.Date(9999, 1, 1, 0, 0, 0, 0, time.UTC), Limit: 2},
	} {
		if got, next := listed(t, db, q); got != want || next != "" {
			t.Errorf("got %q and cursor %q, want %q", got, next, want)
		}
	}
	first, next := listed(t, db, Query{Limit: 2})
	finish(t, db, "a")
	finish(t, db, "c")
	_, err := db.Erase(owner.Everyone, "")
	must(t, err)
	add(t, db, "g", "", "")
	if rest, _ := listed(t, db, Query{Cursor: next}); first != "ab" || rest != "defg" {
		t.Errorf("got %q, then %q", first, rest)
	}
	if _, err := db.List(Query{Cursor: "abcd"}); !errors.Is(err, ErrBadCursor) {
		t.Errorf("got %v", err)
	}
}

func TestAViewerReachesItsRecordsAcrossManyOfOthers(t *testing.T) {
	db := open(t, t.TempDir())
	request, err := Encode(&api.Submission{})
	must(t, err)
	store := func(id string, uid uint32) {
		if _, err := db.Add(Head{Summary: api.Summary{ID: id}, Caller: api.Caller{UID: uid}}, request); err != nil {
			t.Error(err)
		}
	}
	store("a", 7)
	var others sync.WaitGroup
	for i := range api.MaxListLimit + 1 {
		others.Go(func() { store(fmt.Sprint(i), 8) })
	}
	others.Wait()
	store("b", 7)
	first, next := listed(t, db, Query{Viewer: owner.Of(7), Limit: 1})
	if rest, end := listed(t, db, Query{Viewer: owner.Of(7), Limit: 1, Cursor: next}); first != "a" || rest != "b" || end != "" {
		t.Errorf("got %q, then %q and cursor %q", first, rest, end)
	}
	for _, id := range []string{"a", "0", "b"} {
		finish(t, db, id)
	}
	if gone, err := db.Erase(owner.Of(7), ""); gone.Submissions != 2 || err != nil {
		t.Errorf("erased %+v, %v", gone, err)
	}
}

func TestExpiryTakesTheOldestFinishedOnly(t *testing.T) {
	db := open(t, t.TempDir())
	for _, id := range strings.Split("abcde", "") {
		add(t, db, id, "", strings.Repeat(id, 1<<20))
	}
	finish(t, db, "c")
	between := time.Now()
	for _, id := range []string{"b", "d", "e"} {
		finish(t, db, id)
	}
	for _, step := range []struct {
		before   time.Time
		maxBytes api.Size
		want     string
	}{{want: "abcde"}, {before: between, want: "abde"}, {maxBytes: 3500 * api.KiB, want: "ade"}, {maxBytes: 1, want: "a"}} {
		had, _ := listed(t, db, Query{})
		count, err := db.Expire(step.before, step.maxBytes)
		if got, _ := listed(t, db, Query{}); err != nil || got != step.want || count != len(had)-len(got) {
			t.Errorf("%+v left %q and counted %d, %v", step, got, count, err)
		}
	}
	if got := needed(t, db); got != "[a shared]" {
		t.Errorf("still needed: %s", got)
	}
}

func TestSingleRunsMakeRoomBeforeOlderRecords(t *testing.T) {
	db := open(t, t.TempDir())
	add(t, db, "a", "", strings.Repeat("a", 1<<20))
	finish(t, db, "a")
	for id, age := range map[string]time.Duration{"b": 2 * timeToRead, "c": 0} {
		request, err := Encode(&api.Submission{Run: &api.SingleRun{Memo: strings.Repeat(id, 1<<20)}})
		must(t, err)
		_, err = db.Add(Head{Summary: api.Summary{ID: id}, SingleRun: true}, request)
		must(t, err)
		must(t, db.Finish(id, &Outcome{Report: api.Report{ID: id, State: api.StateDone, FinishedAt: time.Now().Add(-age)}}))
	}
	for _, step := range []struct {
		maxBytes api.Size
		want     string
	}{{2500 * api.KiB, "ac"}, {1500 * api.KiB, "c"}} {
		_, err := db.Expire(time.Time{}, step.maxBytes)
		if got, _ := listed(t, db, Query{}); err != nil || got != step.want {
			t.Errorf("%+v left %q, %v", step, got, err)
		}
	}
}

func TestErasingLeavesNoByteOfATenant(t *testing.T) {
	dir := t.TempDir()
	db := open(t, dir)
	add(t, db, "other", "blue", "kept")
	const count = scanBatch + 2
	var all sync.WaitGroup
	for i := range count {
		all.Go(func() {
			add(t, db, fmt.Sprint(i), "secret team", strings.Repeat("secret", 20*i))
			finish(t, db, fmt.Sprint(i))
		})
	}
	all.Wait()
	gone, err := db.Erase(owner.Everyone, "secret team")
	if err != nil || gone.Submissions != count || len(gone.Files) != count+1 || !slices.Equal(gone.Builds, []string{"build"}) {
		t.Errorf("got %+v, %v", gone, err)
	}
	must(t, db.Close())
	if content, err := os.ReadFile(db.path); err != nil || bytes.Contains(content, []byte("secret")) {
		t.Errorf("the file still has the tenant's data, or: %v", err)
	}
	db = open(t, dir)
	if request, err := db.Request("other"); err != nil || len(request.Problem.Tests) != 1 || needed(t, db) != "[other shared]" {
		t.Errorf("the other tenant has %+v, %v", request, err)
	}
	finish(t, db, "other")
	_, err = db.Erase(owner.Everyone, "blue")
	must(t, err)
	must(t, db.view("count", func(in tables) error {
		for _, name := range append(buckets(), needBucket) {
			if key, _ := in.in(name).Cursor().First(); key != nil && name != metaBucket {
				t.Errorf("%s still has %q", name, key)
			}
		}
		return nil
	}))
}
