//go:build fleet && linux

package worker

import (
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/sandboxd/sandboxd/client"
	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/client/fleet"
	"github.com/sandboxd/sandboxd/client/internal/fleet/broker"
	"github.com/sandboxd/sandboxd/client/internal/fleet/natstest"
	"github.com/sandboxd/sandboxd/client/private"
	"github.com/sandboxd/sandboxd/client/private/privatetest"
)

func TestAWorkerRepairsItsHostsDamagedFile(t *testing.T) {
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	ctx := t.Context()
	server, err := natstest.Start(ctx, t.TempDir(), "")
	must(err)
	defer server.Kill()
	front, err := fleet.Connect(ctx, natstest.URLs(server))
	must(err)
	defer front.Close()
	b, err := broker.Connect(ctx, broker.Config{URL: natstest.URLs(server), Resume: client.DefaultResume})
	must(err)
	defer b.Close()
	binary, err := privatetest.Binary("sandboxd")
	must(err)
	// A test's own temporary directory can be too long a path for a socket.
	dir, err := os.MkdirTemp("", "sandboxd-repair-")
	must(err)
	defer func() { must(os.RemoveAll(dir)) }()
	daemon, err := private.Start(ctx, private.Options{Binary: binary, Dir: dir, Log: t.Output()})
	must(err)
	defer func() { must(daemon.Stop()) }()
	local := client.New(daemon.Socket())
	defer local.Close()

	file, err := front.Upload(ctx, strings.NewReader("123\n"))
	must(err)
	j := &job{worker: &worker{Config: Config{Broker: b, Daemon: local, Log: slog.New(slog.DiscardHandler)}}}
	// The first round fetches the file, and the second finds it cut.
	for round := range 2 {
		var result *api.Result
		must(j.withFiles(ctx, func() []api.FileID { return []api.FileID{file.ID} }, func() (err error) {
			result, err = local.Run(ctx, api.Run{Argv: []string{"cat"}, Stdin: api.Stored(file.ID)})
			return err
		}))
		if got := result.Stdout.String(); got != "123\n" {
			t.Errorf("the program read %q", got)
		}
		if round == 0 {
			must(os.Truncate(filepath.Join(dir, "state/files/unsynced", strings.TrimPrefix(string(file.ID), "sha256:")), 2))
		}
	}
}
