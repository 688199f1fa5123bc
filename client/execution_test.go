package client_test

import (
	"errors"
	"testing"

	"github.com/sandboxd/sandboxd/client"
	"github.com/sandboxd/sandboxd/client/api"
)

func TestCompileLimitsBindOnlyTheirOwnExecution(t *testing.T) {
	c := client.New("")
	defer c.Close()
	e := api.Execution{Language: "c", Files: map[string]api.Source{"a.c": api.Text("int main() { return N; }")}, CompileArgs: []string{"-DN=3"}}
	e.CompileLimits.Memory = api.MiB
	if got, err := c.Execute(t.Context(), e); err != nil || got.Run != nil || got.Compile.Status == api.StatusOK {
		t.Fatalf("in 1MiB: got %+v, %v", got, err)
	}
	e.CompileLimits.Memory = api.TiB
	if got, err := c.Execute(t.Context(), e); err != nil || got.Run == nil || got.Run.ExitCode != 3 {
		t.Fatalf("got %+v, %v", got, err)
	}
}

func TestABadExecutionIsRefusedByField(t *testing.T) {
	c := client.New("")
	defer c.Close()
	for field, e := range map[string]api.Execution{
		"compile_args":             {CompileArgs: []string{"-x"}},
		"args[0]":                  {Args: []string{"\x00"}},
		"compile_limits.processes": {CompileLimits: api.Limits{Processes: -1}},
		"limits.processes":         {Limits: api.Limits{Processes: -1}},
	} {
		e.Language, e.Files = "bash", map[string]api.Source{"a.sh": api.Text(":")}
		_, err := c.Execute(t.Context(), e)
		if refusal, ok := errors.AsType[*api.Error](err); !ok || refusal.Field != field {
			t.Errorf("%s: got %v", field, err)
		}
	}
}
