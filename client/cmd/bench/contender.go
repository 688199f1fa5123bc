package main

import (
	"bytes"
	"context"
	"fmt"
	"os/exec"
	"time"

	"github.com/sandboxd/sandboxd/client/api"
)

const (
	nameBare     = "bare spawn"
	nameSandboxd = "sandboxd"
	nameGoJudge  = "go-judge"
	nameGateway  = "sandboxd through the gateway"
	nameBaseline = "baseline"
)

// Every contender gets these limits, as far as it has them.
const (
	cpuLimit     = 10 * time.Second
	wallLimit    = 60 * time.Second
	memoryLimit  = 256 * api.MiB
	processLimit = 64
	outputLimit  = 256 * api.MiB
)

// job is a static program to run.
type job struct {
	program string
	args    []string
	// killAt, if set, is a CPU limit that the program has to pass.
	killAt time.Duration
}

func (j job) cpuLimit() time.Duration {
	if j.killAt > 0 {
		return j.killAt
	}
	return cpuLimit
}

// contender is a way to run a program.
type contender interface {
	name() string
	// prepare does all that can be done ahead of a job's runs.
	prepare(context.Context, job) (starter, error)
}

// services returns sandboxd, and go-judge if it takes part.
func (b *bench) services() []contender {
	if b.goJudge == nil {
		return []contender{b.sandboxd}
	}
	return []contender{b.sandboxd, b.goJudge}
}

// timed returns the contenders that report the CPU time of a run.
func (b *bench) timed() []contender {
	return append([]contender{bare{}}, b.services()...)
}

// bare runs a program with no sandbox.
type bare struct{}

func (bare) name() string { return nameBare }

func (bare) prepare(ctx context.Context, j job) (starter, error) {
	return func(int) (usage, error) { return spawn(ctx, exec.Command(j.program, j.args...)) }, nil
}

// spawn is for commands that end by themselves. It looks at ctx only before the
// start, since the goroutine of exec.CommandContext would be part of the figure.
func spawn(ctx context.Context, cmd *exec.Cmd) (usage, error) {
	if err := ctx.Err(); err != nil {
		return usage{}, err
	}
	start := time.Now()
	if err := cmd.Run(); err != nil {
		return usage{}, fmt.Errorf("run %q: %w", cmd.Args, err)
	}
	return usage{cpu: cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime(), wall: time.Since(start)}, nil
}

// output runs a command that is not timed, and quotes its complaints if it fails.
func output(cmd *exec.Cmd) (string, error) {
	var complaints bytes.Buffer
	cmd.Stderr = &complaints
	out, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("run %q: %w: %.2000q", cmd.Args, err, complaints.Bytes())
	}
	return string(bytes.TrimSpace(out)), nil
}
