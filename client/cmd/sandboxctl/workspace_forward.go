package main

import (
	"context"
	"errors"
	"fmt"
	"net"
	"strconv"
	"strings"
	"sync"

	"github.com/spf13/cobra"

	"github.com/sandboxd/sandboxd/client"
	"github.com/sandboxd/sandboxd/client/api/relay"
)

func newForwardCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:   "forward ID [ADDRESS:]LOCAL:PORT...",
		Short: "Reach a server in a workspace through a local port",
		Long: `Reach a server in a workspace through a local port.

It prints each address that it listens on, and runs until it is interrupted. A
LOCAL of 0 takes any free port. ADDRESS is 127.0.0.1 unless given, and whoever
can reach it can reach the server. A connection starts a stopped workspace.`,
		Example: `  sandboxctl workspace forward alice 8080:80 2222:22`,
		Args:    cobra.MinimumNArgs(2),
		Run:     a.daemonAction(a.connectPersistent, a.forwardPorts),
	}
}

// forwarded is one argument of forward.
type forwarded struct {
	Listen string `json:"listen"`
	Port   uint16 `json:"port"`
}

func parseForward(arg string) (forwarded, error) {
	cut := max(strings.LastIndex(arg, ":"), 0)
	local := arg[:cut]
	if !strings.Contains(local, ":") {
		local = "127.0.0.1:" + local
	}
	_, localPort, splitErr := net.SplitHostPort(local)
	_, localErr := strconv.ParseUint(localPort, 10, 16)
	port, err := strconv.ParseUint(strings.TrimPrefix(arg[cut:], ":"), 10, 16)
	if errors.Join(splitErr, localErr, err) != nil || port == 0 {
		return forwarded{}, inputErrorf("%.80q is not LOCAL:PORT, such as 8080:80, with ports up to 65535", arg)
	}
	return forwarded{local, uint16(port)}, nil
}

func (a *app) forwardPorts(ctx context.Context, c *client.Client, args []string) error {
	workspace, err := c.Workspace(ctx, args[0])
	if err != nil {
		return err
	}
	a.outlivesSignal = true
	var all sync.WaitGroup
	defer all.Wait()
	serving, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	for _, arg := range args[1:] {
		f, err := parseForward(arg)
		if err != nil {
			return err
		}
		listener, err := net.Listen("tcp", f.Listen)
		if err != nil {
			return inputError{err}
		}
		context.AfterFunc(serving, func() { _ = listener.Close() })
		f.Listen = listener.Addr().String()
		if err := a.show(f, fmt.Sprintf("%s -> %d\n", f.Listen, f.Port)); err != nil {
			return err
		}
		all.Go(func() {
			for {
				local, err := listener.Accept()
				if err != nil {
					fail(err)
					return
				}
				all.Go(func() { a.forward(serving, c, workspace.ID, f.Port, local.(*net.TCPConn), fail) })
			}
		})
	}
	if <-serving.Done(); ctx.Err() != nil {
		return nil // An interrupt is the usual way to end.
	}
	return context.Cause(serving)
}

// forward serves one connection, and calls fail if the workspace is gone.
func (a *app) forward(ctx context.Context, c *client.Client, id string, port uint16, local *net.TCPConn, fail func(error)) {
	inside, err := c.DialWorkspace(ctx, id, port)
	switch {
	case err == nil:
		relay.Join(ctx, local, inside.(relay.Conn))
		return
	case errors.Is(err, client.ErrNotFound):
		fail(err)
	case ctx.Err() == nil:
		a.notef("%v", err)
	}
	_ = local.SetLinger(0) // A reset, so that it does not pass for an empty answer.
	_ = local.Close()
}
