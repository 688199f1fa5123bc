package terminal_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/sandboxd/sandboxd/client"
	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/sandboxd/e2e/harness"
)

func openTerminal(t *testing.T, id, name, script string) *api.Terminal {
	t.Helper()
	terminal, err := daemon.Client.OpenTerminal(t.Context(), id, api.TerminalSpec{Name: name, Argv: []string{"sh", "-c", script}})
	harness.Must(t, err)
	return terminal
}

func wantError(t *testing.T, err, want error) {
	t.Helper()
	if !errors.Is(err, want) {
		t.Errorf("got %v, want %v", err, want)
	}
}

func awaitUnused(t *testing.T, id string) {
	t.Helper()
	harness.Eventually(t, func() error {
		workspace, err := daemon.Client.Workspace(t.Context(), id)
		if err == nil && workspace.Usage.Commands > 0 {
			err = fmt.Errorf("%d commands use the workspace", workspace.Usage.Commands)
		}
		return err
	})
}

func TestWhoeverStartsATerminalGetsAllItsOutput(t *testing.T) {
	t.Parallel()
	var got, want strings.Builder
	for i := range 200000 {
		fmt.Fprint(&want, i+1, "\r\n")
	}
	viewer, err := daemon.Client.StartTerminal(t.Context(), create(t), api.TerminalSpec{Argv: []string{"seq", "200000"}}, client.ViewerStreams{Stdout: &got})
	harness.Must(t, err)
	if result, err := viewer.Wait(); err != nil || result.Status != api.StatusOK || got.String() != want.String() {
		t.Errorf("%+v, %v, with %d of %d bytes", result, err, got.Len(), want.Len())
	}
}

func TestTheDaemonDropsWhatAReadOnlyViewerSends(t *testing.T) {
	t.Parallel()
	id, c := create(t), daemon.Client
	openTerminal(t, id, "main", `read line; echo "got $line at $(stty size)"`)
	keys, keyboard := io.Pipe()
	var screen strings.Builder
	watcher, err := c.AttachTerminal(t.Context(), id, "main", true, client.ViewerStreams{Stdin: keys, Stdout: &screen})
	harness.Must(t, err)
	harness.Must(t, errors.Join(watcher.Signal(syscall.SIGKILL), watcher.Resize(api.TerminalSize{Rows: 5, Columns: 5})))
	// This passes the window, so the daemon has dealt with its start when the write returns.
	_, err = io.WriteString(keyboard, strings.Repeat("watcher\n", api.InputWindowBytes/4))
	harness.Must(t, errors.Join(err, keyboard.Close()))
	_, err = c.AttachTerminal(t.Context(), id, "main", false, client.ViewerStreams{Stdin: strings.NewReader("partner\n")})
	harness.Must(t, err)
	_, err = watcher.Wait()
	harness.Must(t, err)
	contains(t, screen.String(), "got partner at 24 80")
}

func TestAViewerCanLeaveAProgramThatReadsNothing(t *testing.T) {
	t.Parallel()
	id := create(t)
	openTerminal(t, id, "deaf", "stty raw -echo; echo >ready; exec sleep 1000")
	sh(t, id, "until test -e ready; do sleep 0.01; done")
	ctx, leave := context.WithCancel(t.Context())
	defer leave()
	keys, keyboard := io.Pipe()
	_, err := daemon.Client.AttachTerminal(ctx, id, "deaf", false, client.ViewerStreams{Stdin: keys})
	harness.Must(t, err)
	// The terminal holds as much as the window, so the rest of this has to wait.
	_, err = keyboard.Write(make([]byte, api.InputWindowBytes+32<<10))
	harness.Must(t, err)
	leave()
	awaitUnused(t, id)
	awaitTerminals(t, id, "deaf:running:0")
}

func TestOnlyATerminalWithNoNameAndNoViewerMakesRoom(t *testing.T) {
	t.Parallel()
	id, c := create(t), daemon.Client
	const idle = "exec cat"
	openTerminal(t, id, "named", idle)
	watched := openTerminal(t, id, "", idle)
	for range api.MaxViewers {
		_, err := c.AttachTerminal(t.Context(), id, watched.ID, true, client.ViewerStreams{})
		harness.Must(t, err)
	}
	_, err := c.AttachTerminal(t.Context(), id, watched.ID, true, client.ViewerStreams{})
	wantError(t, err, client.ErrQuotaExceeded)
	_, err = c.OpenTerminal(t.Context(), id, api.TerminalSpec{Name: "named"})
	wantError(t, err, client.ErrInUse)

	var newest *api.Terminal
	for range api.MaxTerminals + 1 {
		newest = openTerminal(t, id, "", idle)
	}
	list, err := c.Terminals(t.Context(), id)
	harness.Must(t, err)
	if len(list) != api.KeptTerminals || list[0].Name != "named" || list[1].ID != watched.ID || list[len(list)-1].ID != newest.ID {
		t.Fatalf("got %+v", list)
	}
	output(t, "exec", "-nt", id, "--", "true")

	for i := range api.MaxTerminals - 2 {
		openTerminal(t, id, fmt.Sprint("named-", i), idle)
	}
	_, err = c.OpenTerminal(t.Context(), id, api.TerminalSpec{})
	wantError(t, err, client.ErrQuotaExceeded)
}

func TestAStalledViewerIsToldWhyItWasDetached(t *testing.T) {
	t.Parallel()
	id, c := create(t), daemon.Client
	openTerminal(t, id, "main", "read _; seq 200000")
	screen, unread := io.Pipe()
	stalled, err := c.AttachTerminal(t.Context(), id, "main", true, client.ViewerStreams{Stdout: unread})
	harness.Must(t, err)
	other, err := c.AttachTerminal(t.Context(), id, "main", false, client.ViewerStreams{Stdin: strings.NewReader("\n")})
	harness.Must(t, err)
	_, err = other.Wait()
	harness.Must(t, err)
	go func() { _, _ = io.Copy(io.Discard, screen) }()
	_, err = stalled.Wait()
	wantError(t, errors.Join(err, unread.Close()), client.ErrUnavailable)
	awaitUnused(t, id)
}

func TestAShellIsRecordedHereWhenTheDaemonHasNoRoom(t *testing.T) {
	t.Parallel()
	id := create(t)
	// One that does not start leaves no recording.
	_, err := daemon.Client.OpenTerminal(t.Context(), id, api.TerminalSpec{Record: true, Dir: "a\x00"})
	wantError(t, err, client.ErrInvalidRequest)
	awaitTerminals(t, id, "")
	for range api.MaxRecordings {
		viewer, err := daemon.Client.StartTerminal(t.Context(), id, api.TerminalSpec{Argv: []string{"true"}, Record: true}, client.ViewerStreams{})
		harness.Must(t, err)
		_, err = viewer.Wait()
		harness.Must(t, err)
	}
	path := filepath.Join(t.TempDir(), "local.cast")
	cmd := ctl(t, "shell", id, "--record", path)
	cmd.Stdin = strings.NewReader("echo local-$((6*7)); exit\n")
	_, stderr := expect(t, 0, cmd)
	contains(t, stderr, "100 recordings")
	cast, err := os.ReadFile(path)
	harness.Must(t, err)
	contains(t, events(t, string(cast))["o"], "local-42")
}
