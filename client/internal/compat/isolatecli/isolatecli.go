// Package isolatecli speaks the command line of isolate 2.6 to the daemon.
//
//	os.Exit(isolatecli.Main(socket, version, []string{"--box-id=3", "--run", "--", "./a.out"}))
//
// It runs with the caller's privileges alone. It opens the directories and the
// meta file itself, so a box reaches nothing that its caller could not.
package isolatecli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/sandboxd/sandboxd/client"
	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/client/internal/cli/term"
	"github.com/sandboxd/sandboxd/client/internal/fleet/contract"
)

// The exit statuses.
const (
	exitOK     = 0
	exitFailed = 1 // the program failed
	exitFault  = 2 // wrong usage, or the sandbox failed
)

// Main runs one command line with this process's streams, environment and
// signals, and returns the exit status. The process must then exit.
func Main(socket, version string, args []string) int {
	o, err := parse(args)
	if err != nil {
		note(fmt.Sprintf("isolate: %v. See 'isolate --help'.", err))
		return exitFault
	}
	ctx := handleSignals(o)
	meta, err := openMeta(o.meta)
	if err != nil {
		note(err.Error())
		return exitFault
	}
	s := &invocation{options: o, client: client.New(socket), version: version}
	defer s.client.Close()

	out, err := s.execute(ctx)
	var sig interrupt
	switch {
	case errors.Is(err, context.Canceled) && errors.As(context.Cause(ctx), &sig):
		out.interrupted(sig)
	case err != nil:
		out.fail(statusFault, err.Error())
	}
	if err := out.save(meta); err != nil {
		out.fail(statusFault, err.Error())
	}
	if out.message != "" && (!o.silent || out.status == statusFault) {
		note(out.message)
	}
	return out.exitStatus()
}

// invocation is a command line and the daemon that serves it.
type invocation struct {
	*options
	client  *client.Client
	version string
}

func (s *invocation) execute(ctx context.Context) (out outcome, err error) {
	switch s.command {
	case "help":
		_, err = fmt.Print(Usage)
	case "version":
		// Judges read the version to choose their options.
		_, err = fmt.Printf("The process isolator 2.6\nas provided by sandboxctl %s\n", s.version)
	case "check-config":
		// The configuration is the daemon's, which does not start with a bad one.
		if _, err = s.client.BoxPath(ctx, s.box); errors.Is(err, client.ErrNotFound) {
			err = nil
		}
	case "init":
		var box *api.Box
		s.tracef("Initialising box %d", s.box)
		err = s.whenFree(ctx, func() (err error) {
			box, err = s.client.InitBoxWith(ctx, s.box, api.BoxSpec{Quota: s.quota})
			return err
		})
		if err == nil {
			_, err = fmt.Println(box.Path)
		}
	case "cleanup":
		s.tracef("Removing box %d", s.box)
		err = s.whenFree(ctx, func() error { return s.client.CleanupBox(ctx, s.box) })
	case "run":
		return s.run(ctx)
	}
	return out, err
}

// whenFree calls do, and with --wait repeats it while the box is busy.
func (s *invocation) whenFree(ctx context.Context, do func() error) error {
	for {
		if err := do(); !s.wait || !errors.Is(err, client.ErrInUse) {
			return err
		}
		if err := contract.Sleep(ctx, 25*time.Millisecond); err != nil {
			return err
		}
	}
}

func (s *invocation) tracef(format string, args ...any) {
	if s.verbose {
		note(fmt.Sprintf(format, args...))
	}
}

func note(line string) { _, _ = fmt.Fprintln(os.Stderr, term.Escape(line)) }
