package pipeline_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/sandboxd/internal/owner"
	"github.com/sandboxd/sandboxd/sandboxd/internal/run/pipeline"
	"github.com/sandboxd/sandboxd/sandboxd/internal/run/queue"
)

func TestAPipelineMakesDoWithTheCoreThatWorkspacesLeave(t *testing.T) {
	runs, cores := newRunner(t), must(queue.HostCores())
	if len(cores) < 2 {
		t.Skip("this test needs two CPUs")
	}
	runs.Queue = queue.New(queue.Config{Cores: cores[:2], Workspaces: queue.Share{Borrow: true, Memory: api.GiB}})
	defer must(runs.Queue.Reserve(t.Context(), api.MiB)).Release()
	left := slices.DeleteFunc(runs.Queue.Snapshot(owner.Everyone).Cores, func(c queue.CoreState) bool { return c.Borrowed })
	run := api.Run{Argv: []string{"grep", "-qx", fmt.Sprintf("Cpus_allowed_list:.%d", left[0].CPU), "/proc/self/status"}}
	request := &api.Pipeline{Runs: []api.Run{run, run}}
	for i, result := range must(pipeline.Service{Runner: runs}.Run(t.Context(), request)).Results {
		if result.Status != ok {
			t.Errorf("run %d is not on the remaining core: %s", i, result.Message)
		}
	}
	request.Runs[1].Limits.CPUs = 2
	_, err := pipeline.Service{Runner: runs}.Run(t.Context(), request)
	if refusal, is := errors.AsType[*api.Error](err); !is || refusal.Code != api.CodeQueueFull || !strings.Contains(refusal.Message, "workspaces leave 1") {
		t.Errorf("got %v", err)
	}
}
