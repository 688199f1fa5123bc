package main

import (
	"cmp"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/sandboxd/sandboxd/client"
	"github.com/sandboxd/sandboxd/client/internal/compat/isolatecli"
)

// newIsolateCommand gives the command its help and man page. main runs it without
// cobra, because it has a grammar, signals and exit statuses of its own.
func newIsolateCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:                "isolate [OPTION...] --init | --run -- PROGRAM [ARG...] | --cleanup",
		Short:              "Stand in for isolate under an existing judge",
		Long:               isolatecli.Usage,
		DisableFlagParsing: true,
		Run: func(*cobra.Command, []string) {
			a.notef("only --socket may come before isolate")
			status := exitUsage
			a.status = &status
		},
	}
}

// isolateCall recognises "isolate ARG..." and "sandboxctl [--socket PATH] isolate ARG...".
func isolateCall(argv []string) (socket string, args []string, ok bool) {
	if len(argv) == 0 {
		return "", nil, false
	}
	args = argv[1:]
	if filepath.Base(argv[0]) != "isolate" {
		if len(args) > 1 && args[0] == "--socket" {
			socket, args = args[1], args[2:]
		} else if len(args) > 0 && strings.HasPrefix(args[0], "--socket=") {
			socket, args = strings.TrimPrefix(args[0], "--socket="), args[1:]
		}
		if len(args) == 0 || args[0] != "isolate" {
			return "", nil, false
		}
		args = args[1:]
	}
	return cmp.Or(socket, os.Getenv(client.SocketEnv), client.DefaultSocket), args, true
}

// exitIfIsolate serves a call of isolate, and returns if this is none.
func exitIfIsolate() {
	if socket, args, ok := isolateCall(os.Args); ok {
		os.Exit(isolatecli.Main(socket, buildVersion(), args))
	}
}
