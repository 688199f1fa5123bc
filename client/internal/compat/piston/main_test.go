package piston

import (
	"encoding/json"
	"net/http"
	"testing"

	"github.com/sandboxd/sandboxd/client/internal/compat/gateway"
	"github.com/sandboxd/sandboxd/client/internal/compat/gateway/gatewaytest"
)

const token = "a-token-for-the-tests"

type site struct{ gatewaytest.Site }

func startGateway(t *testing.T, socket string) site {
	cfg := gateway.Defaults()
	cfg.Token = token
	cfg.Languages = []gateway.Naming{{ID: "python", PistonVersions: []string{"3.10.0"}}}
	return site{gatewaytest.Serve(t, socket, cfg, func(core *gateway.Core) gateway.Front { return New(core, false) })}
}

func call[T any](t *testing.T, s site, method, path, body string, headers ...string) (status int, answer T) {
	t.Helper()
	status, text := s.Call(t, method+" "+prefix+path, body, headers...)
	gatewaytest.Must(t, json.Unmarshal([]byte(text), &answer))
	return status, answer
}

// execute sends the fields after some that give a slow machine time, which they may replace.
func (s site) execute(t *testing.T, language, fields string) reply {
	t.Helper()
	status, raw := call[json.RawMessage](t, s, "POST", "execute",
		`{"language":"`+language+`","version":"*","run_timeout":60000,`+fields+`}`)
	if status != http.StatusOK {
		t.Fatalf("status %d: %s", status, raw)
	}
	var r reply
	gatewaytest.Must(t, json.Unmarshal(raw, &r))
	return r
}

// source returns the field for one unnamed file.
func source(text string) string {
	quoted, _ := json.Marshal(text)
	return `"files":[{"content":` + string(quoted) + `}]`
}

// ending is a stage's code, signal, status and message, as JSON.
func ending(s *stage) string {
	text, _ := json.Marshal([]any{s.Code, s.Signal, s.Status, s.Message})
	return string(text)
}

const success = `[0,null,null,null]`
