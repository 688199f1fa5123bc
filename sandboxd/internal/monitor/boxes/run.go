package boxes

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path"
	"slices"
	"time"

	"golang.org/x/sys/unix"

	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/isolate"
	"github.com/sandboxd/sandboxd/rootfs"
	"github.com/sandboxd/sandboxd/sandboxd/internal/run/queue"
)

const (
	// memoryPatience is short, because the memory may be held by a run that waits for this one.
	memoryPatience = 10 * time.Second
	memoryPoll     = 10 * time.Millisecond
)

// Run runs a request that has passed Check, with as many files as Check said.
// Ending ctx stops the program, and still gives its result.
func (s *Set) Run(ctx context.Context, who Caller, id int64, run *api.BoxRun, files []*os.File) (*api.BoxResult, error) {
	count := len(files) - len(run.Descriptors)
	sources, inherited := files[:count], files[count:]
	b, err := s.hold(ctx, who, id, false)
	if err != nil {
		return nil, err
	}
	defer s.release(id, b)
	if err := checkFiles(who, run, sources, inherited); err != nil {
		return nil, err
	}
	kind := isolate.Kind{Filter: s.cfg.Filter, HostNetwork: run.ShareNet}
	if run.ShareNet {
		if kind.Filter, err = s.networked(); err != nil {
			return nil, err
		}
	}
	if kind.Root, err = s.assemble(b, run.Mounts, sources); err != nil {
		return nil, err
	}
	defer func() { _ = kind.Root.Close() }()

	var ran isolate.Result
	if err = s.lend(b); err == nil {
		spec := s.spec(run, inherited)
		spec.User = b.user
		ran, err = s.execute(ctx, who, kind, spec)
	}
	if err := errors.Join(err, s.handBack(b, run.KeepSpecialFiles)); err != nil {
		return nil, err
	}
	return result(ran), nil
}

func (s *Set) assemble(b *box, asked []api.BoxMount, sources []*os.File) (*rootfs.Root, error) {
	mounts := make([]rootfs.Mount, len(asked))
	for i, m := range asked {
		mounts[i] = rootfs.Mount{Target: m.Target, Writable: m.Writable, NoExec: m.NoExec}
		switch m.Type {
		case api.MountBind:
			mounts[i].Source, mounts[i].Recursive, sources = sources[0], m.Recursive, sources[1:]
		case api.MountBox, api.MountTmp:
			tree, err := s.openTree(b, m)
			if err != nil {
				return nil, err
			}
			defer func() { _ = tree.Close() }()
			mounts[i].Source = tree
		default:
			mounts[i].Type = string(m.Type)
		}
	}
	root, err := rootfs.Assemble(mounts)
	if err != nil {
		return nil, invalid("mounts", "%v", err)
	}
	return root, nil
}

// openTree opens the box's own directory for a mount, and makes it if it is new.
func (s *Set) openTree(b *box, m api.BoxMount) (*os.File, error) {
	tree := boxTree
	if m.Type == api.MountTmp {
		if tree = tmpTree; m.Target != "/tmp" {
			tree = fmt.Sprintf("%s-%.12x", tmpTree, sha256.Sum256([]byte(m.Target)))
		}
	}
	trees, err := s.trees(b)
	switch {
	case err != nil || slices.Contains(trees, tree):
	case len(trees) > api.MaxBoxMounts:
		err = invalid("mounts", "the box already has %d temporary directories: reset it", api.MaxBoxMounts)
	default:
		err = s.makeTree(b, tree)
	}
	if err != nil {
		return nil, err
	}
	return s.root.OpenFile(path.Join(b.name, tree), os.O_RDONLY|unix.O_DIRECTORY, 0)
}

func (s *Set) execute(ctx context.Context, who Caller, kind isolate.Kind, spec isolate.Spec) (isolate.Result, error) {
	lease, err := s.lease(ctx, who, api.Size(spec.Limits.MemoryBytes))
	if err != nil {
		return unstarted(ctx, err)
	}
	defer lease.Release()
	if spec.CPUs = lease.CPUs(); len(spec.CPUs) == 0 {
		spec.CPUs = s.cfg.Queue.RunCores() // They are shared by the runs that find none free.
	}
	sandbox, err := s.cfg.Pool.Take(ctx, kind)
	if err != nil {
		return unstarted(ctx, err)
	}
	defer sandbox.Close()
	ran, err := sandbox.Run(ctx, spec)
	if err != nil {
		return unstarted(ctx, err)
	}
	return ran, nil
}

func unstarted(ctx context.Context, err error) (isolate.Result, error) {
	if ctx.Err() != nil && (errors.Is(err, ctx.Err()) || errors.Is(err, context.Cause(ctx))) {
		return isolate.Result{Status: isolate.Cancelled, Message: "stopped before it started", ExitCode: -1, Killed: true}, nil
	}
	return isolate.Result{}, err
}

// lease stays out of the queue's line, whose head may wait for a core that a peer of this run holds.
func (s *Set) lease(ctx context.Context, who Caller, memory api.Size) (*queue.Lease, error) {
	deadline := time.Now().Add(memoryPatience)
	for {
		if lease := s.cfg.Queue.Seize(fmt.Sprintf("isolate:%d", who.UID), memory); lease != nil {
			return lease, nil
		}
		if time.Now().After(deadline) {
			return nil, refuse(api.CodeQueueFull, "other runs and workspaces left less than %v of the memory budget (queue.memory) for %v", memory, memoryPatience)
		}
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-time.After(memoryPoll):
		}
	}
}

func result(ran isolate.Result) *api.BoxResult {
	return &api.BoxResult{
		Status: api.Status(ran.Status), ExitCode: ran.ExitCode, Signal: ran.Signal, ExecFailed: ran.ExecFailed,
		Message: ran.Message, SetupError: ran.SetupError, Killed: ran.Killed, OOMKilled: ran.OOMKilled,
		MaxRSS: api.Size(ran.MaxRSSBytes),
		Usage: api.Usage{
			CPU:                 api.Duration(ran.CPU),
			Wall:                api.Duration(ran.Wall),
			Memory:              api.Size(ran.PeakMemoryBytes),
			CPUWait:             api.OptionalDuration{Value: api.Duration(max(ran.Waited, 0)), Known: ran.Waited >= 0},
			Throttled:           api.Duration(ran.Throttled),
			VoluntarySwitches:   ran.Switches.Voluntary,
			InvoluntarySwitches: ran.Switches.Involuntary,
		},
	}
}
