// Command sandboxctl is the command line of sandboxd.
//
//	sandboxctl run --cpu 1.5s --memory 256MiB -- ./a.out < input.txt
//	sandboxctl judge problems/leak solution.cpp
//	sandboxctl status
//
// Each command has a file with a function that builds it from the shared app,
// and a line in newRootCommand.
package main

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"runtime/debug"
	"sync"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/sandboxd/sandboxd/client"
	"github.com/sandboxd/sandboxd/client/internal/cli/calibration"
)

// version is set by -ldflags "-X main.version=...".
var version string

func main() {
	exitIfIsolate()
	calibration.ExitIfAsked()
	// A reader that goes away, as head does, must not end us before the clean-up.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	ctx, caught, release := cancelOnSignal()
	a := &app{stdin: os.Stdin, stdout: os.Stdout, stderr: os.Stderr, defaultSocket: client.DefaultSocket, releaseSignals: release}
	a.caughtSignal = sync.OnceValue(func() syscall.Signal { return <-caught })
	status := a.execute(ctx, os.Args[1:])
	if ctx.Err() != nil && !a.outlivesSignal {
		// A shell ends its loop only if the command died of the signal.
		_ = syscall.Kill(os.Getpid(), a.caughtSignal())
		time.Sleep(time.Second)
	}
	os.Exit(int(status))
}

// cancelOnSignal returns a context that the first signal ends, and that signal.
// A second one ends the process at once. After release, signals leave the context alone.
func cancelOnSignal() (_ context.Context, _ <-chan syscall.Signal, release func()) {
	ctx, cancel := context.WithCancel(context.Background())
	signals, caught := make(chan os.Signal, 1), make(chan syscall.Signal, 1)
	for _, sig := range []os.Signal{syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP} {
		if !signal.Ignored(sig) { // as under nohup
			signal.Notify(signals, sig)
		}
	}
	go func() {
		caught <- (<-signals).(syscall.Signal)
		signal.Stop(signals)
		cancel()
	}()
	return ctx, caught, func() { signal.Stop(signals) }
}

func newRootCommand(a *app) *cobra.Command {
	root := &cobra.Command{
		Use:   "sandboxctl",
		Short: "Run untrusted programs through sandboxd",
		Long: `Run untrusted programs through sandboxd.

Exit status: 0 as hoped, 1 not so, 2 wrong usage or input, 3 a fault of the
daemon or its host. "workspace exec", "shell" and "attach" pass on the command's.`,
		Version:       buildVersion(),
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.SetVersionTemplate("sandboxctl {{.Version}}\n")
	root.PersistentFlags().Var(&parsedFlag[string]{target: &a.socket, kind: "path", parse: parsePath}, "socket",
		fmt.Sprintf("the daemon's socket (default $%s, or %s)", client.SocketEnv, client.DefaultSocket))
	root.PersistentFlags().BoolVar(&a.json, "json", false, "print the API's own objects")
	root.AddCommand(
		newRunCommand(a),
		newJudgeCommand(a),
		newVerifyCommand(a),
		newSubmissionsCommand(a),
		newReplayCommand(a),
		newRejudgeCommand(a),
		newLanguagesCommand(a),
		newImageCommand(a),
		newWorkspaceCommand(a),
		newGatewayCommand(a),
		newWorkerCommand(a),
		newStatusCommand(a),
		newBackupCommand(a),
		newDoctorCommand(a),
		newIsolateCommand(a),
	)
	return root
}

func buildVersion() string {
	if version != "" {
		return version
	}
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		return info.Main.Version
	}
	return "(devel)"
}
