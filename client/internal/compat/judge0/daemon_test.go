package judge0

import (
	"encoding/base64"
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"

	"github.com/sandboxd/sandboxd/client"
	"github.com/sandboxd/sandboxd/client/internal/compat/gateway"
	"github.com/sandboxd/sandboxd/client/internal/compat/gateway/gatewaytest"
	"github.com/sandboxd/sandboxd/client/private/privatetest"
)

func TestMain(m *testing.M) { privatetest.Main(m.Run) }

// caller makes a request, checks the status and parts of the reply, and returns it.
type caller func(request, body string, status int, parts ...string) string

func serve(t *testing.T, socket string, shared gateway.Config, cfg Config) gatewaytest.Site {
	var service *Service
	site := gatewaytest.Serve(t, socket, shared, func(core *gateway.Core) gateway.Front {
		var err error
		service, err = New(core, cfg)
		gatewaytest.Must(t, err)
		return service.Front()
	})
	stopServer := site.Stop
	site.Stop = func() { stopServer(); service.Close() }
	t.Cleanup(site.Stop)
	return site
}

func callerAt(t *testing.T, site gatewaytest.Site) caller {
	return func(request, body string, status int, parts ...string) string {
		t.Helper()
		return site.Expect(t, request, body, status, parts...)
	}
}

func start(t *testing.T, callbackHosts ...string) caller {
	return callerAt(t, serve(t, os.Getenv(client.SocketEnv), gateway.Defaults(), Config{CallbackHosts: callbackHosts}))
}

const wait = "POST /submissions/?wait=true&fields=*"

func bash(source, rest string) string {
	quoted, _ := json.Marshal(source)
	return `{"language_id":"46","source_code":` + string(quoted) + rest + `}`
}

func TestRunsGetJudge0sStatuses(t *testing.T) {
	call := start(t)
	call(wait, bash("cat", `,"stdin":"a \n","expected_output":"a","number_of_runs":2`), 201, `"status_id":3,`, `"stdout":"a \n"`, `"stderr":null`, `"exit_code":0`)
	call(wait, bash("echo b", `,"expected_output":"a"`), 201, `"description":"Wrong Answer"`)
	const thread = `{"language_id":71,"source_code":"import threading\nprint(1)\nthreading.Thread(target=lambda: 1/0).start()","expected_output":`
	call(wait, thread+`"1"}`, 201, `"status_id":3,`)
	call(wait, thread+`"1 2"}`, 201, `"status_id":12,`, "Uncaught error")
	call(wait, bash("exit 3", ""), 201, `"status_id":11,`, "Exited with error status 3")
	call(wait, bash("kill -SEGV $$", ""), 201, `"status_id":7,`, `"exit_signal":11`)
	call(wait, bash("while :; do :; done", `,"cpu_time_limit":"0.05","cpu_extra_time":0`), 201, `"status_id":5,`, `"cpu_time_limit":"0.05"`)
	call(wait, bash("sleep 9", `,"wall_time_limit":0.05`), 201, `"status_id":5,`, "(wall clock)")
	call(wait, bash("yes", `,"max_file_size":1`), 201, `"status_id":8,`)
	call(wait, bash("tail /dev/zero", `,"memory_limit":16000`), 201, `"status_id":12,`)
	call(wait, bash("seq 30000", ""), 201, `"status_id":3,`, `\n30000\n"`)
	call(wait, bash("echo a; echo b >&2; echo c", `,"redirect_stderr_to_stdout":true`), 201, `"stdout":"a\nb\nc\n"`)
}

func TestOptionsAndFilesReachTheProgram(t *testing.T) {
	call := start(t)
	c := func(options string) string {
		return `{"language_id":50,"source_code":"int main(){return N;}","compiler_options":"` + options + `"}`
	}
	call(wait, c("-DN=4"), 201, `"exit_code":4`)
	call(wait, c("'-DN=2 + 3'"), 201, `"exit_code":5`)
	call(wait, c(""), 201, `"status_id":6,`, "undeclared", `"time":null`)
	call(wait, bash(`printf '[%s]' "$@"`, `,"command_line_arguments":"'a b' $HOME ;"`), 201, `[a b][$HOME][;]`)
	archive := base64.StdEncoding.EncodeToString(zipOf(t, 0o644, "d/in.txt", "data"))
	call(wait, `{"language_id":50,"source_code":"#include <stdio.h>\nint main(){char s[9];fputs(fgets(s,9,fopen(\"d/in.txt\",\"r\")),stdout);}","additional_files":"`+archive+`"}`, 201, `"stdout":"data"`)
}

func TestProgramsBehaveAsOnJudge0(t *testing.T) {
	call := start(t)
	call(wait, `{"language_id":71,"source_code":"def f(): f()\nf()"}`, 201, `"status_id":11,`, "RecursionError")
	call(wait, `{"language_id":71,"source_code":"def ("}`, 201, `"status_id":11,`, "SyntaxError")
	call("POST /extra/submissions?wait=true", `{"language_id":10,"source_code":"print(1)"}`, 201, `"stdout":"1\n"`)
	call(wait, `{"language_id":50,"source_code":"int fork(), wait(), puts(); int main() { if (fork()) wait(0); puts(\"x\"); }",
		"enable_per_process_and_thread_time_limit":true,"enable_per_process_and_thread_memory_limit":true}`, 201, `"stdout":"x\nx\n"`)
	call(wait, `{"language_id":43,"source_code":"$(text)"}`, 201, `"stdout":"$(text)"`)
	large := strings.Repeat("0123456789", 20000)
	call(wait, bash("cat #"+large, `,"stdin":"a`+large+`","expected_output":"a`+large+`"`), 201,
		`"status_id":3,`, `"source_code":"cat #`+large, `"stdin":"a`+large, `"expected_output":"a`+large, `"stdout":"a`+large)
}

func TestMultiFileProgramsHaveTheirOwnScripts(t *testing.T) {
	call := start(t)
	project := func(files ...string) string {
		return `{"language_id":89,"stdin":"in","additional_files":"` + base64.StdEncoding.EncodeToString(zipOf(t, 0o644, files...)) + `"}`
	}
	call(wait, project("compile", "gcc src/*.c -o prog && rm -r src", "run", "./prog; ls; cat",
		"src/a.c", "int f(); int main() { return f(); }", "src/b.c", `int puts(); int f() { return puts("b"); }`),
		201, `"status_id":3,`, `"stdout":"b\ncompile\nprog\nrun\nin"`)
	call(wait, project("compile", "echo broken; exit 1", "run", ":"), 201, `"status_id":6,`, "broken")
	call(wait, project("a.txt", ""), 422, "a file called run")
}

func TestBinaryOutputNeedsBase64(t *testing.T) {
	call := start(t)
	var created tokenReply
	_ = json.Unmarshal([]byte(call(wait, bash(`printf '\376'`, ""), 201, "cannot be converted")), &created)
	path := " /submissions/" + created.Token
	call("GET"+path, "", 400, "cannot be converted")
	call("GET"+path+"?base64_encoded=true&fields=stdout", "", 200, `{"stdout":"/g=="}`)
	call("DELETE"+path, "", 200, `"stdout":"/g=="`)
	call("GET"+path, "", 404)
	call(wait+"&base64_encoded=true", bash("Y2F0\n", `,"stdin":"/g==","expected_output":"/g"`), 201, `"status_id":3,`, `"stdout":"/g=="`)
}

func TestABatchIsCalledBackAndRead(t *testing.T) {
	bodies := make(chan string, 2*callbackTries)
	hook := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		bodies <- r.Method + r.URL.Path + string(body)
		http.Redirect(w, r, "/elsewhere", http.StatusTemporaryRedirect)
	}))
	defer hook.Close()
	call := start(t, hook.Listener.Addr().String())
	var created []tokenReply
	got := call("POST /submissions/batch", `{"submissions":[`+bash("echo hi", `,"callback_url":"`+hook.URL+`/done"`)+`,{"language_id":1}]}`, 201, "language with id 1 doesn't exist")
	if err := json.Unmarshal([]byte(got), &created); err != nil || t.Failed() {
		t.Fatal(err)
	}
	for range 2 { // The second is another try, and not the redirect.
		if body := <-bodies; !strings.HasPrefix(body, "PUT/done") || !strings.Contains(body, `"stdout":"aGkK"`) {
			t.Errorf("the callback was %s", body)
		}
	}
	if got := call("GET /submissions/batch?fields=stdout&tokens="+created[0].Token+",x", "", 200); strings.ReplaceAll(got, "\n", "") != `{"submissions":[{"stdout":"hi\n"},null]}` {
		t.Errorf("got %s", got)
	}
}

func TestBadRequestsAreRefusedByName(t *testing.T) {
	call := start(t)
	call(wait, `{}`, 422, `"language_id":["can't be blank"]`, `"source_code":["can't be blank"]`)
	for name, value := range map[string]string{
		"wall_time_limit": "100000", "cpu_time_limit": `"NaN"`, "memory_limit": "-1", "number_of_runs": "1.5", "enable_network": "true",
		"compiler_options": `"-x"`, "command_line_arguments": `"'"`, "additional_files": `"?"`, "callback_url": `"http://judge.test/"`,
	} {
		call(wait, bash(":", `,"`+name+`":`+value), 422, `{"`+name+`":[`)
	}
	call(wait, `[`, 400, "JSON")
	call("GET /submissions/x?fields=nope", "", 400, "invalid fields: [nope]")
	call("POST /submissions/batch", `{"submissions":[]}`, 400, "at least one")
	call("POST /submissions/batch", `{"submissions":[{}`+strings.Repeat(",{}", 99)+`]}`, 400, "equal to 20")
}

func TestTheServiceDescribesItself(t *testing.T) {
	call := start(t)
	call("GET /languages", "", 200, `{"id":50,"name":"C (GCC `)
	call("GET /languages/46", "", 200, `"source_file":"script.sh"`)
	call("GET /languages/89", "", 200, "Multi-file")
	call("GET /languages/10", "", 404)
	call("GET /extra/languages", "", 200, `{"id":10,"name":"Python (`, `"id":89`)
	call("GET /extra/about", "", 200, apiVersion+"-extra")
	call("GET /extra/", "", 404)
	call("GET /statuses", "", 200, `{"id":14,"description":"Exec Format Error"}`)
	call("GET /about", "", 200, apiVersion)
	call("GET /config_info", "", 200, `"memory_limit":128000`, `"enable_callbacks":false`,
		`"allowed_languages_for_compile_options":["C","C++"`, `"submission_cache_duration":0`, `"use_docs_as_homepage":false`)
}
