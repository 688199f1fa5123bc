// Package selftest shows, in real boxes, that this host enforces every limit.
//
//	enforced, err := selftest.Run(ctx, monitor, files)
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

	"github.com/sandboxd/sandboxd/isolate/boxapi"
	"github.com/sandboxd/sandboxd/sandboxd/internal/monitor/protocol"
	"github.com/sandboxd/sandboxd/sandboxd/internal/run/boxes"
	"github.com/sandboxd/sandboxd/sandboxd/internal/state/store"
)

const (
	kib = 1 << 10
	mib = 1 << 20
	// generous is every time limit but the one under test.
	generous = time.Minute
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
// error that names the first that it did not, and the fix.
func Run(ctx context.Context, monitor *boxes.Monitor, files *store.Store) ([]string, error) {
	p := &prober{ctx: ctx, monitor: monitor, files: files}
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
	ctx     context.Context
	monitor *boxes.Monitor
	files   *store.Store
}

// spec is what a probe can change.
type spec struct {
	protocol.Program
	Files []boxapi.File
}

// probe is what one program in a box did.
type probe struct {
	boxapi.Result
	program        string
	stdout, stderr string
}

// expect runs argv, with limits that it never meets unless adjust lowers one,
// and fails unless it ends with the wanted status.
func (p *prober) expect(want boxapi.Status, adjust func(*spec), argv ...string) (probe, error) {
	var stdout, stderr bytes.Buffer
	s := spec{Program: protocol.Program{
		Argv: argv,
		Env:  []string{"PATH=/usr/bin:/bin:/usr/sbin:/sbin", "LC_ALL=C"},
		Limits: boxapi.Limits{
			CPU: generous, Wall: generous, MemoryBytes: 128 * mib, Processes: 16,
			OutputBytes: mib, DiskBytes: mib, StackBytes: 8 * mib,
		},
	}}
	if adjust != nil {
		adjust(&s)
	}
	box, err := p.monitor.NewBox(protocol.Kind{Policy: protocol.DefaultPolicy}, nil, s.Files)
	if err != nil {
		return probe{}, fmt.Errorf("build a box: %w", err)
	}
	defer box.Close()
	ran, err := box.Run(p.ctx, protocol.Run{Program: s.Program}, &stdout, &stderr)
	if err != nil {
		return probe{}, fmt.Errorf("run %s in a box: %w", argv[0], err)
	}
	got := probe{Result: ran.Result, program: argv[0], stdout: stdout.String(), stderr: stderr.String()}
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
