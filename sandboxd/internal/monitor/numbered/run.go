package numbered

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path"
	"slices"

	"golang.org/x/sys/unix"

	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/isolate"
	"github.com/sandboxd/sandboxd/rootfs"
	"github.com/sandboxd/sandboxd/sandboxd/internal/monitor/peer"
	"github.com/sandboxd/sandboxd/sandboxd/internal/monitor/protocol"
)

// Run stops the program when ctx ends, and still gives its result.
func (s *Set) Run(ctx context.Context, q protocol.RunNumbered) (ran isolate.Result, err error) {
	who, id, err := s.identify(q.Box)
	if err != nil {
		return ran, err
	}
	b, err := s.hold(ctx, who, id, false)
	if err != nil {
		return ran, err
	}
	defer s.release(id, b)
	spec, err := s.spec(q)
	if err = cmp.Or(err, checkFiles(who, q)); err != nil {
		return ran, err
	}
	kind := isolate.Kind{HostNetwork: q.ShareNet}
	if kind.Filter, err = s.filters[q.ShareNet](); err != nil {
		return ran, err
	}
	if q.ShareNet {
		if kind.Network, err = networkOf(q.Box.Caller); err != nil {
			return ran, err
		}
		defer func() { _ = kind.Network.Close() }()
	}
	if kind.Root, err = s.assemble(who, b, q.Mounts); err != nil {
		return ran, err
	}
	defer func() { _ = kind.Root.Close() }()
	meter, err := s.newMeter(b, q.Mounts)
	if err != nil {
		return ran, err
	}
	if err = s.lend(b); err == nil {
		spec.User = b.user
		ran, err = s.execute(ctx, kind, spec, meter)
	}
	return ran, errors.Join(err, s.handBack(b, q.KeepSpecialFiles))
}

func (s *Set) spec(q protocol.RunNumbered) (isolate.Spec, error) {
	if q.ShareNet && !s.plan.ShareNet {
		return isolate.Spec{}, errors.New("isolate.share_net is off")
	}
	most := s.monitor.Plan().Ceiling
	spec, err := s.monitor.Spec(q.Program)
	spec.Dir, spec.NoPathSearch, spec.KillAfterCPU = q.Dir, true, min(q.KillAfterCPU, most.CPU)
	// A compiler's driver must live to report that its child was killed: CMS takes any
	// other end of a compilation that ran out of memory for a fault of the sandbox.
	spec.KillOne = true
	spec.Redirect = isolate.Redirects{Stdin: q.Stdin, Stdout: q.Stdout, Stderr: q.Stderr, StderrToStdout: q.StderrToStdout}
	spec.Rlimits = isolate.Rlimits{AddressSpace: q.AddressSpace, FileSize: min(cmp.Or(q.FileSize, most.DiskBytes), most.DiskBytes), OpenFiles: q.OpenFiles}
	// As in isolate, redirections are relative to /box even when the program starts elsewhere.
	if slices.ContainsFunc(q.Mounts, func(m protocol.Mount) bool { return m.Target == "/box" }) {
		spec.Redirect.Dir = "/box"
	}
	return spec, err
}

func (s *Set) assemble(who peer.Peer, b *box, asked []protocol.Mount) (*rootfs.Root, error) {
	v := viewOf(who)
	defer v.close()
	mounts := make([]rootfs.Mount, len(asked))
	for i, m := range asked {
		mounts[i] = rootfs.Mount{Target: m.Target, Writable: m.Writable, NoExec: m.NoExec}
		switch api.MountType(m.Type) {
		case api.MountBind:
			mounts[i].Source, mounts[i].Recursive = m.Source, m.Recursive
		case api.MountBox, api.MountTmp:
			tree, err := s.openTree(v, b, m)
			if err != nil {
				return nil, err
			}
			defer func() { _ = tree.Close() }()
			mounts[i].Source = tree
		default:
			mounts[i].Type = m.Type
		}
	}
	root, err := rootfs.AssembleFrom(v.namespace, mounts)
	if err != nil && v.unknown != nil {
		return nil, invalid("mounts", "%v (the caller's mount namespace is unknown: %v)", err, v.unknown)
	} else if err != nil {
		return nil, invalid("mounts", "%v", err)
	}
	return root, nil
}

// openTree opens the box's own directory for a mount, and makes it if it is new.
func (s *Set) openTree(v view, b *box, m protocol.Mount) (*os.File, error) {
	tree := boxTree
	if m.Type == string(api.MountTmp) {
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
	own, err := s.root.OpenFile(path.Join(b.name, tree), os.O_RDONLY|unix.O_DIRECTORY, 0)
	if err != nil || v.namespace == nil {
		return own, err
	}
	defer func() { _ = own.Close() }()
	return v.reopen(own, path.Join(s.path(b), tree), m.Writable)
}

func (s *Set) execute(ctx context.Context, kind isolate.Kind, spec isolate.Spec, m *meter) (isolate.Result, error) {
	sandbox, err := s.monitor.Pool.Take(ctx, kind)
	if err != nil {
		return isolate.Result{}, err
	}
	defer sandbox.Close()
	running, stop := context.WithCancel(ctx)
	watched := make(chan error)
	go func() {
		why := m.watch(running, sandbox.Threads)
		stop()
		watched <- why
	}()
	ran, err := sandbox.Run(running, spec)
	stop()
	why := <-watched
	if err != nil || ran.Status == isolate.Cancelled && why == nil {
		return ran, err
	}
	if !errors.Is(why, errOverQuota) {
		why = cmp.Or(m.finish(), why)
	}
	if !errors.Is(why, errOverQuota) {
		return ran, why
	}
	m.box.overran = true
	// The quota ranks with the limit on output.
	if ran.DiskFull = true; ran.Status != isolate.ForbiddenSyscall && ran.Status != isolate.MemoryLimit {
		quota := s.quota(m.box)
		ran.Status = isolate.OutputLimit
		ran.Message = fmt.Sprintf("exceeded the disk quota of %v and %d inodes", api.Size(quota.Bytes), quota.Inodes)
	}
	return ran, nil
}
