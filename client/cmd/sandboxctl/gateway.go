package main

import (
	"context"
	"io"
	"log/slog"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/client/internal/compat/gateway"
	"github.com/sandboxd/sandboxd/client/internal/compat/judge0"
	"github.com/sandboxd/sandboxd/client/internal/compat/piston"
)

const maxTokenFileBytes = 4096

func newGatewayCommand(a *app) *cobra.Command {
	cfg, submissions := gateway.Defaults(), judge0.Config{Version: buildVersion()}
	cmd := &cobra.Command{
		Use:   "gateway",
		Short: "Serve the Judge0 and Piston APIs over TCP",
		Long: `Serve the Judge0 and Piston APIs over TCP, until a signal ends it.

An address other than loopback needs a token. Without a token, every user of this
host can run programs through the gateway.`,
		Args: cobra.NoArgs,
		Run:  a.action(func(ctx context.Context, _ []string) error { return a.serveGateway(ctx, cfg, submissions) }),
	}
	f := cmd.Flags()
	f.StringVar(&cfg.Address, "listen", cfg.Address, "the `address` and port")
	f.Var(&parsedFlag[string]{target: &cfg.Token, kind: "path", parse: readToken}, "token-file", "a file with the token that every request must carry")
	f.Var(&parsedFlag[api.Size]{target: &cfg.MaxBody, kind: "size", parse: api.ParseSize, text: cfg.MaxBody.String()}, "max-body", "the largest request body")
	f.IntVar(&cfg.MaxInFlight, "max-in-flight", cfg.MaxInFlight, "the most requests being answered at once")
	f.IntVar(&cfg.Rate, "rate", cfg.Rate, "the most requests a second from one address")
	f.DurationVar(&cfg.Timeout, "timeout", cfg.Timeout, "the longest that a request waits for its result")
	f.DurationVar(&submissions.Keep, "keep", time.Hour, "how long Judge0 results are kept")
	f.StringSliceVar(&submissions.CallbackHosts, "callback-host", nil, "a `host[:port]` that Judge0 callbacks may go to; repeat it for more")
	a.addFleetFlags(cmd)
	return cmd
}

// readToken refuses an empty file, which would otherwise turn the check off.
func readToken(path string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer func() { _ = file.Close() }()
	data, err := io.ReadAll(io.LimitReader(file, maxTokenFileBytes+1))
	if err != nil {
		return "", err
	}
	token := strings.TrimSpace(string(data))
	if token == "" || len(data) > maxTokenFileBytes {
		return "", inputErrorf("the file must hold a token, and at most %d bytes", maxTokenFileBytes)
	}
	return token, nil
}

func (a *app) serveGateway(ctx context.Context, cfg gateway.Config, submissions judge0.Config) (err error) {
	var c gateway.Sandbox
	if submissions.Remote = a.usesFleet(); submissions.Remote {
		c, err = a.connectFleet(ctx)
	} else {
		c, err = a.connect(ctx)
	}
	if err != nil {
		return err
	}
	cfg.Log = slog.New(slog.NewTextHandler(a.stderr, nil))
	submissions.Client, submissions.Log = c, cfg.Log
	service, err := judge0.New(submissions)
	if err != nil {
		return inputError{err}
	}
	defer service.Close()
	server, err := gateway.Listen(cfg, service.Front(), piston.New(c, cfg))
	if err != nil {
		return inputError{err}
	}
	a.notef("the gateway listens on http://%s", server.Addr())
	return server.Serve(ctx)
}
