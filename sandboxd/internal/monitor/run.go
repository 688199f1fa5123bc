package monitor

import (
	"context"
	"errors"
	"os"

	"golang.org/x/sys/unix"

	"github.com/sandboxd/sandboxd/isolate"
	"github.com/sandboxd/sandboxd/isolate/helper"
	"github.com/sandboxd/sandboxd/sandboxd/internal/monitor/protocol"
)

func (m *Monitor) run(ctx context.Context, q protocol.Run) (ran protocol.Ran, err error) {
	spec, err := m.Spec(q.Program)
	var inherited []*os.File
	for _, d := range spec.Direct {
		err, inherited = errors.Join(err, m.checkFile(d.File, unix.S_IFIFO)), append(inherited, d.File)
	}
	if err != nil {
		return ran, err
	}
	var b *box
	var owner user
	if q.Box != 0 {
		b, err = Find[*box](&m.Handles, q.Box)
	} else {
		b, owner, spec.Files, err = m.fill(ctx, q.Take)
	}
	if err != nil {
		return ran, err
	}
	spec.User, spec.Redirect.StderrToStdout, spec.CountInstructions = owner.User, q.MergeStderr, q.CountInstructions
	spec.OutputFiles, spec.ExpectedOutputBytes, spec.NoNewFiles = q.OutputFiles, q.ExpectedOutput, q.NoNewFiles
	spec.Rlimits = isolate.Rlimits{AddressSpace: q.AddressSpace, Data: q.Data}
	spec.Stdout, spec.Stderr = output{&ran.Stdout, q.HeadBytes}, output{&ran.Stderr, q.HeadBytes}
	spec.AfterStart = func() { helper.CloseAll(inherited...) }
	err = b.use(func() (err error) {
		ran.Result, err = b.inner.Run(ctx, spec)
		return err
	})
	ran.OutputReopened, ran.OutputCharged = errors.Is(err, isolate.ErrOutputReopened), errors.Is(err, isolate.ErrOutputCharged)
	switch {
	case q.Box != 0:
	case q.Keep && err == nil:
		ran.Box, err = m.Handles.Add(b)
	default:
		_ = b.Release() // It fails only the second time.
	}
	if err != nil && !ran.OutputReopened && !ran.OutputCharged {
		helper.CloseAll(ran.Stdout.File, ran.Stderr.File)
		return protocol.Ran{}, err
	}
	ran.Timings = m.takeTimings(batchTimings)
	return ran, nil
}

// output takes a run's memory file as it is, or moves what comes through a pipe into one.
// Either way only the server looks at the bytes, and no program waits for the server.
type output struct {
	*protocol.Output
	head int64
}

func (o output) ReceiveFile(file *os.File, size int64) { o.File, o.Size, o.Kept = file, size, size }

func (o output) Write(p []byte) (int, error) {
	if o.File == nil {
		fd, err := unix.MemfdCreate("output", unix.MFD_CLOEXEC)
		if err != nil {
			return 0, os.NewSyscallError("memfd_create", err)
		}
		o.File = os.NewFile(uintptr(fd), "output")
	}
	kept := p
	if o.head > 0 {
		kept = p[:min(int64(len(p)), o.head-o.Kept)]
	}
	n, err := o.File.Write(kept)
	o.Size, o.Kept = o.Size+int64(len(p)), o.Kept+int64(n)
	return len(p), err
}
