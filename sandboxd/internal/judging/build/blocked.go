package build

import (
	"context"
	"fmt"
	"time"

	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/sandboxd/internal/run/boxes"
	"github.com/sandboxd/sandboxd/sandboxd/internal/run/runner"
)

// A compiler has nothing outside its box to wait for. One that is found asleep
// blockedLooks times in a row is blocked for good, as by #include "/dev/stdout".
// A thread that waits for a core or for the disk is not asleep.
const (
	blockedInterval = 100 * time.Millisecond
	blockedLooks    = 30
)

// stopIfBlocked watches a toolchain's box until ctx ends.
func stopIfBlocked(ctx context.Context, box *boxes.Box, stop context.CancelCauseFunc) {
	ticker := time.NewTicker(blockedInterval)
	defer ticker.Stop()
	for asleep := 0; asleep < blockedLooks; {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
		if box.Sleepers() != nil {
			asleep++
		} else {
			asleep = 0
		}
	}
	stop(&runner.Verdict{Status: api.StatusWallLimit, Message: fmt.Sprintf(
		"was blocked for %v with nothing to wait for: does the source include a device or a pipe?", blockedLooks*blockedInterval)})
}
