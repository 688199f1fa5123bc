package main

import (
	"errors"
	"fmt"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/sandboxd/sandboxd/client/api"
)

// parsedFlag is a flag that stores what parse makes of its text.
type parsedFlag[T any] struct {
	target *T
	kind   string
	parse  func(string) (T, error)
	text   string
}

func (f *parsedFlag[T]) String() string { return f.text }
func (f *parsedFlag[T]) Type() string   { return f.kind }

func (f *parsedFlag[T]) Set(text string) (err error) {
	f.text = text
	*f.target, err = f.parse(text)
	return err
}

// limitFlag refuses zero: the API would take it for the default, while the
// user may mean "none" or "unlimited".
func limitFlag[T ~int | ~int64](target *T, kind string, parse func(string) (T, error)) *parsedFlag[T] {
	return &parsedFlag[T]{target: target, kind: kind, parse: func(text string) (T, error) {
		value, err := parse(text)
		if text == "0" || (err == nil && value <= 0) {
			return 0, errors.New("a limit must be above zero; leave the flag out for the daemon's default")
		}
		return value, err
	}}
}

// addLimitFlags gives cmd a flag for each limit.
func addLimitFlags(cmd *cobra.Command, l *api.Limits) {
	f := cmd.Flags()
	f.Var(limitFlag(&l.CPU, "duration", api.ParseDuration), "cpu", "CPU time over all threads and processes, such as 1.5s")
	f.Var(limitFlag(&l.Wall, "duration", api.ParseDuration), "wall", "real time")
	f.Var(limitFlag(&l.Memory, "size", api.ParseSize), "memory", "memory, such as 256MiB or 256m")
	f.Var(limitFlag(&l.Processes, "count", parseCount), "processes", "processes and threads")
	f.Var(limitFlag(&l.Output, "size", api.ParseSize), "output", "standard output and error together")
	f.Var(limitFlag(&l.Disk, "size", api.ParseSize), "disk", "files written to /box, /tmp and /dev/shm")
	f.Var(limitFlag(&l.Stack, "size", api.ParseSize), "stack", "the main thread's stack (default: as --memory)")
	f.Var(limitFlag(&l.CPUs, "count", parseCount), "cpus", "cores")
}

// addQueueFlags gives cmd the flags that decide its place in the queue.
func addQueueFlags(cmd *cobra.Command, tenant *string, priority *api.Priority) {
	cmd.Flags().StringVar(tenant, "tenant", "", "the `name` of the team or user that the work is for")
	cmd.Flags().Var(&parsedFlag[api.Priority]{target: priority, kind: "live|batch", parse: parsePriority},
		"priority", "live work goes first (default live)")
}

func parseCount(text string) (int, error) {
	n, err := strconv.Atoi(text)
	if err != nil {
		return 0, fmt.Errorf("%.40q is not a usable whole number", text)
	}
	return n, nil
}

func parsePriority(text string) (api.Priority, error) {
	if p := api.Priority(text); p == api.PriorityLive || p == api.PriorityBatch {
		return p, nil
	}
	return "", errors.New("want live or batch")
}

// setNonEmpty refuses an empty value. An unset shell variable must not pass for an
// absent flag, and so select another daemon, the host's compilers or an inherited network.
func setNonEmpty[T ~string](target *T, problem string) func(string) error {
	return func(text string) error {
		if *target = T(text); text == "" {
			return errors.New(problem)
		}
		return nil
	}
}

func parsePath(text string) (path string, err error) {
	err = setNonEmpty(&path, "the path is empty")(text)
	return path, err
}

// wantArgs fails with usage unless there are from least to most arguments.
func wantArgs(least, most int, usage string) cobra.PositionalArgs {
	return func(_ *cobra.Command, args []string) error {
		if len(args) < least || len(args) > most {
			return errors.New(usage)
		}
		return nil
	}
}
