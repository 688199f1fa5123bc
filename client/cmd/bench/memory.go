package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/sandboxd/sandboxd/client/api"
)

func measureIdle(ctx context.Context, b *bench) error {
	boxes, err := b.settle(ctx)
	if err != nil {
		return err
	}
	total, processes, err := familyPSS(b.pid)
	if err != nil {
		return err
	}
	server, err := b.server()
	if err != nil {
		return err
	}
	own, err := procSize(server, "smaps_rollup", "Pss")
	if err != nil {
		return err
	}
	b.report.line("PSS %v over %d processes with %d ready boxes; the server alone has %v.", total, processes, boxes.Ready, own)
	return nil
}

// server finds the daemon's process that serves the API.
func (b *bench) server() (pid int, err error) {
	pids, err := family(b.pid)
	for _, pid := range pids {
		if name, _ := os.ReadFile(fmt.Sprintf("/proc/%d/comm", pid)); string(name) == "sandboxd-server\n" {
			return pid, nil
		}
	}
	return 0, cmp.Or(err, errors.New("the daemon has no server process"))
}

func familyPSS(root int) (total api.Size, processes int, err error) {
	pids, err := family(root)
	if err != nil {
		return 0, 0, err
	}
	for _, pid := range pids {
		pss, err := procSize(pid, "smaps_rollup", "Pss")
		if err != nil {
			return 0, 0, err
		}
		total += pss
	}
	return total, len(pids), nil
}

func measureUpload(ctx context.Context, b *bench) error {
	if _, err := b.settle(ctx); err != nil {
		return err
	}
	server, err := b.server()
	if err != nil {
		return err
	}
	// Writing 5 resets the peak, which then misses no spike as sampling would.
	if err := os.WriteFile(fmt.Sprintf("/proc/%d/clear_refs", server), []byte("5"), 0); err != nil {
		return err
	}
	before, err := procSize(server, "status", "VmRSS")
	if err != nil {
		return err
	}
	start := time.Now()
	file, err := b.sandboxd.Upload(ctx, noise(b.upload))
	if err != nil {
		return err
	}
	elapsed := time.Since(start)
	if file.Size != b.upload {
		return fmt.Errorf("the daemon stored %d of %d bytes", file.Size, b.upload)
	}
	peak, err := procSize(server, "status", "VmHWM")
	if err != nil {
		return err
	}
	b.report.line("%v in %.2f s (%.0f MiB/s); resident memory grew by %v, from %v to a peak of %v.",
		file.Size, elapsed.Seconds(), float64(file.Size)/float64(api.MiB)/elapsed.Seconds(), peak-before, before, peak)
	return nil
}
