package gojudge

import (
	"fmt"
	"maps"
	"strings"
	"testing"

	"github.com/sandboxd/sandboxd/client/internal/compat/gateway"
)

// The endings and files that these tests want are those that go-judge gives, except where noted.

func (a answer) ending() string {
	text := fmt.Sprint(a.Status, " ", a.ExitStatus)
	for _, e := range a.FileErrors {
		text += " " + e.Name + ":" + e.Type
	}
	return text
}

func TestEachEndingHasItsWordAndNumber(t *testing.T) {
	s := serve(t, gateway.Defaults())
	const allocate = `exec dd if=/dev/zero of=/dev/null bs=64M count=1`
	for _, c := range []struct{ script, fields, want string }{
		{":", "", "Accepted 0"},
		{"exit 139", "", "Nonzero Exit Status 139"},
		{"kill -SEGV $$", "", "Signalled 11"},
		{"kill -KILL $$", "", "Signalled 9"},
		{"sleep 99", `"clockLimit":50000000`, "Time Limit Exceeded 9"},
		{"sleep 99", `"realCpuLimit":50000000`, "Time Limit Exceeded 9"},
		{"sleep 99", `"clockLimit":0,"cpuLimit":50000000`, "Time Limit Exceeded 9"},
		{allocate, `"memoryLimit":33554432,"addressSpaceLimit":true`, "Nonzero Exit Status 1"},
		{allocate, `"memoryLimit":33554432,"strictMemoryLimit":true`, "Nonzero Exit Status 1"},
		{"printf 12345", streams("null", "5"), "Accepted 0"},
		{"printf 123456", streams("null", "5"), "Output Limit Exceeded 0 stdout:CollectSizeExceeded"},
		{"printf 123456; exit 2", streams("null", "5"), "Nonzero Exit Status 2 stdout:CollectSizeExceeded"},
		{":", `"copyOut":["a","b?"]`, "File Error 0 a:CopyOutOpen"},
		{"exit 1", `"copyOutCached":["a"]`, "Nonzero Exit Status 1 a:CopyOutOpen"},
		{"mkfifo a; ln -s /etc/passwd b", `"copyOut":["a","b"]`, "File Error 0 a:CopyOutOpen b:CopyOutOpen"},
		{"echo 123 >a", `"copyOut":["a?"],"copyOutMax":3`, "File Error 0 a:CopyOutSizeExceeded"},
		{"truncate -s 1T a", `"copyOut":["a?"]`, "File Error 0 a:CopyOutSizeExceeded"},
		{"", `"args":["nothing"]`, "Internal Error 0"},
		// go-judge lets this run on until the disk is full or the time is up.
		{"exec yes", streams("null", "5"), "Output Limit Exceeded 9 stdout:CollectSizeExceeded"},
	} {
		if got := s.run(t, c.script, c.fields); got.ending() != c.want {
			t.Errorf("%s with %s: got %s (%s), want %s", c.script, c.fields, got.ending(), got.Error, c.want)
		}
	}
	// Hydro's interactive problems go by the figures alone.
	if got := s.run(t, "while :; do :; done", `"cpuLimit":50000000`); got.ending() != "Time Limit Exceeded 9" || got.Time <= 50000000 || got.RunTime <= 0 {
		t.Errorf("got %+v", got)
	}
	if got := s.run(t, allocate, `"memoryLimit":33554432`); got.ending() != "Memory Limit Exceeded 9" || got.Memory <= 33554432 {
		t.Errorf("got %+v", got)
	}
}

func TestFilesGoInAndComeOut(t *testing.T) {
	s := serve(t, gateway.Defaults())
	type files = map[string]string
	for _, c := range []struct {
		script, fields string
		want           files
	}{
		{"pwd; cat; echo e >&2", streams(`{"content":"é"}`, "99"), files{"stdout": "/w\né", "stderr": "e\n"}},
		{"", `"args":["/usr/bin/env"],"env":["A=1","A=b=c"]`, files{"stdout": "A=b=c\n", "stderr": ""}},
		{"ulimit -s", `"stackLimit":16777216`, files{"stdout": "16384\n", "stderr": ""}},
		{`printf 'a\377\0'`, "", files{"stdout": "a\ufffd\x00", "stderr": ""}},
		{"printf 123456789", streams("null", "5"), files{"stdout": "123456", "stderr": ""}},
		{"echo a; echo b >&2; echo c", `"files":[{"name":"i","max":9},{"name":"o","max":9},{"name":"o","max":9}]`, files{"i": "", "o": "a\nb\nc\n"}},
		{"", `"args":["cat"],"copyIn":{"cat":{"content":"#!/bin/sh\necho mine"}}`, files{"stdout": "mine\n", "stderr": ""}},
		{"cat d/a >>b; : >e", `"copyIn":{"d/a":{"content":"1"},"/w/b":{"content":"2"}},"copyOut":["stdout","b","/w/b","e?","f?"]`,
			files{"stdout": "", "stderr": "", "b": "21", "/w/b": "21", "e": ""}},
		{"echo 123 >a", `"copyOut":["a"],"copyOutMax":2,"copyOutTruncate":true`, files{"stdout": "", "stderr": "", "a": "12"}},
		// No character is cut where the reply's chunks meet.
		{"printf x; yes €é | head -n 50000", "", files{"stdout": "x" + strings.Repeat("€é\n", 50000), "stderr": ""}},
	} {
		if got := s.run(t, c.script, c.fields); !maps.Equal(got.Files, c.want) {
			t.Errorf("%s with %s: got %s, %.200q; want %.200q", c.script, c.fields, got.ending(), got.Files, c.want)
		}
	}
}

func TestPipesJoinCommandsAndAProxyRecordsThem(t *testing.T) {
	s := serve(t, gateway.Defaults())
	const piped = `"files":[null,null,{"name":"stderr","max":99}]`
	commands := shell("echo 10; read x; echo $x >&2", piped) + "," + shell("read x; echo $((x + 1))", piped)
	for options, want := range map[string]string{
		`"proxy":false,"max":99`: `map["stderr":"11\n"] map["stderr":""]`,
		`"proxy":true,"max":99`:  `map["asked":"10\n" "stderr":"11\n"] map["said":"11\n" "stderr":""]`,
		`"proxy":true,"max":1`:   `map["asked":"1" "stderr":"11\n"] map["said":"1" "stderr":""]`,
		`"proxy":true`:           `map["asked":"" "stderr":"11\n"] map["said":"" "stderr":""]`,
	} {
		both := s.post(t, `{"cmd":[`+commands+`],"pipeMapping":[
			{"in":{"index":0,"fd":1},"out":{"index":1,"fd":0},"name":"asked",`+options+`},
			{"in":{"index":1,"fd":1},"out":{"index":0,"fd":0},"name":"said",`+options+`}]}`)
		if got := fmt.Sprintf("%q %q", both[0].Files, both[1].Files); got != want || both[0].Status != accepted || both[1].Status != accepted {
			t.Errorf("%s: got %s, want %s", options, got, want)
		}
	}
	// Hydro's communication problems use further descriptors, and no collector bounds a pipe.
	both := s.post(t, `{"cmd":[`+shell("head -c 5000000 /dev/zero >/proc/self/fd/4", "")+","+shell("wc -c <&3", "")+`],
		"pipeMapping":[{"in":{"index":0,"fd":4},"out":{"index":1,"fd":3},"proxy":true,"name":"all","max":100000}]}`)
	if both[0].Status != accepted || len(both[0].Files["all"]) != 100000 || both[1].Files["stdout"] != "5000000\n" {
		t.Errorf("got %s and %s: %q", both[0].ending(), both[1].ending(), both[1].Files)
	}
}

func TestWhatCannotBeHonouredIsRefusedByName(t *testing.T) {
	s := serve(t, gateway.Defaults())
	for fields, want := range map[string]string{
		`"tty":true`:                             "cmd[0].tty",
		`"cpuSetLimit":"0"`:                      "cmd[0].cpuSetLimit",
		`"cpuRateLimit":500`:                     "cmd[0].cpuRateLimit",
		`"memoryLimit":18446744073709551615`:     "cmd[0].memoryLimit",
		`"cpuLimit":-1`:                          "cpuLimit",
		`"args":[]`:                              "cmd[0].args",
		`"files":[{"streamIn":true}]`:            "files[0].streamIn",
		`"files":[null,{"streamOut":true}]`:      "files[1].streamOut",
		`"files":[null,{"content":""}]`:          "files[1] is not supported",
		`"files":[null,null,null,{"src":"/a"}]`:  "files[3] is not supported",
		`"files":[null,{"name":"o","max":-1}]`:   "files[1].max",
		`"copyIn":{"a":{}}`:                      "needs src, content, fileId",
		`"copyIn":{"a":{"symlink":"b"}}`:         "symlink is not supported",
		`"copyIn":{"../a":{"content":""}}`:       "below /w",
		`"copyOut":["/etc/passwd"]`:              "below /w",
		`"copyIn":{"a":{"src":"/etc/hostname"}}`: "--src-dir",
	} {
		s.Expect(t, "POST /run", alone(shell(":", fields)), 400, want)
	}
	s.Expect(t, "POST /run", `{"cmd":[]}`, 400, `"no cmd provided"`)
	s.Expect(t, "POST /run", `{"cmd":[`+shell(":", "")+","+shell(":", "")+`],"pipeMapping":[{"in":{"fd":1},"out":{"index":1}}]}`, 400, "must be null")
	s.Expect(t, "GET /stream", "", 404, "not supported")
}

func TestVersionIsJudge0sUnlessTheGatewayIsSetUpForGoJudge(t *testing.T) {
	cfg := gateway.Defaults()
	s := serve(t, cfg)
	s.Expect(t, "GET /version", "", 404)
	s.Expect(t, "GET /config", "", 200, `"fixSymlinkEscape":true`, `"cgroupType":`)
	cfg.SourceDirs = []string{t.TempDir()}
	serve(t, cfg).Expect(t, "GET /version", "", 200, `"buildVersion":"v1.`, `"copyOutOptional":true`)
}
