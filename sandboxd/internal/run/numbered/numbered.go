// Package numbered is the server's side of numbered boxes. It checks requests and leases
// memory and cores; the monitor keeps the boxes. Refusals are *api.Error.
package numbered

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/isolate/boxapi"
	"github.com/sandboxd/sandboxd/sandboxd/internal/config"
	"github.com/sandboxd/sandboxd/sandboxd/internal/monitor/protocol"
	"github.com/sandboxd/sandboxd/sandboxd/internal/refuse"
	"github.com/sandboxd/sandboxd/sandboxd/internal/run/boxes"
	"github.com/sandboxd/sandboxd/sandboxd/internal/run/queue"
)

const (
	// memoryTimeout is short, because the memory may be held by a run that waits for this one.
	memoryTimeout = 10 * time.Second
	memoryPoll    = 10 * time.Millisecond
)

// Set is safe for concurrent use. Every field is required.
type Set struct {
	config.Isolate
	Monitor *boxes.Monitor
	Queue   *queue.Queue
	// Max returns the operator's maximums of the moment.
	Max func() api.Limits
}

// Init makes a box, or empties it.
func (s *Set) Init(box protocol.NumberedBox, spec api.BoxSpec) (api.Box, error) {
	quota := protocol.Quota{Bytes: int64(spec.Quota.Disk), Inodes: spec.Quota.Inodes}
	if min(quota.Bytes, quota.Inodes) < 0 {
		return api.Box{}, refuse.Invalid("quota", "must not be negative")
	}
	return describe(boxes.Ask(s.Monitor, protocol.InitNumbered{Box: box, Quota: quota}))
}

// Find describes a box.
func (s *Set) Find(box protocol.NumberedBox) (api.Box, error) {
	return describe(boxes.Ask(s.Monitor, protocol.FindNumbered{Box: box}))
}

func describe(info protocol.NumberedInfo, err error) (api.Box, error) {
	return api.Box{Path: info.Path, Quota: api.BoxQuota{Disk: api.Size(info.Quota.Bytes), Inodes: info.Quota.Inodes}}, err
}

// Cleanup removes a box, if it exists.
func (s *Set) Cleanup(box protocol.NumberedBox) error {
	_, err := boxes.Ask(s.Monitor, protocol.CleanupNumbered{Box: box})
	return err
}

// Run runs a request of the user uid that has passed Check, with as many files as Check said.
// Ending ctx stops the program, and still gives its result.
func (s *Set) Run(ctx context.Context, uid uint32, box protocol.NumberedBox, run *api.BoxRun, files []*os.File) (*api.BoxResult, error) {
	request := s.request(run, files)
	var ran boxapi.Result
	lease, err := s.lease(ctx, uid, api.Size(request.Program.Limits.MemoryBytes))
	if err == nil {
		defer lease.Release()
		// With no core of its own, it shares them all with the other runs that found none free.
		request.Box, request.Program.CPUs = box, lease.CPUs()
		ran, err = boxes.Call(ctx, s.Monitor, request)
	}
	if ctx.Err() != nil && errors.Is(err, ctx.Err()) {
		ran = boxapi.Result{Status: boxapi.Cancelled, Message: "stopped before it started", ExitCode: -1, Killed: true}
	} else if err != nil {
		return nil, err
	}
	return &api.BoxResult{
		Status: api.Status(ran.Status), ExitCode: ran.ExitCode, Signal: ran.Signal, ExecFailed: ran.ExecFailed,
		Message: ran.Message, SetupError: ran.SetupError, Killed: ran.Killed, OOMKilled: ran.OOMKilled,
		OverQuota: ran.DiskFull, MaxRSS: api.Size(ran.MaxRSSBytes), Usage: boxes.Usage(ran),
	}, nil
}

// lease polls instead of queueing. The head of the queue may be waiting for a core that
// is held by a run which itself waits for this one.
func (s *Set) lease(ctx context.Context, uid uint32, memory api.Size) (*queue.Lease, error) {
	deadline := time.Now().Add(memoryTimeout)
	for {
		if lease := s.Queue.AcquireNow(fmt.Sprintf("isolate:%d", uid), memory); lease != nil {
			return lease, nil
		}
		if time.Now().After(deadline) {
			return nil, refuse.Request(api.CodeQueueFull, "other runs and workspaces left less than %v of the memory budget (queue.memory) for %v", memory, memoryTimeout)
		}
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-time.After(memoryPoll):
		}
	}
}
