package main

import (
	"context"
	"io"
	"log/slog"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/client/internal/compat/gateway"
	"github.com/sandboxd/sandboxd/client/internal/compat/gateway/webterm"
	"github.com/sandboxd/sandboxd/client/internal/compat/gojudge"
	"github.com/sandboxd/sandboxd/client/internal/compat/judge0"
	"github.com/sandboxd/sandboxd/client/internal/compat/piston"
)

const maxTokenFileBytes = 4096

type gatewayOptions struct {
	shared     gateway.Config
	judge0     judge0.Config
	anyVersion bool
}

func newGatewayCommand(a *app) *cobra.Command {
	options := gatewayOptions{shared: gateway.Defaults(), judge0: judge0.Config{Version: buildVersion()}}
	cfg, submissions := &options.shared, &options.judge0
	cmd := &cobra.Command{
		Use:   "gateway",
		Short: "Serve the Judge0, Piston and go-judge APIs over TCP",
		Long: `Serve the Judge0, Piston and go-judge APIs over TCP, until a signal ends it.

An address other than loopback needs a token. Without a token, every user of this
host can run programs through the gateway. A token with "terminals = true" in
--config can also give browsers the terminals of its tenant's workspaces.`,
		Args: cobra.NoArgs,
		Run:  a.action(func(ctx context.Context, _ []string) error { return a.serveGateway(ctx, options) }),
	}
	f := cmd.Flags()
	f.StringVar(&cfg.Address, "listen", cfg.Address, "the `address` and port")
	f.Var(&parsedFlag[string]{target: &cfg.Token, kind: "path", parse: readToken}, "token-file", "a file with the token that every request must carry")
	f.Var(&parsedFlag[gateway.File]{target: &cfg.File, kind: "path", parse: readGatewayFile}, "config", "a TOML file with further tokens, and ids and names for languages")
	f.Var(&parsedFlag[api.Size]{target: &cfg.MaxBody, kind: "size", parse: api.ParseSize, text: cfg.MaxBody.String()}, "max-body", "the largest request body")
	f.IntVar(&cfg.MaxInFlight, "max-in-flight", cfg.MaxInFlight, "the most requests being answered at once; further ones wait")
	f.IntVar(&cfg.Rate, "rate", cfg.Rate, "the most requests a second from one address")
	f.DurationVar(&cfg.Timeout, "timeout", cfg.Timeout, "the longest that a request waits for its result")
	f.DurationVar(&submissions.Keep, "keep", 0, "how long Judge0 results can be read (default: as long as the daemon keeps records)")
	f.StringSliceVar(&submissions.CallbackHosts, "callback-host", nil, "a `host[:port]` that Judge0 callbacks may go to; repeat it for more")
	f.BoolVar(&options.anyVersion, "piston-any-version", false, "run a Piston request for a version that is not installed with the one that is")
	f.StringArrayVar(&cfg.SourceDirs, "src-dir", nil, "a `folder` whose files go-judge requests may name by src; repeat it for more")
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

func readGatewayFile(path string) (gateway.File, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return gateway.File{}, err
	}
	return gateway.ParseFile(data)
}

func (a *app) serveGateway(ctx context.Context, options gatewayOptions) (err error) {
	a.refusesWhenFull = true
	var sandbox gateway.Sandbox
	if a.usesFleet() {
		sandbox, err = a.connectFleet(ctx)
	} else {
		sandbox, err = a.connect(ctx)
	}
	if err != nil {
		return err
	}
	options.shared.Log = slog.New(slog.NewTextHandler(a.stderr, nil))
	core, err := gateway.NewCore(options.shared, sandbox)
	if err != nil {
		return inputError{err}
	}
	submissions, err := judge0.New(core, options.judge0)
	if err != nil {
		return inputError{err}
	}
	defer submissions.Close()
	server, err := gateway.Listen(core, webterm.New(core), gojudge.New(core, buildVersion()), piston.New(core, options.anyVersion), submissions.Front())
	if err != nil {
		return inputError{err}
	}
	a.notef("the gateway listens on http://%s", server.Addr())
	return server.Serve(ctx)
}
