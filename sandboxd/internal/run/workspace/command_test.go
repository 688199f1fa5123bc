package workspace

import (
	"context"
	"errors"
	"io"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/sandboxd/sandboxd/client/api"
)

func (f *fixture) start(id string, command api.Command) (*Process, *fakeProgram) {
	f.Helper()
	command.Argv = []string{"program"}
	process, err := f.attach(id).Start(&command, io.Discard, io.Discard)
	f.must(err)
	return process, process.Program.(*fakeProgram)
}

func TestTheCommandsVariablesReplaceTheSpecsAndTheDefaults(t *testing.T) {
	inFixture(t, func(f *fixture) {
		id, _ := f.make(api.WorkspaceSpec{Env: map[string]string{"B": "spec", "C": "spec"}})
		_, program := f.start(id, api.Command{Env: map[string]string{"C": "command"}, Dir: "lab"})
		if got := program.command; !slices.Equal(got.Env, []string{"A=default", "B=spec", "C=command"}) || got.Dir != "/box/lab" {
			f.Errorf("got %+v", got)
		}
	})
}

func TestBadCommandsAndPathsAreRefusedByField(t *testing.T) {
	inFixture(t, func(f *fixture) {
		half := strings.Repeat("x", int(api.MaxArgBytes/2))
		id, _ := f.make(api.WorkspaceSpec{Env: map[string]string{"A": half}})
		session := f.attach(id)
		for field, command := range map[string]api.Command{
			"argv":       {},
			"argv[1]":    {Argv: []string{"a", "\x00"}},
			`env[""]`:    {Terminal: &api.TerminalSize{}, Env: map[string]string{"": "x"}},
			"dir":        {Argv: []string{"a"}, Dir: "\x00"},
			"timeout_ms": {Argv: []string{"a"}, Timeout: -1},
		} {
			_, err := session.Start(&command, nil, nil)
			f.refused(err, api.CodeInvalidRequest, field+": ")
		}
		_, err := session.Start(&api.Command{Argv: []string{half}}, nil, nil)
		f.refused(err, api.CodeTooLarge, "env: ")
		for _, path := range []string{"", "a\x00", strings.Repeat("a", unix.PathMax)} {
			f.refused(session.Unpack(f.Context(), path, nil), api.CodeInvalidRequest, "path: ")
		}
	})
}

func TestSessionsAreCountedAndBounded(t *testing.T) {
	inFixture(t, func(f *fixture) {
		id, _ := f.make(api.WorkspaceSpec{})
		var last *Session
		for range api.MaxWorkspaceCommands {
			last = f.attach(id)
		}
		_, err := f.Attach(f.Context(), alice, id, ForCommands)
		f.refused(err, api.CodeQueueFull, "64 commands")
		last.Close()
		if w, _ := f.Get(alice, id); w.Usage.Commands != api.MaxWorkspaceCommands-1 {
			f.Errorf("got %+v", w.Usage)
		}
	})
}

func TestATimeOutKillsAndOtherKillsAreNotTimeOuts(t *testing.T) {
	inFixture(t, func(f *fixture) {
		id, _ := f.make(api.WorkspaceSpec{})
		command, start := api.Command{Timeout: api.Duration(time.Minute)}, time.Now()
		process, _ := f.start(id, command)
		if got := process.Wait(f.Context()); got.Status != api.StatusWallLimit || time.Since(start) != time.Minute {
			f.Errorf("after %v: %+v", time.Since(start), got)
		}
		process, _ = f.start(id, command)
		f.must(process.Signal(unix.SIGKILL))
		if got := process.Wait(f.Context()); got.Status != api.StatusRuntimeError {
			f.Errorf("got %+v", got)
		}
	})
}

func TestAHangUpSendsSIGHUPAndThenSIGKILL(t *testing.T) {
	inFixture(t, func(f *fixture) {
		id, _ := f.make(api.WorkspaceSpec{})
		process, program := f.start(id, api.Command{})
		ctx, hangUp := context.WithCancelCause(f.Context())
		hangUp(errors.New("gone"))
		start := time.Now()
		got := process.Wait(ctx)
		if got.Message != "cancelled: gone" || time.Since(start) != time.Second || !slices.Equal(program.signals, []unix.Signal{unix.SIGHUP, unix.SIGKILL}) {
			f.Errorf("after %v and %v: %+v", time.Since(start), program.signals, got)
		}
	})
}

func TestCommandsAndCopiesLearnWhyTheWorkspaceEnded(t *testing.T) {
	inFixture(t, func(f *fixture) {
		id, _ := f.make(api.WorkspaceSpec{Limits: api.WorkspaceLimits{Lifetime: api.Duration(time.Hour)}})
		process, _ := f.start(id, api.Command{})
		f.refused(f.attach(id).Pack(f.Context(), ".", io.Discard), api.CodeNotFound, "lifetime is over")
		if got := process.Wait(f.Context()); got.Status != api.StatusCancelled || !strings.Contains(got.Message, "lifetime is over") {
			f.Errorf("got %+v", got)
		}
	})
}
