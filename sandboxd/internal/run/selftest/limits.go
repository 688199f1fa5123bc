package selftest

import (
	"fmt"
	"time"

	"github.com/sandboxd/sandboxd/isolate/boxapi"
)

// brief is a time limit that a probe is meant to reach.
const brief = 10 * time.Millisecond

func memoryLimit(p *prober) error {
	_, err := p.expect(boxapi.MemoryLimit, func(s *spec) { s.Limits.MemoryBytes = 8 * mib },
		"dd", "if=/dev/zero", "of=/dev/null", "bs=64M", "count=1", "iflag=fullblock")
	return err
}

func cpuLimit(p *prober) error {
	_, err := p.expect(boxapi.TimeLimit, func(s *spec) { s.Limits.CPU = brief },
		"/bin/sh", "-c", "while :; do :; done")
	return err
}

func wallLimit(p *prober) error {
	// The status alone could come from the comparison after exit.
	got, err := p.expect(boxapi.WallLimit, func(s *spec) { s.Limits.Wall = brief }, "sleep", "60")
	if err == nil && got.ExitCode == 0 {
		return fmt.Errorf("the probe slept to its end: %v", got)
	}
	return err
}

func processLimit(p *prober) error {
	// timeout forks once and gives up, where some shells retry for half a minute.
	got, err := p.expect(boxapi.RuntimeError, func(s *spec) { s.Limits.Processes = 1 },
		"timeout", "60", "sleep", "0")
	if err == nil && !got.ProcessLimitHit {
		return fmt.Errorf("no fork was counted as refused: %v", got)
	}
	return err
}

func outputLimit(p *prober) error {
	const limit = 4 * kib
	got, err := p.expect(boxapi.OutputLimit, func(s *spec) { s.Limits.OutputBytes = limit },
		"dd", "if=/dev/zero", "bs=8K", "count=1")
	if err == nil && len(got.stdout) > limit {
		return fmt.Errorf("%d bytes passed a limit of %d", len(got.stdout), limit)
	}
	return err
}

func diskLimit(p *prober) error {
	got, err := p.expect(boxapi.RuntimeError, func(s *spec) { s.Limits.DiskBytes = 256 * kib },
		"dd", "if=/dev/zero", "of=fill", "bs=64K", "count=64")
	if err == nil && !got.DiskFull {
		return fmt.Errorf("the box did not fill up: %v", got)
	}
	return err
}
