package server

import (
	"errors"
	"strings"
	"testing"
	"time"
	"unicode"

	"github.com/sandboxd/sandboxd/client/api"
)

var badBodies = []struct{ name, body, field, says string }{
	{"empty", " \n", "", "is empty"},
	{"not JSON", "argv=ls", "", "not valid JSON"},
	{"cut short", `{"argv":["a"`, "", "ends too early"},
	{"trailing data", `{"argv":["a"]} {}`, "", "not valid JSON"},
	{"not an object", `["a"]`, "", "must be an object"},
	{"unknown field", `{"args":[]}`, "args", "unknown field"},
	{"wrong case", `{"Argv":[]}`, "Argv", "unknown field"},
	{"unknown limit", `{"limits":{"cpu":1}}`, "limits.cpu", "unknown field"},
	{"unknown source field", `{"files":{"a/b":{"path":"/etc"}}}`, `files["a/b"].path`, "unknown field"},
	{"control characters", `{"a\u001b[2Jb":1}`, `"a\x1b[2Jb"`, "unknown field"},
	{"duplicate field", `{"argv":["a"],"argv":["b"]}`, "argv", "given twice"},
	{"duplicate key", `{"env":{"A":"1","A":"2"}}`, `env["A"]`, "given twice"},
	{"invalid UTF-8", "{\"stdin\":{\"text\":\"\xff\"}}", "stdin.text", "UTF-8"},
	{"lone surrogate", `{"argv":["\ud800 and more"]}`, "argv[0]", "surrogate"},
	{"string for array", `{"argv":"ls"}`, "argv", "must be an array"},
	{"number for string", `{"argv":["a",1]}`, "argv[1]", "must be a string"},
	{"string for source", `{"stdin":"1 2"}`, "stdin", "must be an object"},
	{"string for time", `{"limits":{"cpu_ms":"1s"}}`, "limits.cpu_ms", "milliseconds"},
	{"absurd time", `{"limits":{"wall_ms":1e300}}`, "limits.wall_ms", "milliseconds"},
	{"fraction of a byte", `{"limits":{"memory_bytes":1.5}}`, "limits.memory_bytes", "whole number"},
	{"overflow", `{"limits":{"processes":99999999999999999999}}`, "limits.processes", "out of range"},
	{"bad base64", `{"stdin":{"base64":"@@"}}`, "stdin.base64", "base64"},
	{"deep nesting", `{"limits":{"cpu_ms":` + strings.Repeat("[", 100), "", "nested"},
}

func TestBadBodiesAreRefusedInPlainWords(t *testing.T) {
	for _, c := range badBodies {
		t.Run(c.name, func(t *testing.T) {
			err := decode([]byte(c.body), new(api.Run))
			got, ok := errors.AsType[*api.Error](err)
			if !ok || got.Code != api.CodeInvalidRequest || got.Field != c.field ||
				!strings.HasPrefix(got.Message, c.field) || !strings.Contains(got.Message, c.says) {
				t.Fatalf("got %#v, want field %s and a message with %q", err, c.field, c.says)
			}
		})
	}
}

func TestTooManyValuesAreRefused(t *testing.T) {
	err := decode([]byte(`{"argv":[`+strings.Repeat(`"",`, maxValues)+`""]}`), new(api.Run))
	if got, ok := errors.AsType[*api.Error](err); !ok || got.Code != api.CodeTooLarge {
		t.Fatalf("got %v, want too_large", err)
	}
}

func TestBracketsInStringsAreNotNesting(t *testing.T) {
	var run api.Run
	brackets := strings.Repeat("[{", maxDepth)
	if err := decode([]byte(`{"argv":["\\","\"`+brackets+`"]}`), &run); err != nil || run.Argv[1] != `"`+brackets {
		t.Fatalf("got %q, %v", run.Argv, err)
	}
}

const goodBody = `{"argv":["a"],"stdin":{"base64":""},"files":{"e":{"text":""}},"limits":{"cpu_ms":1.5}}`

func TestEmptyContentStaysDistinctFromNone(t *testing.T) {
	var run api.Run
	if err := decode([]byte(goodBody), &run); err != nil {
		t.Fatal(err)
	}
	if run.Stdin.Base64 == nil || run.Files["e"].Text == nil || run.Limits.CPU.Std() != 1500*time.Microsecond {
		t.Fatalf("got %+v", run)
	}
}

func FuzzDecodeRefusesCleanly(f *testing.F) {
	f.Add([]byte(goodBody))
	for _, c := range badBodies {
		f.Add([]byte(c.body))
	}
	f.Fuzz(func(t *testing.T, body []byte) {
		err := decode(body, new(api.Run))
		if err == nil {
			return
		}
		got, ok := errors.AsType[*api.Error](err)
		if !ok || httpStatus(got.Code)/100 != 4 || !strings.HasPrefix(got.Message, got.Field) ||
			len(got.Message) > 4096 || strings.ContainsFunc(got.Message, unicode.IsControl) {
			t.Fatalf("got %#v", err)
		}
	})
}
