// Package selftest shows, in real boxes, that this host enforces every limit.
//
//	enforced, err := selftest.Run(ctx, pool, files, filter)
//	if err != nil {
//		return err // do not serve
//	}
//
// The probes are /bin/sh and coreutils from the boxes' root. Each is harmless
// and ends by itself if the limit under test does not hold, and none passes or
// fails by how fast the host is.
package selftest

import (
	"bytes"
	"context"
	"fmt"
	"time"

	"github.com/sandboxd/sandboxd/isolate"
	"github.com/sandboxd/sandboxd/sandboxd/internal/state/store"
)

const (
	kib = 1 << 10
	mib = 1 << 20
	// patience is every time limit but the one under test.
	patience = time.Minute
)

// A check shows one thing at work.
type check struct {
	// name is how the status lists it. A precondition is not listed.
	name         string
	precondition bool
	run          func(*prober) error
	fix          string
}

// Run returns the names of the limits and protections that it saw at work, or an
// error that names the first that it did not, and the fix. kind must have the
// default policy.
func Run(ctx context.Context, pool *isolate.Pool, files *store.Store, kind isolate.Kind) ([]string, error) {
	p := &prober{ctx: ctx, pool: pool, files: files, kind: kind}
	var enforced []string
	for _, c := range checks() {
		if err := c.run(p); err != nil {
			if ctx.Err() != nil {
				return nil, ctx.Err()
			}
			return nil, fmt.Errorf("self-test of %s: %w. Fix: %s", c.name, err, c.fix)
		}
		if !c.precondition {
			enforced = append(enforced, c.name)
		}
	}
	return enforced, nil
}

// prober runs probes for the length of one self-test.
type prober struct {
	ctx   context.Context
	pool  *isolate.Pool
	files *store.Store
	kind  isolate.Kind
}

// probe is what one program in a box did.
type probe struct {
	isolate.Result
	program        string
	stdout, stderr string
}

// expect runs argv, with limits that it never meets unless adjust lowers one,
// and fails unless it ends with the wanted status.
func (p *prober) expect(want isolate.Status, adjust func(*isolate.Spec), argv ...string) (probe, error) {
	var stdout, stderr bytes.Buffer
	spec := isolate.Spec{
		Argv:   argv,
		Env:    []string{"PATH=/usr/bin:/bin:/usr/sbin:/sbin", "LC_ALL=C"},
		Stdout: &stdout,
		Stderr: &stderr,
		Limits: isolate.Limits{
			CPU: patience, Wall: patience, MemoryBytes: 128 * mib, Processes: 16,
			OutputBytes: mib, DiskBytes: mib, StackBytes: 8 * mib,
		},
	}
	if adjust != nil {
		adjust(&spec)
	}
	box, err := p.pool.Take(p.ctx, p.kind)
	if err != nil {
		return probe{}, fmt.Errorf("build a box: %w", err)
	}
	defer box.Close()
	result, err := box.Run(p.ctx, spec)
	if err != nil {
		return probe{}, fmt.Errorf("run %s in a box: %w", argv[0], err)
	}
	got := probe{Result: result, program: argv[0], stdout: stdout.String(), stderr: stderr.String()}
	if got.Status != want {
		return got, fmt.Errorf("wanted %s, but %v", want, got)
	}
	return got, nil
}

func (p probe) String() string {
	text := fmt.Sprintf("%s ended as %s", p.program, p.Status)
	if p.Message != "" {
		text += " (" + p.Message + ")"
	}
	if p.stderr != "" {
		text += fmt.Sprintf(" and wrote %.200q", p.stderr)
	}
	return text
}
