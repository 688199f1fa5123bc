package callers

import (
	"fmt"
	"strings"
	"testing"

	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/sandboxd/e2e/harness"
)

func TestEachCallerHasItsOwnCopyOfEqualContent(t *testing.T) {
	h := start(t, apart+"[retention]\ninterval = \"1s\"\n")
	first := h.alice.want(200, "POST /v1/files", "equal")
	if second := h.bob.want(200, "POST /v1/files", "equal"); second != first {
		t.Errorf("the second upload gives %s, and the first %s", second, first)
	}
	id := h.admin.upload("equal")
	h.alice.judge(submission("", echo, api.Stored(id)))
	h.alice.want(409, "DELETE"+file(id), nil)
	h.admin.want(204, "DELETE"+file(id), nil)
	h.bob.want(204, "DELETE"+file(id), nil) // Alice's record does not show.
	h.bob.want(404, "GET"+file(id), nil)
	h.alice.want(200, "GET"+file(id), nil)

	// Once a sweep has taken the content of a last copy, it has passed over the other.
	shared, last := h.alice.upload("shared"), h.alice.upload("last")
	h.bob.upload("shared")
	h.alice.want(204, "DELETE"+file(shared), nil)
	h.alice.want(204, "DELETE"+file(last), nil)
	harness.Eventually(t, func() error {
		// A download would count as a use.
		if !strings.Contains(h.Log(), "files=1 ") {
			return fmt.Errorf("no sweep has taken %s", last)
		}
		return nil
	})
	h.root.want(404, "GET"+file(last), nil)
	h.bob.want(200, "GET"+file(shared), nil)

	// An admin without a copy deletes everybody's, and a new upload does not bring theirs back.
	h.admin.want(204, "DELETE"+file(shared), nil)
	h.alice.upload("shared")
	h.bob.want(404, "GET"+file(shared), nil)
}

func TestOutputsBelongToWhoeverRanTheProgram(t *testing.T) {
	h := start(t, apart)
	script := func(name string) string {
		return fmt.Sprintf("yes %s out | head -c 2000000; yes %[1]s err | head -c 2000000 >&2; echo %[1]s >made", name)
	}
	run := func(name string) api.Run {
		return harness.Patient(api.Run{Argv: []string{"/bin/sh", "-c", script(name)}, Collect: []string{"made"}})
	}
	plain := get[api.Result](h.alice, 200, "POST /v1/runs", run("plain"))
	piped := get[api.PipelineResult](h.alice, 200, "POST /v1/pipelines", api.Pipeline{Runs: []api.Run{run("piped")}}).Results[0]
	built := get[api.ExecutionResult](h.alice, 200, "POST /v1/executions", api.Execution{
		Language: "c", Files: map[string]api.Source{"main.c": api.Text(echo)}, Stdin: api.Text(strings.Repeat("x", 2000000)),
	}).Run
	for _, id := range []api.FileID{plain.Stdout.ID, plain.Stderr.ID, plain.Files["made"].ID, piped.Stdout.ID, piped.Files["made"].ID, built.Stdout.ID} {
		h.alice.want(200, "HEAD"+file(id), nil)
		h.bob.want(404, "HEAD"+file(id), nil)
	}
}

func TestATenantOfTheSameNameSharesNothing(t *testing.T) {
	h := start(t, apart)
	both, hers, kept := h.alice.upload("both"), h.alice.upload("hers"), h.alice.upload("kept")
	h.bob.upload("both")
	const key = "Idempotency-Key: k"
	first := h.alice.judge(submission("team", echo, api.Stored(both)), key)
	his := h.bob.judge(submission("team", echo, api.Text("other")), key)
	second := h.alice.judge(submission("team", echo, api.Stored(hers)))
	if his.CompileCached || !second.CompileCached {
		t.Errorf("the build was cached for the other caller: %t; for the same: %t", his.CompileCached, second.CompileCached)
	}
	third := h.alice.judge(submission("team", echo, api.Stored(kept)))
	elsewhere := h.alice.judge(submission("other", echo, api.Stored(kept)))

	harness.Must(t, h.Kill())
	harness.Must(t, h.Restart())
	if again := h.alice.judge(submission("team", echo, api.Stored(both)), key); again.ID != first.ID {
		t.Errorf("a repeat gives %s, want %s", again.ID, first.ID)
	}
	h.bob.want(404, "GET"+file(hers), nil)
	h.alice.wantList("tenant=team", first.ID, second.ID, third.ID)
	h.admin.wantList("tenant=team", first.ID, his.ID, second.ID, third.ID)

	// The count has both of her copies, though the content of one must stay.
	if got := get[api.Erased](h.alice, 200, "DELETE /v1/submissions?tenant=team", nil); got != (api.Erased{Submissions: 3, Files: 2, Builds: 1}) {
		t.Errorf("erased %+v", got)
	}
	h.root.wantList("", his.ID, elsewhere.ID)
	h.root.want(404, "GET"+file(hers), nil)
	h.alice.want(404, "GET"+file(both), nil)
	h.alice.want(200, "GET"+file(kept), nil)
	if !h.bob.judge(submission("team", echo, api.Stored(both))).CompileCached {
		t.Error("her erase took his build")
	}
	h.admin.want(200, "DELETE /v1/submissions?tenant=team", nil)
	h.root.wantList("", elsewhere.ID)
	h.root.want(404, "GET"+file(both), nil)
}

func TestTheSwitchKeepsSubmissionsWithTheirSenders(t *testing.T) {
	h := start(t, together)
	id := h.alice.upload("old")
	const key = "Idempotency-Key: k"
	request := submission("team", echo, api.Stored(id))
	old := h.alice.judge(request, key).ID
	h.bob.wantList("", old)
	if got := h.bob.judge(request, key).ID; got != old {
		t.Errorf("callers that are not kept apart share keys, but got %s for %s", got, old)
	}
	waiting := h.alice.occupy("waiting")

	h = h.switchTo(t, apart)
	h.bob.wantList("")
	h.bob.want(404, "POST /v1/submissions", request, key)
	if status := h.alice.want(200, "GET /v1/status", nil); !strings.Contains(status, `"tenant":"waiting"`) {
		t.Errorf("her unfinished submission is not queued as hers: %s", status)
	}
	h.alice.want(200, "DELETE /v1/submissions/"+waiting, nil)
	if got := h.alice.judge(request, key).ID; got != old {
		t.Errorf("a repeat gives %s, want %s", got, old)
	}
	if !get[api.Comparison](h.alice, 200, "POST /v1/submissions/"+old+"/replay?wait=true", nil).Agree {
		t.Error("the replay differs")
	}
	h.alice.want(404, "GET"+file(id), nil)
	h.admin.want(200, "GET"+file(id), nil)
	h.bob.upload("old")
	his := h.bob.judge(request, key).ID

	h = h.switchTo(t, together)
	h.alice.want(200, "GET /v1/submissions/"+his, nil)
	if got := h.bob.judge(request, key).ID; got != his {
		t.Errorf("a repeat gives %s, want %s", got, his)
	}
	h.alice.want(200, "DELETE /v1/submissions?tenant=team", nil)
	h.bob.want(404, "GET"+file(id), nil)
}

func TestEveryEraseCancelAndDeleteIsLoggedWithItsCaller(t *testing.T) {
	h := start(t, together)
	stored, running := file(h.alice.upload("x"))[1:], "/v1/submissions/"+h.alice.occupy("team")
	workspace := "/v1/workspaces/" + get[api.Workspace](h.bob, 201, "POST /v1/workspaces", nil).ID
	for _, c := range []struct{ path, outcome string }{
		{stored, "done"}, {stored, "not_found"}, {running, "done"}, {workspace, "done"}, {"/v1/submissions?tenant=team", "done"},
	} {
		h.bob.send("DELETE "+c.path, nil)
		want := fmt.Sprintf("path=%s uid=%d outcome=%s", strings.Replace(c.path, "?", " ", 1), h.bob.uid, c.outcome)
		harness.Eventually(t, func() error {
			if !strings.Contains(h.Log(), want) {
				return fmt.Errorf("the log lacks %q", want)
			}
			return nil
		})
	}
}
