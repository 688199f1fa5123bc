package server

import (
	"encoding/json"
	"errors"
	"strings"
	"testing"
	"unicode"

	"github.com/sandboxd/sandboxd/client/api"
)

func FuzzSubmissionsAndPipelinesDecodeOrAreRefusedCleanly(f *testing.F) {
	f.Add([]byte(`{"language":"c","files":{"a.c":{"base64":"AA=="}},"problem":{"limits":{"cpu_ms":1.5},` +
		`"checker":{"kind":"tokens","float_absolute_tolerance":0},"interactor":{"kind":"kattis","args":["a"]},` +
		`"groups":[{"name":"g","points":1}],"tests":[{"input":{"text":"1"},"group":"g"}]}}`))
	f.Add([]byte(`{"runs":[{"argv":["a"]}],"pipes":[{"from":{"run":0,"fd":1},"to":{"run":0,"fd":0}}]}`))
	f.Add([]byte(`{"problem":{"tests":[null,{"\u001b":1}]}}`))
	f.Fuzz(func(t *testing.T, body []byte) {
		decodesOrRefuses[api.Submission](t, body)
		decodesOrRefuses[api.Pipeline](t, body)
	})
}

func decodesOrRefuses[T any](t *testing.T, body []byte) {
	request := new(T)
	if err := decode(body, request); err != nil {
		got, ok := errors.AsType[*api.Error](err)
		if !ok || httpStatus(got.Code)/100 != 4 || !strings.HasPrefix(got.Message, got.Field) ||
			strings.ContainsFunc(got.Message, unicode.IsControl) {
			t.Errorf("got %#v", err)
		}
		return
	}
	// What is accepted is written to disk and read again after a restart.
	stored, err := json.Marshal(request)
	if err == nil {
		err = json.Unmarshal(stored, new(T))
	}
	if err != nil {
		t.Errorf("the request cannot be kept: %v", err)
	}
}
