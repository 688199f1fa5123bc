package piston

import (
	"encoding/json"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/client/internal/compat/gateway"
	"github.com/sandboxd/sandboxd/client/internal/compat/gateway/gatewaytest"
)

func TestPistonOverARealDaemon(t *testing.T) {
	s := startGateway(t, gatewaytest.Daemon(t, "").Socket())
	for name, test := range map[string]func(*testing.T, site){
		"a listed version selects its runtime":    listedVersionSelects,
		"a reply has Piston's fields":             replyHasPistonsFields,
		"a compiled program gets input and args":  compiledProgramRuns,
		"files arrive decoded, the first as main": filesArriveDecoded,
		"a failed build is repeated as the run":   failedBuildIsTheRun,
		"each ending has its status":              endingsHaveStatuses,
		"long output comes whole":                 longOutputComesWhole,
		"bad requests name their fault":           badRequestsAreNamed,
		"headers are checked":                     headersAreChecked,
		"programs behave as on Piston":            programsAreOrdinary,
		"150 calls at once are all answered":      burstIsAnswered,
	} {
		t.Run(name, func(t *testing.T) { test(t, s) })
	}
}

func listedVersionSelects(t *testing.T, s site) {
	_, runtimes := call[[]runtime](t, s, "GET", "runtimes", "")
	at := slices.IndexFunc(runtimes, func(r runtime) bool { return r.Language == "bash" })
	if at < 0 {
		t.Fatalf("no bash in %+v", runtimes)
	}
	listed := runtimes[at].Version
	r := s.execute(t, "sh", `"version":"`+listed+`",`+source(`printf %s.%s.%s "${BASH_VERSINFO[@]:0:3}"`))
	if r.Language != "bash" || r.Version != listed || r.Run.Stdout != listed {
		t.Errorf("%s is listed, but got %+v, %+v", listed, r, r.Run)
	}
}

func replyHasPistonsFields(t *testing.T, s site) {
	_, top := call[map[string]json.RawMessage](t, s, "POST", "execute",
		`{"language":"bash","version":"*","run_memory_limit":-1,"compile_timeout":-1,"args":null,`+source("")+`}`)
	var run map[string]json.RawMessage
	gatewaytest.Must(t, json.Unmarshal(top["run"], &run))
	got := strings.Join(slices.Concat(slices.Sorted(maps.Keys(top)), slices.Sorted(maps.Keys(run))), " ")
	if want := "language run version code cpu_time memory message output signal status stderr stdout wall_time"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func compiledProgramRuns(t *testing.T, s site) {
	r := s.execute(t, "gcc", `"stdin":"in","args":["$HOME; x"],`+source(`#include <stdio.h>
int main(int n, char **v) { char line[9]; fputs(fgets(line, 9, stdin), stdout); fputs(v[1], stderr); }`))
	if r.Compile == nil || ending(r.Compile) != success || ending(r.Run) != success || r.Run.Memory <= 0 ||
		r.Run.Stdout != "in\n" || r.Run.Stderr != "$HOME; x" || r.Run.Output != "in\n$HOME; x" {
		t.Errorf("compile %+v, run %+v", r.Compile, r.Run)
	}
}

func filesArriveDecoded(t *testing.T, s site) {
	r := s.execute(t, "bash", `"files":[{"content":"-_8","encoding":"base64"},
		{"name":"./start","content":"cat file0.code data/x | od -An -tx1"},
		{"name":"main.sh","content":"echo wrong"},{"name":"data/x","content":"00Fe","encoding":"hex"}]`)
	if r.Run.Output != " fb ff 00 fe\n" {
		t.Errorf("got %+v", r.Run)
	}
}

func failedBuildIsTheRun(t *testing.T, s site) {
	r := s.execute(t, "c", source("int main() { return missing; }"))
	if r.Compile == nil || *r.Compile.Code != 1 || !strings.Contains(r.Compile.Stderr, "missing") || r.Run.Output != r.Compile.Output {
		t.Errorf("compile %+v, run %+v", r.Compile, r.Run)
	}
	r = s.execute(t, "bash", source("fi"))
	if r.Compile != nil || *r.Run.Code == 0 || !strings.Contains(r.Run.Stderr, "syntax error") {
		t.Errorf("compile %+v, run %+v", r.Compile, r.Run)
	}
}

func endingsHaveStatuses(t *testing.T, s site) {
	for fields, want := range map[string]string{
		source("exit 3"):                         `[3,null,"RE","Exited with error status 3"]`,
		source("kill -SEGV $$"):                  `[null,"SIGSEGV","SG","Caught fatal signal 11"]`,
		source("yes"):                            `[null,"SIGKILL","OL","stdout length exceeded"]`,
		source("yes >&2"):                        `[null,"SIGKILL","EL","stderr length exceeded"]`,
		`"run_timeout":50,` + source("sleep 99"): `[null,"SIGKILL","TO","Time limit exceeded (wall clock)"]`,
		`"run_cpu_time":50,` + source("while :; do :; done"):           `[null,"SIGKILL","TO","Time limit exceeded"]`,
		`"run_memory_limit":16000000,` + source("exec tail /dev/zero"): `[null,"SIGKILL","SG","Memory limit exceeded"]`,
	} {
		if got := ending(s.execute(t, "bash", fields).Run); got != want {
			t.Errorf("%s: got %s, want %s", fields, got, want)
		}
	}
	r := s.execute(t, "c", `"compile_timeout":1,`+source("int main() {}"))
	if got := ending(r.Compile); !strings.Contains(got, `"TO"`) {
		t.Errorf("a build of 1 ms ended as %s", got)
	}
}

func programsAreOrdinary(t *testing.T, s site) {
	r := s.execute(t, "python", `"version":"3.10.0","files":[{"name":"a.py","content":"def f(): f()\nf()"},{"name":"unused.py","content":"def ("}]`)
	if !strings.Contains(r.Run.Stderr, "RecursionError") || *r.Run.Code != 1 {
		t.Errorf("got %+v", r.Run)
	}
	r = s.execute(t, "c", source("int fork(), wait(), puts(); int main() { if (fork()) wait(0); puts(\"x\"); }"))
	if r.Run.Stdout != "x\nx\n" {
		t.Errorf("got %+v", r.Run)
	}
}

func burstIsAnswered(t *testing.T, s site) {
	var callers sync.WaitGroup
	for i := range 150 {
		callers.Go(func() {
			if r := s.execute(t, "bash", source(fmt.Sprint("printf ", i))); r.Run.Stdout != fmt.Sprint(i) {
				t.Errorf("call %d got %+v", i, r.Run)
			}
		})
	}
	callers.Wait()
}

func longOutputComesWhole(t *testing.T, s site) {
	if r := s.execute(t, "bash", source("printf %200000s x")); len(r.Run.Stdout) != 200000 {
		t.Errorf("got %d bytes, %s", len(r.Run.Stdout), ending(r.Run))
	}
}

func badRequestsAreNamed(t *testing.T, s site) {
	for fields, want := range map[string]string{
		`"language":7`:                "language is required as a string",
		`"version":null`:              "version is required as a string",
		`"files":{}`:                  "files is required as an array",
		`"files":[]`:                  "files must include at least one",
		`"files":[{"content":""},{}]`: "files[1].content is required as a string",
		`"files":[{"content":"z","encoding":"hex"}]`:                "files[0].content is not valid hex",
		`"files":[{"content":"","encoding":"rot13"}]`:               "files[0].encoding must be",
		`"files":[{"content":"","name":"../x"}]`:                    "../x",
		`"files":[{"content":""},{"content":"","name":"file0.sh"}]`: "files[1].name repeats",
		`"files":[{}` + strings.Repeat(",{}", api.MaxFiles) + `]`:   "files cannot have more than",
		`"language":"html"`:       "html-* runtime is unknown",
		`"version":"1.x"`:         "bash-1.x runtime is unknown",
		`"stdin":1`:               "stdin must be a string",
		`"args":["a",1]`:          "args[1] must be a string",
		`"run_timeout":"1"`:       "If specified, run_timeout must be a number",
		`"run_timeout":1e30`:      "run_timeout cannot exceed the configured limit of 180000",
		`"compile_cpu_time":-2`:   "compile_cpu_time must be non-negative",
		`"run_memory_limit":1e15`: "run_memory_limit cannot exceed",
		`,`:                       "not valid JSON",
	} {
		status, got := call[refusal](t, s, "POST", "execute", `{"language":"bash","version":"*",`+source("")+`,`+fields+`}`)
		if status != 400 || !strings.Contains(got.Message, want) {
			t.Errorf("%.60s: got %d %q, want 400 %q", fields, status, got.Message, want)
		}
	}
}

func headersAreChecked(t *testing.T, s site) {
	for _, c := range []struct {
		path, header, value string
		want                int
	}{
		{"execute", "Authorization", "", 401},
		{"execute", "Authorization", "Bearer " + token, 200},
		{"execute", "Content-Type", "application/x-www-form-urlencoded", 415},
		{"execute/", "Content-Type", "text/plain;charset=UTF-8", 200},
		{"piston/execute", "Accept", "*/*", 200},
		{"packages", "Accept", "*/*", 404},
	} {
		status, got := call[refusal](t, s, "POST", c.path, `{"language":"bash","version":"*",`+source("")+`}`, c.header, c.value)
		if status != c.want || (got.Message == "") != (status == 200) {
			t.Errorf("%+v: got %d %q", c, status, got.Message)
		}
	}
}

func TestAMissingDaemonIsUnavailableAndItsPathStaysPrivate(t *testing.T) {
	s := startGateway(t, filepath.Join(t.TempDir(), "none.sock"))
	if status, got := call[refusal](t, s, "GET", "runtimes", ""); status != 503 || strings.Contains(got.Message, ".sock") {
		t.Errorf("got %d %q", status, got.Message)
	}
}

func TestNamesAndVersionsChooseTheLatestAvailableRuntime(t *testing.T) {
	cpp := api.Language{ID: "cpp", Version: "12.2.0"}
	runtimes := runtimesOf(&gateway.Catalog{
		Languages: []api.Language{
			{ID: "python", Version: "3.11.2"}, {ID: "python313", Aliases: []string{"py"}, Version: "3.13"}, cpp, {ID: "r", Version: "4.2.2"},
		},
		Named: []gateway.Named{
			{Naming: gateway.Naming{PistonVersions: []string{"9.1.0"}}, Language: cpp},
			{Naming: gateway.Naming{Image: "own", PistonNames: []string{"toy", "t"}}, Language: api.Language{ID: "mine", Version: "1"}},
		},
	})
	for ask, want := range map[[2]string]string{
		{"py", "3"}: "python313", {"py", "~3.11"}: "python", {"python3.11", "*"}: "python",
		{"g++", "*"}: "cpp", {"c++", "10.2.0"}: "", {"c++", "9.1.0"}: "cpp", {"rscript", "4"}: "r", {"rust", "*"}: "", {"t", "1"}: "mine",
	} {
		if got, _ := (offer{runtimes, false}).choose(ask[0], ask[1]); got.id != want {
			t.Errorf("%v chose %q, want %q", ask, got.id, want)
		}
	}
	if got, _ := (offer{runtimes, true}).choose("c++", "10.2.0"); got.id != "cpp" {
		t.Errorf("any version chose %q", got.id)
	}
}
