package openapi

import (
	"fmt"
	"net/http"
	"os/exec"
	"testing"

	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/sandboxd/e2e/harness"
)

const (
	// One test passes and one does not, so that the report has its details.
	judged = `{"language":"python","tenant":"t","priority":"batch","files":{"a.py":{"text":"print(input())"}},
		"problem":{"limits":{"cpu_ms":20000},"checker":{"kind":"tokens","float_absolute_tolerance":0.1},
		"groups":[{"name":"g","points":2.5,"rule":"sum"}],
		"tests":[{"group":"g","input":{"text":"1"},"answer":{"text":"1"},"hidden":true},
		         {"group":"g","input":{"base64":"Mg=="},"answer":{"text":"3"}}]}}`
	interactive = `{"language":"python","files":{"a.py":{"text":"print(input())"}},
		"problem":{"tests":[{"input":{"text":""}}],"interactor":{"kind":"kattis","language":"python","transcript_bytes":100,
		"files":{"i.py":{"text":"print(1, flush=True); input(); exit(42)"}}}}}`
	asleep = `{"language":"python","files":{"a.py":{"text":"import time; time.sleep(600)"}},
		"problem":{"tests":[{"input":{"text":""},"answer":{"text":""}}]}}`
)

func TestEveryOperationBehavesAsDescribed(t *testing.T) {
	c := newCaller(t, harness.Start(t, ""))
	c.do("listLanguages", 200, call{})
	c.do("getLanguageDefinition", 200, call{id: "c++"})
	c.do("getLanguageDefinition", 404, call{id: "absent"})

	file := c.do("uploadFile", 200, call{body: "\xff"})
	c.do("run", 200, call{body: fmt.Sprintf(`{"argv":["sh","-c","cat; echo a >out; kill -9 $$"],"env":{"K":"v"},
		"stdin":{"id":%q},"collect":["out","none"],"limits":{"cpu_ms":5000.5}}`, file)})
	c.do("execute", 200, call{body: `{"language":"bash","files":{"a.sh":{"text":"echo $1"}},"args":["x"]}`})
	c.do("runPipeline", 200, call{body: `{"runs":[{"argv":["echo"]},{"argv":["cat"]}],
		"pipes":[{"from":{"run":0,"fd":1},"to":{"run":1,"fd":0}}]}`})
	c.do("downloadFile", 200, call{id: file})
	c.do("statFile", 200, call{id: file})
	c.do("deleteFile", 204, call{id: file})
	c.do("statFile", 404, call{id: file})
	c.do("downloadFile", 404, call{id: file})

	tree, err := exec.Command("tar", "-c", "doc.go").Output()
	harness.Must(t, err)
	c.do("importImage", 200, call{query: "?tag=a:1&tag=b", body: string(tree)})
	c.do("tagImage", 200, call{id: "a:1", body: `{"tag":"c"}`})
	c.do("listImages", 200, call{})
	c.do("getImage", 200, call{id: "b"})
	c.do("exportImage", 200, call{id: "c"})
	c.do("backUp", 200, call{})
	c.do("removeImage", 204, call{id: "c", query: "?force=true"})

	c.do("initBox", 200, call{id: "7"})
	c.do("initBox", 200, call{id: "7", body: `{"quota":{"disk_bytes":1048576,"inodes":100}}`})
	c.do("initBox", 400, call{id: "7", body: `{"quota":{"inodes":-1}}`})
	c.do("getBox", 200, call{id: "7"})
	c.do("runInBox", 400, call{id: "7", body: `{"mounts":[]}`})
	delete(c.untried, "runInBox") // One that succeeds leaves HTTP, and is tested with the boxes.
	c.do("cleanupBox", 204, call{id: "7"})

	workspace := c.do("createWorkspace", 201, call{body: `{"limits":{"memory_bytes":67108864},"env":{"K":"v"},"tenant":"t","name":"n","labels":{"a":"b"}}`})
	c.do("copyToWorkspace", 204, call{id: workspace, query: "?path=.", body: string(tree)})
	c.do("copyFromWorkspace", 200, call{id: workspace, query: "?path=doc.go"})
	c.do("runCommand", 200, call{id: workspace, body: `{"argv":["cat"],"stdin":{"text":"a"},"timeout_ms":20000}`})
	c.do("listTerminals", 200, call{id: workspace})
	c.do("openTerminal", 400, call{id: workspace, body: `{"name":"../main"}`})
	terminal := c.do("openTerminal", 200, call{id: workspace, body: `{"name":"main","argv":["cat"],"size":{"rows":30,"columns":100},"record":true}`})
	c.do("openTerminal", 409, call{id: workspace, body: `{"name":"main"}`})
	c.do("attachTerminal", 400, call{id: workspace, terminal: terminal, query: "?read_only=maybe"})
	delete(c.untried, "attachTerminal") // One that succeeds leaves HTTP, and is tested with the terminals.
	c.do("deleteRecording", 409, call{id: workspace, terminal: terminal})
	c.do("closeTerminal", 204, call{id: workspace, terminal: "main"})
	c.do("listTerminals", 200, call{id: workspace})
	c.do("getRecording", 200, call{id: workspace, terminal: terminal})
	c.do("deleteRecording", 204, call{id: workspace, terminal: terminal})
	forked := c.do("forkWorkspace", 201, call{id: workspace, body: `{"network":"none"}`})
	c.do("stopWorkspace", 200, call{id: forked})
	c.do("startWorkspace", 200, call{id: forked})
	c.do("commitWorkspace", 400, call{id: forked, body: `{"tag":"a"}`})
	c.do("connectPort", 400, call{id: forked})
	// The one would pack all of the host's root, and the other leaves HTTP. Both are tested with the workspaces.
	delete(c.untried, "commitWorkspace")
	delete(c.untried, "connectPort")
	c.do("getWorkspace", 200, call{id: forked})
	c.do("listWorkspaces", 200, call{})
	c.do("deleteWorkspace", 204, call{id: forked})
	c.do("deleteWorkspace", 204, call{id: workspace})
	c.do("listWorkspaces", 200, call{})

	sleeper := c.do("submit", 202, call{body: asleep})
	c.do("getReport", 200, call{id: sleeper})
	c.do("getRecord", 200, call{id: sleeper})
	c.do("getStatus", 200, call{})
	c.do("listSubmissions", 200, call{})
	c.do("cancelSubmission", 200, call{id: sleeper})
	for key, body := range map[string]string{"judged": judged, "interactive": interactive} {
		id := c.do("submit", 200, call{query: "?wait=true", key: key, body: body})
		c.do("followSubmission", 200, call{id: id})
		c.do("getReport", 200, call{id: id, query: "?wait=true"})
		c.do("getRecord", 200, call{id: id})
	}
	replayed := c.do("replaySubmission", 202, call{id: sleeper, body: `{"problem":{"limits":{"wall_ms":1},"tests":[{"input":{"text":""},"answer":{"text":""}}]}}`})
	c.do("getComparison", 200, call{id: replayed})
	c.do("getRequest", 200, call{id: replayed})
	c.try("submit", call{key: "judged", body: judged})
	c.do("submit", 422, call{key: "interactive", body: asleep})
	c.do("listSubmissions", 200, call{query: "?limit=1"})
	c.do("listSubmissions", 200, call{query: "?tenant=t&since=2001-02-03T04:05:06Z&until=2201-02-03T04:05:06Z"})
	single := c.do("submit", 200, call{query: "?wait=true", key: "single", body: `{"language":"bash","files":{"a.sh":{"text":"cat"}},"problem":{"tests":[]},"run":{"times":2}}`})
	c.do("listSubmissions", 200, call{query: "?key=single"})
	c.do("deleteRecord", 204, call{id: single})
	c.do("getMetrics", 200, call{})
	c.do("eraseTenant", 200, call{query: "?tenant=t"})

	for operation := range c.untried {
		t.Errorf("add a call of %s to this test", operation)
	}
}

func TestTheDescriptionRefusesWhatTheDaemonDoes(t *testing.T) {
	c := newCaller(t, harness.Start(t, ""))
	for _, body := range []string{
		`{}`, `{"argv":["true"],"unknown":1}`, `{"argv":["true"],"priority":"soon"}`,
		`{"argv":["true"],"limits":{"cpu_ms":-1}}`, `{"argv":["true"],"stdin":{"id":"md5:0"}}`,
	} {
		c.do("run", 400, call{body: body})
	}
	c.do("submit", 400, call{body: `{"language":"python"}`})
	c.do("getReport", 400, call{id: "x", query: "?wait=soon"})
	c.do("listSubmissions", 400, call{query: fmt.Sprint("?limit=", api.MaxListLimit+1)})
	c.do("listSubmissions", 400, call{query: "?since=today"})
	c.do("eraseTenant", 400, call{})
}

func TestAFullQueueAnswersAsDescribed(t *testing.T) {
	d := harness.Start(t, "[queue]\nmax_waiting = 1\n")
	c := newCaller(t, d)
	for range 8 + 4*d.Status(t).Cores.Total {
		if c.try("submit", call{body: asleep}).Code == http.StatusTooManyRequests {
			return
		}
	}
	t.Error("the queue never filled")
}
