package workspace

import (
	"context"
	"fmt"
	"slices"
	"time"

	"golang.org/x/sys/unix"

	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/sandboxd/internal/run/container"
)

const (
	// bootPatience is how long commands wait for a boot to finish. A unit that hangs must not lock a student out.
	bootPatience = time.Minute
	// shutdownGrace is how long systemd has to stop its services.
	shutdownGrace = 10 * time.Second
	// A workspace that reboots more than maxReboots times within rebootWindow stays stopped.
	maxReboots   = 10
	rebootWindow = 5 * time.Minute
)

// awaitSystemd ends when the boot has, however it went.
const awaitSystemd = "until [ -S /run/systemd/private ]; do sleep 0.05; done; exec systemctl is-system-running --wait"

// boot closes booted.
func (run *run) boot() {
	defer close(run.booted)
	if !run.boots {
		return
	}
	waiter, err := run.sandbox.Start(container.Command{
		Argv: []string{"/bin/sh", "-c", awaitSystemd}, Dir: "/", Env: []string{"PATH=" + run.sandbox.DefaultEnv()["PATH"]},
	})
	var result api.CommandResult
	if err == nil {
		defer time.AfterFunc(bootPatience, func() { _ = waiter.Signal(unix.SIGKILL) }).Stop()
		result = waiter.Wait()
	}
	// If systemd has taken the waiter with it, the news of that is on its way.
	if err != nil || result.ExecFailed || result.ExitCode < 0 {
		select {
		case <-run.ctx.Done():
		case <-time.After(time.Second):
		}
	}
}

func (run *run) awaitBoot(ctx context.Context) error {
	select {
	case <-run.booted:
	case <-ctx.Done():
		return ended(context.Cause(ctx))
	}
	if why := context.Cause(run.ctx); why != nil {
		return ended(why)
	}
	return nil
}

// shutDown gives systemd some time to stop its services, unless the workspace's life ends.
func (run *run) shutDown(life context.Context) {
	if !run.boots || life.Err() != nil || run.sandbox.PowerOff() != nil {
		return
	}
	select {
	case <-run.sandbox.Stopped():
	case <-life.Done():
	case <-time.After(shutdownGrace):
	}
}

// whyItEnded reads the end of PID 1. As reboot(2) says, the kernel reports a restart of a
// PID namespace as SIGHUP, and a halt as SIGINT.
func whyItEnded(end api.CommandResult) error {
	switch {
	case end.Signal == int(unix.SIGHUP):
		return errRebooted
	case end.Signal == int(unix.SIGINT), end.Status == api.StatusOK:
		return errPoweredOff
	case end.Status == api.StatusCancelled:
		return errDied
	}
	return fmt.Errorf("%w: %s", errDied, end.Message)
}

func (r *Registry) mayReboot(w *workspace) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	w.reboots = slices.DeleteFunc(w.reboots, func(when time.Time) bool { return time.Since(when) > rebootWindow })
	if len(w.reboots) == maxReboots {
		r.logger(w).Warn("a workspace keeps rebooting, and stays stopped until it is used")
		return false
	}
	w.reboots = append(w.reboots, time.Now())
	return true
}
