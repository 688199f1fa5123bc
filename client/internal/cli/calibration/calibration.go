// Package calibration measures how fast a host's judging cores are. The program sends
// itself into a box, so that the figure is that of a leased core and needs no compiler.
package calibration

import (
	"context"
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/sandboxd/sandboxd/client/api"
)

// argument makes the program do the work in place of its usual job.
const argument = "--calibrate-in-box"

// Daemon is what Measure needs of a *client.Client.
type Daemon interface {
	Upload(context.Context, io.Reader) (api.File, error)
	Run(context.Context, api.Run) (*api.Result, error)
}

// ExitIfAsked does the work and exits if Measure started this process. Call it first in main.
func ExitIfAsked() {
	if len(os.Args) != 2 || os.Args[1] != argument {
		return
	}
	took, err := work()
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	fmt.Println(took.Nanoseconds())
	os.Exit(0)
}

// Measure returns the CPU time of the work in a box. program is the path of one that calls ExitIfAsked.
func Measure(ctx context.Context, d Daemon, program string) (time.Duration, error) {
	file, err := os.Open(program)
	if err != nil {
		return 0, err
	}
	defer func() { _ = file.Close() }()
	stored, err := d.Upload(ctx, file)
	if err != nil {
		return 0, err
	}
	result, err := d.Run(ctx, api.Run{
		Argv:     []string{"./calibrate", argument},
		Files:    map[string]api.Source{"calibrate": api.Stored(stored.ID).AsExecutable()},
		Limits:   api.Limits{CPU: api.Duration(2 * time.Second), Memory: 64 * api.MiB, Processes: 16, CPUs: 1},
		Priority: api.PriorityBatch,
	})
	if err != nil {
		return 0, err
	}
	if result.Status != api.StatusOK {
		return 0, fmt.Errorf("the calibration ended as %s: %s: %.200q", result.Status, result.Message, result.Stderr)
	}
	nanoseconds, err := strconv.ParseInt(strings.TrimSpace(result.Stdout.String()), 10, 64)
	if err != nil || nanoseconds <= 0 {
		return 0, fmt.Errorf("the calibration printed %.40q, which is no time", result.Stdout)
	}
	return time.Duration(nanoseconds), nil
}
