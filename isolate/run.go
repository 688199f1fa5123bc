package isolate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime"
	"time"

	"golang.org/x/sys/unix"

	"github.com/sandboxd/sandboxd/cgroups"
	"github.com/sandboxd/sandboxd/rootfs"
)

// Run runs the program and returns after all of its processes have ended.
// Ending ctx gives the status Cancelled. An error is a mistake in spec or a fault
// of the sandbox or its host, and says nothing about the program.
func (b *Box) Run(ctx context.Context, spec Spec) (Result, error) {
	if b.used {
		return Result{}, errors.New("a box runs one program only")
	}
	b.used = true
	if err := cmp.Or(spec.check(), checkFiles(spec.Files), spec.checkSetup(b.kind.Root.Assembled())); err != nil {
		return Result{}, err
	}
	if ctx.Err() != nil {
		b.ended = true
		return Result{Status: Cancelled, Message: cancelledMessage, ExitCode: -1}, nil
	}
	if err := b.prepare(&spec); err != nil {
		return Result{}, err
	}
	instructions := counter(-1)
	if spec.CountInstructions {
		var err error
		if instructions, err = b.count(unix.PERF_TYPE_HARDWARE, unix.PERF_COUNT_HW_INSTRUCTIONS); err != nil {
			return Result{}, fmt.Errorf("count instructions: %w", err)
		}
		defer closeAll(int(instructions))
	}
	if spec.BeforeStart != nil {
		spec.BeforeStart()
	}
	requested := Now()
	if err := b.start(&spec); err != nil {
		return Result{}, err
	}
	if spec.AfterStart != nil {
		spec.AfterStart()
	}
	o, err := b.supervise(ctx, &spec)
	if err != nil {
		b.stop()
		return Result{}, err
	}
	b.ended, b.tainted = true, o.usedIPC || b.kind.Filter.UsesNetwork()
	if observe := b.pool.cfg.Observe; o.started != 0 {
		observe(PhaseStart, o.started-requested)
		observe(PhaseProgram, o.ended-o.started)
		observe(PhaseReport, Now()-o.ended)
	}
	if spec.CountInstructions {
		if o.instructions, err = instructions.read(); err != nil {
			return Result{}, err
		}
	}
	return o.result(&spec)
}

func (b *Box) prepare(spec *Spec) error {
	defer b.pool.timed(PhasePrepare, time.Now())
	if err := b.place(spec.User, spec.Files); err != nil {
		return err
	}
	if spec.NoNewFiles && !b.kind.Root.Assembled() {
		if err := unix.Fchmod(b.dir, 0o555); err != nil {
			return fmt.Errorf("make %s read-only: %w", rootfs.WorkDir, err)
		}
	}
	b.tainted = true // until init has reported otherwise
	if err := b.prepareOutput(spec); err != nil {
		return err
	}
	if !b.kind.Root.Assembled() {
		capacity, err := rootfs.CapDisk(b.dir, spec.Limits.DiskBytes)
		if err != nil {
			return err
		}
		b.collectable += capacity
	}
	return b.group.Limit(cgroups.Limits{
		MemoryBytes: spec.Limits.MemoryBytes,
		Processes:   spec.Limits.Processes,
		CPUs:        spec.CPUs,
		Sockets:     b.kind.Loopback,
		KillOne:     spec.KillOne,
	})
}

func (b *Box) prepareOutput(spec *Spec) error {
	if b.useFiles = spec.OutputFiles && b.files.usable(); !b.useFiles {
		b.stdout.to, b.stderr.to = spec.Stdout, spec.Stderr
		return errors.Join(b.stdout.open(b.poller), b.stderr.open(b.poller))
	}
	if expected := min(spec.ExpectedOutputBytes, spec.Limits.OutputBytes); expected > OutputSlack {
		return b.files[0].allocate(expected)
	}
	return nil
}

func (b *Box) start(spec *Spec) error {
	defer runtime.KeepAlive(spec)
	rlimits, err := b.ownRlimits(spec.Rlimits)
	if err != nil {
		return err
	}
	null := b.null
	if null < 0 {
		// The box's own: the host's has times that a program can set, and an open file
		// shared between runs has flags.
		if null, err = unix.Openat(b.dir, "../dev/null", unix.O_RDWR|unix.O_CLOEXEC, 0); err != nil {
			return fmt.Errorf("open the box's /dev/null: %w", err)
		}
		defer closeAll(null)
	}
	message, err := (&start{
		uid:            b.user.uid,
		wall:           spec.Limits.Wall,
		stackBytes:     spec.Limits.StackBytes,
		cpus:           spec.CPUs,
		argv:           spec.Argv,
		env:            spec.Env,
		paths:          searchPaths(spec.Argv[0], spec.Env, spec.NoPathSearch),
		setup:          spec.setup(),
		stderrToStdout: spec.Redirect.StderrToStdout,
		rlimits:        rlimits,
	}).encode()
	if err != nil {
		return err
	}
	return b.send(message, b.descriptors(spec, null)...)
}

// descriptors lists what the program starts with, by number.
func (b *Box) descriptors(spec *Spec, null int) []int {
	fds := append(make([]int, 0, 8), null, b.stdout.write, b.stderr.write)
	if b.useFiles {
		fds[1], fds[2] = b.files[0].fd, b.files[1].fd
	}
	if spec.Stdin != nil {
		fds[0] = int(spec.Stdin.Fd())
	}
	for _, d := range spec.Direct {
		for len(fds) <= d.Number {
			fds = append(fds, null)
		}
		fds[d.Number] = int(d.File.Fd())
	}
	return fds
}

// send passes a request to init. If init has given up, the error is init's own.
func (b *Box) send(message []byte, fds ...int) error {
	err := b.control.send(message, fds...)
	if err == nil {
		return nil
	}
	if b.control.readable() {
		if _, _, reason := b.control.receive(0); reason != nil {
			err = reason
		}
	}
	return fmt.Errorf("the box's init: %w", err)
}
