package callers

import (
	"archive/tar"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/getkin/kin-openapi/openapi3"

	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/sandboxd/e2e/harness"
)

// probe is a request by the wrong user, and the HTTP status that it must get. In the
// path and the body, @ stands for target. A 404 must also be, word for word, what a
// target that does not exist gets.
type probe struct {
	status       int
	target, path string
	body         string
	// has, if set, is a part of the reply.
	has string
}

func oneFileArchive(t *testing.T) string {
	var out strings.Builder
	w := tar.NewWriter(&out)
	harness.Must(t, errors.Join(w.WriteHeader(&tar.Header{Name: "empty", Mode: 0o644}), w.Close()))
	return out.String()
}

func TestNoRouteGivesOneCallerAnothersThings(t *testing.T) {
	h := start(t, apart)
	alice, bob, archive := h.alice, h.bob, oneFileArchive(t)
	const tenant, content, key = "alices-team", "alices-input", "Idempotency-Key: one"
	h.root.want(200, "POST /v1/images?tag=shared:1", archive)
	stored := string(alice.upload(content))
	labelled := submission(tenant, echo, api.Stored(api.FileID(stored)))
	labelled.Problem.Name, labelled.Labels = "sum", map[string]string{"round": "1"}
	done := alice.judge(labelled, key).ID
	replay := get[api.Comparison](alice, 200, "POST /v1/submissions/"+done+"/replay?wait=true", nil).Replay.ID
	own := bob.judge(submission("", echo, api.Text("1"))).ID
	workspace := get[api.Workspace](alice, 201, "POST /v1/workspaces", api.WorkspaceSpec{Tenant: tenant}).ID
	terminal := get[api.Terminal](alice, 200, "POST /v1/workspaces/"+workspace+"/terminals", api.TerminalSpec{Name: "main", Record: true}).ID
	alice.want(200, "PUT /v1/boxes/7", nil)
	running := alice.occupy(tenant)
	harness.Eventually(t, func() error {
		if report := get[api.Report](alice, 200, "GET /v1/submissions/"+running, nil); report.State != api.StateRunning {
			return fmt.Errorf("it is %s", report.State)
		}
		return nil
	})

	onFile := func(path, body string) probe { return probe{status: 404, target: stored, path: path, body: body} }
	onWorkspace := func(path, body string) []probe {
		return []probe{{status: 404, target: workspace, path: "/v1/workspaces/@" + path, body: body}}
	}
	onSubmissions := func(path, body string) (probes []probe) {
		for _, id := range []string{done, replay, running} {
			probes = append(probes, probe{status: 404, target: id, path: "/v1/submissions/@" + path, body: body})
		}
		return probes
	}
	const (
		source  = `"language":"c","files":{"main.c":{"text":"int main(void) {}"}}`
		named   = `"files":{"a.c":{"id":"@"}}`
		tests   = `"tests":[{"input":{"text":""},"answer":{"text":""}}]`
		program = `{"kind":"testlib","language":"c",` + named + `}`
	)
	submits := []probe{onFile("/v1/submissions", `{"language":"c",`+named+`,"problem":{`+tests+`}}`)}
	replays := append(onSubmissions("/replay", ""), onSubmissions("/replay", `{"problem":{`+tests+`}}`)...)
	replays = append(replays, onSubmissions("/replay", `{"show_secret":true}`)...)
	for _, problem := range []string{
		`"tests":[{"input":{"id":"@"},"answer":{"text":""}}]`, `"tests":[{"input":{"text":""},"answer":{"id":"@"},"hidden":true}]`,
		`"tests":[{"input":{"text":""},"answer":{"text":""},` + named + `}]`,
		tests + `,"grader":{` + named + `}`, tests + `,"checker":` + program, tests + `,"interactor":` + program,
	} {
		submits = append(submits, onFile("/v1/submissions", `{`+source+`,"problem":{`+problem+`}}`))
		replays = append(replays, onFile("/v1/submissions/"+own+"/replay", `{"problem":{`+problem+`}}`))
	}
	const cat = `{"argv":["/bin/cat"],`
	probes := map[string][]probe{
		"getStatus":             {{status: 200, path: "/v1/status", has: `"tenants":[],"more_tenants":0`}},
		"getLanguageDefinition": {{status: 200, path: "/v1/languages/c"}},
		"listLanguages":         {{status: 200, path: "/v1/languages?image=shared:1"}},
		"getMetrics":            {{status: 403, path: "/metrics"}},
		"backUp":                {{status: 403, path: "/v1/backup"}},

		"uploadFile":   {{status: 200, path: "/v1/files", body: "bob's own"}},
		"downloadFile": {onFile("/v1/files/@", "")},
		"statFile":     {onFile("/v1/files/@", "")},
		"deleteFile":   {onFile("/v1/files/@", "")},

		// Images are the operator's, for all to use.
		"listImages":  {{status: 200, path: "/v1/images"}},
		"getImage":    {{status: 200, path: "/v1/images/shared:1"}},
		"exportImage": {{status: 200, path: "/v1/images/shared:1/export"}},
		"importImage": {{status: 403, path: "/v1/images", body: archive}},
		"removeImage": {{status: 403, path: "/v1/images/shared:1"}},
		"tagImage":    {{status: 403, path: "/v1/images/shared:1/tags", body: `{"tag":"mine:1"}`}},

		"run":         {onFile("/v1/runs", cat+`"stdin":{"id":"@"}}`), onFile("/v1/runs", cat+named+`}`)},
		"runPipeline": {onFile("/v1/pipelines", `{"runs":[`+cat+`"stdin":{"text":""}},`+cat+named+`}]}`)},
		"execute": {
			onFile("/v1/executions", `{`+source+`,"stdin":{"id":"@"}}`), onFile("/v1/executions", `{"language":"c",`+named+`}`),
		},

		// Box numbers are one name space, as in isolate.
		"initBox":    {{status: 403, path: "/v1/boxes/7"}},
		"getBox":     {{status: 403, path: "/v1/boxes/7"}},
		"cleanupBox": {{status: 403, path: "/v1/boxes/7"}},
		"runInBox":   {{status: 101, path: "/v1/boxes/7/runs", body: `{"argv":["/bin/true"]}`, has: `"code":"forbidden"`}},

		"listWorkspaces":    {{status: 200, path: "/v1/workspaces", has: `"workspaces":[]`}},
		"createWorkspace":   {{status: 400, path: "/v1/workspaces", body: `{"parent":"` + workspace + `"}`}},
		"getWorkspace":      onWorkspace("", ""),
		"deleteWorkspace":   onWorkspace("", ""),
		"forkWorkspace":     onWorkspace("/fork", ""),
		"stopWorkspace":     onWorkspace("/stop", ""),
		"startWorkspace":    onWorkspace("/start", ""),
		"commitWorkspace":   {{status: 403, target: workspace, path: "/v1/workspaces/@/commit"}},
		"connectPort":       {{status: 404, target: workspace, path: "/v1/workspaces/@/ports/80"}},
		"runCommand":        onWorkspace("/exec", `{"argv":["/bin/true"]}`),
		"copyFromWorkspace": onWorkspace("/files?path=.", ""),
		"copyToWorkspace":   onWorkspace("/files?path=.", archive),

		"openTerminal":    onWorkspace("/terminals", `{"name":"main","reuse":true}`),
		"listTerminals":   onWorkspace("/terminals", ""),
		"attachTerminal":  onWorkspace("/terminals/main/attach", ""),
		"closeTerminal":   onWorkspace("/terminals/"+terminal, ""),
		"getRecording":    onWorkspace("/terminals/"+terminal+"/recording", ""),
		"deleteRecording": onWorkspace("/terminals/main/recording", ""),

		"submit": submits,
		"listSubmissions": {
			{status: 200, path: "/v1/submissions", has: own}, {status: 200, path: "/v1/submissions?tenant=" + tenant, has: `"submissions":[]`},
			{status: 200, path: "/v1/submissions?problem=sum", has: `"submissions":[]`},
			{status: 200, path: "/v1/submissions?label=round=1", has: `"submissions":[]`},
		},
		"eraseTenant":      {{status: 200, path: "/v1/submissions?tenant=" + tenant, has: `{"submissions":0,"files":0,"builds":0}`}},
		"getReport":        append(onSubmissions("", ""), onSubmissions("?wait=true", "")...),
		"cancelSubmission": onSubmissions("", ""),
		"followSubmission": onSubmissions("/events", ""),
		"getRecord":        onSubmissions("/record", ""),
		"deleteRecord":     onSubmissions("/record", ""),
		"replaySubmission": replays,
		"getComparison":    onSubmissions("/comparison", ""),
		"getRequest":       onSubmissions("/request", ""),
	}

	root, err := harness.Checkout()
	harness.Must(t, err)
	spec, err := openapi3.NewLoader().LoadFromFile(filepath.Join(root, "docs/openapi.yaml"))
	harness.Must(t, err)
	for path, item := range spec.Paths.Map() {
		for method, operation := range item.Operations() {
			if len(probes[operation.OperationID]) == 0 {
				t.Errorf("%s %s is not tried as the wrong user", method, path)
			}
			for _, p := range probes[operation.OperationID] {
				reply := p.try(bob, method)
				for _, secret := range []string{tenant, content, stored, done, replay, running, workspace, terminal} {
					if secret != p.target && strings.Contains(reply, secret) {
						t.Errorf("%s %s shows %s: %.300s", method, p.path, secret, reply)
					}
				}
			}
			delete(probes, operation.OperationID)
		}
	}
	for operation := range probes {
		t.Errorf("the OpenAPI file has no operation %s", operation)
	}

	// It is all still there, for its owner and for those who see everything.
	for _, viewer := range []*caller{alice, h.admin, h.root} {
		viewer.wantList("tenant="+tenant, done, replay, running)
		for path, has := range map[string]string{
			"/v1/files/" + stored: content, "/v1/status": tenant, "/v1/workspaces": workspace, "/v1/workspaces/" + workspace: tenant,
			"/v1/submissions/" + running: `"state":"running"`, "/v1/submissions/" + done + "/request": stored,
			"/v1/submissions/" + done + "/record": `"idempotency_key":"one"`, "/v1/submissions/" + replay + "/comparison": done,
			"/v1/workspaces/" + workspace + "/terminals": `"state":"running"`, "/v1/workspaces/" + workspace + "/terminals/main/recording": `"version":2`,
		} {
			if got := viewer.want(200, "GET "+path, nil); !strings.Contains(got, has) {
				t.Errorf("%s lacks %s for uid %d: %.300s", path, has, viewer.uid, got)
			}
		}
	}
	h.admin.want(200, "GET /metrics", nil)
	h.admin.want(403, "GET /v1/backup", nil)
	h.admin.want(200, "DELETE /v1/submissions/"+running, nil)
	alice.want(204, "DELETE /v1/boxes/7", nil)
}

// try sends the probe, and returns the body of the reply.
func (p probe) try(c *caller, method string) string {
	c.t.Helper()
	var header []string
	if p.status == 101 {
		header = []string{"Connection: Upgrade", "Upgrade: " + api.BoxProtocol}
	}
	on := func(target string) string {
		c.t.Helper()
		return c.want(p.status, method+" "+strings.ReplaceAll(p.path, "@", target), strings.ReplaceAll(p.body, "@", target), header...)
	}
	reply := on(p.target)
	if !strings.Contains(reply, p.has) {
		c.t.Errorf("%s %s lacks %s: %.300s", method, p.path, p.has, reply)
	}
	if p.status == 404 {
		missing := p.target[:len(p.target)-8] + "00000000"
		if want := strings.ReplaceAll(on(missing), missing, p.target); reply != want {
			c.t.Errorf("%s %s gives %s, and for what does not exist %s", method, p.path, reply, want)
		}
	}
	return reply
}
