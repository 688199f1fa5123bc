package isolate

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"github.com/sandboxd/sandboxd/cgroups"
	"github.com/sandboxd/sandboxd/rootfs"
)

const (
	// The kernel books CPU time at its ticks, so looking more often shows nothing new.
	minCheckInterval = 500 * time.Microsecond
	// On v1 the kernel kills only one process for lack of memory, and we end the rest.
	maxCheckInterval = 50 * time.Millisecond
)

// outcome is all that is known of a run that has ended.
type outcome struct {
	report
	usage                cgroups.Usage
	cancelled            bool
	stdoutCut, stderrCut bool
	instructions         uint64
	diskFull, assembled  bool
}

// supervisor watches a run for the limits that init does not: CPU time, memory
// and output.
type supervisor struct {
	box     *Box
	limits  Limits
	cores   int
	killOne bool
	buffer  *outputBuffer
	// output is how many more bytes the program may write.
	output  int64
	stopped atomic.Bool
	// giveUp is when init's report is overdue.
	giveUp time.Time
}

func (b *Box) supervise(ctx context.Context, spec *Spec) (outcome, error) {
	s := supervisor{
		box:     b,
		limits:  spec.Limits,
		cores:   len(spec.CPUs),
		killOne: spec.KillOne,
		buffer:  b.pool.buffers.Get().(*outputBuffer),
		output:  spec.Limits.OutputBytes,
		giveUp:  time.Now().Add(spec.Limits.Wall + patience),
	}
	defer b.pool.buffers.Put(s.buffer)
	s.limits.CPU = max(s.limits.CPU, spec.KillAfterCPU)
	if s.cores == 0 {
		s.cores = runtime.NumCPU()
	}
	notCancelled := context.AfterFunc(ctx, b.stop)
	endChecks := s.startChecks()
	r, err := s.awaitReport()
	err = errors.Join(err, endChecks())
	// A run that ended by itself keeps its result, however soon ctx ended after it.
	cancelled := !notCancelled() && r.end == endStopped
	if err != nil {
		return outcome{}, err
	}
	o := outcome{report: r, cancelled: cancelled}
	if o.usage, err = b.group.Usage(); err != nil {
		return outcome{}, err
	}
	if b.useFiles {
		err = b.files.deliver(&o, spec, s.buffer)
	} else {
		err = s.drain(&o)
	}
	if err != nil {
		return outcome{}, err
	}
	if o.assembled = b.kind.Root.Assembled(); !o.assembled {
		o.diskFull, err = rootfs.DiskFull(b.dir)
	}
	return o, err
}

// drain empties the pipes of a run that has ended.
func (s *supervisor) drain(o *outcome) (err error) {
	b := s.box
	for _, stream := range []*stream{&b.stdout, &b.stderr} {
		for more := true; more; {
			if more, err = stream.pump(s.buffer, &s.output); err != nil {
				return err
			}
		}
	}
	o.stdoutCut, o.stderrCut = b.stdout.cut, b.stderr.cut
	return nil
}

// checkFiles ends a run that has written too much, or is waiting to reopen its output.
func (s *supervisor) checkFiles() error {
	state, err := s.box.files.look()
	if state.reopened || state.size > s.limits.OutputBytes {
		s.stop()
	}
	return err
}

func (s *supervisor) awaitReport() (report, error) {
	b := s.box
	for {
		until := s.giveUp
		if b.useFiles {
			until = time.Now().Add(outputCheckInterval)
		}
		ready, err := b.poller.wait(until)
		if err == nil && len(ready) == 0 && b.useFiles {
			err = s.checkFiles()
		}
		if err != nil {
			return report{}, err
		}
		for _, event := range ready {
			stream := &b.stdout
			switch int(event.Fd) {
			case int(b.control):
				r, _, err := b.control.receive(0)
				if err != nil {
					return report{}, fmt.Errorf("the box's init: %w", err)
				}
				return r, nil
			case b.stderr.read:
				stream = &b.stderr
			}
			if _, err := stream.pump(s.buffer, &s.output); err != nil {
				return report{}, err
			}
			if stream.cut {
				s.stop()
			}
		}
		if !time.Now().Before(s.giveUp) {
			return report{}, fmt.Errorf("the box's processes did not end within %v of their limit", patience)
		}
	}
}

// startChecks calls check until end is called. It does so from a timer, because
// moving output can block: on a slow writer, or on a program that keeps its pipe
// locked with a splice that waits.
func (s *supervisor) startChecks() (end func() error) {
	var (
		mu    sync.Mutex
		timer *time.Timer
		ended bool
		err   error
	)
	mu.Lock()
	defer mu.Unlock()
	timer = time.AfterFunc(s.interval(0), func() {
		mu.Lock()
		defer mu.Unlock()
		if ended {
			return
		}
		var wait time.Duration
		if wait, err = s.check(); err != nil {
			s.stop()
		} else {
			timer.Reset(wait)
		}
	})
	return func() error {
		mu.Lock()
		defer mu.Unlock()
		ended = true
		timer.Stop()
		return err
	}
}

// check ends a run that is over a limit, and says when to look again.
func (s *supervisor) check() (time.Duration, error) {
	if s.stopped.Load() {
		return maxCheckInterval, nil
	}
	usage, err := s.box.group.Usage()
	if err != nil {
		return 0, err
	}
	if usage.OOMKilled && !s.killOne {
		s.stop()
	} else if usage.CPU > s.limits.CPU {
		s.box.stopForCPU(usage.CPU - s.limits.CPU)
	}
	return s.interval(usage.CPU), nil
}

// interval is the shortest time in which the program could use up its CPU time.
func (s *supervisor) interval(used time.Duration) time.Duration {
	left := s.limits.CPU - used
	return min(max(left/time.Duration(s.cores), minCheckInterval), maxCheckInterval)
}

func (s *supervisor) stop() {
	if !s.stopped.Swap(true) {
		s.box.stop()
	}
}
