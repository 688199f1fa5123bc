package submissions

import (
	"testing"

	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/sandboxd/internal/run/queue"
)

// besideWorkspaces gives the fixture a budget in which a workspace of 2 MiB leaves too little for a case.
func besideWorkspaces(f *fixture) *fixture {
	f.cfg.Queue = queue.New(queue.Config{
		Cores: []int{0}, Memory: 5 * api.MiB / 2, MaxWaiting: 9, Workspaces: queue.Share{Cores: []int{1}, Memory: 2 * api.MiB},
	})
	return f
}

func TestWhatASubmissionNeedsIsKeptFromWorkspacesAcrossARestart(t *testing.T) {
	dir := t.TempDir()
	f := besideWorkspaces(newFixture(t, dir, 9))
	held, err := f.cfg.Queue.Reserve(t.Context(), 2*api.MiB)
	must(t, err)
	_, err = f.Submit(request("refused"), Origin{})
	wantCode(t, err, api.CodeQueueFull)
	held.Release()
	f.submit("accepted")
	<-f.began
	f.shutDown()

	f = besideWorkspaces(newFixture(t, dir, 9))
	must(t, f.Recover())
	_, err = f.cfg.Queue.Reserve(t.Context(), 2*api.MiB)
	wantCode(t, err, api.CodeQueueFull)
}
