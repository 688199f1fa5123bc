// Command demo compiles a C++ solution in a box and runs it on real input,
// judges several solutions of an example problem, and then shows three runaway
// programs being stopped. It uses only the public client.
//
//	make demo
//
// It runs from the top of the source tree, and as root because it starts a
// daemon of its own.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/sandboxd/sandboxd/client"
	"github.com/sandboxd/sandboxd/client/private"
)

func main() {
	if err := run(); err != nil {
		fmt.Fprintln(os.Stderr, "demo:", err)
		os.Exit(1)
	}
}

func run() (err error) {
	if os.Geteuid() != 0 {
		return errors.New("starting a daemon needs root: run make demo, or sudo bin/demo")
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()

	daemon, err := private.Start(ctx, private.Options{})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, daemon.Stop()) }()
	c := client.New(daemon.Socket())
	defer c.Close()

	status, err := c.Status(ctx)
	if err != nil {
		return err
	}
	fmt.Printf("sandboxd %s is ready on Linux %s with cgroup %s.\n", status.Version, status.Kernel, status.Cgroup)
	if err := solve(ctx, c); err != nil {
		return err
	}
	if err := judgeSolutions(ctx, c); err != nil {
		return err
	}
	if err := stopRunaways(ctx, c); err != nil {
		return err
	}
	fmt.Println("\nEvery run ended as it should.")
	return nil
}
