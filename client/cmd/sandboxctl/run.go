package main

import (
	"context"
	"math"
	"strings"

	"github.com/spf13/cobra"

	"github.com/sandboxd/sandboxd/client/api"
)

// runOptions holds the flags of run. Those that need no more work go straight
// into the request.
type runOptions struct {
	request             api.Run
	env, files, collect []string
}

func newRunCommand(a *app) *cobra.Command {
	var opts runOptions
	cmd := &cobra.Command{
		Use:   "run [flags] -- PROGRAM [ARG...]",
		Short: "Run one program in a new box",
		Long: `Run one program in a new box.

The box sees none of your files but those named by --file, and the program
itself if that is a relative path such as ./a.out. Standard input, unless it is
a terminal, is read to its end and sent. Output is printed when the program has
ended. "sandboxctl status" shows the default and the largest limits.`,
		Example: `  sandboxctl run --seccomp compile --file main.cpp --collect a.out -- g++ -O2 main.cpp
  sandboxctl run --cpu 1.5s --memory 256MiB -- ./a.out < input.txt`,
		Args: wantArgs(1, math.MaxInt, "name the program to run, as in: sandboxctl run -- ./a.out"),
		Run:  a.action(func(ctx context.Context, argv []string) error { return a.run(ctx, opts, argv) }),
	}
	f := cmd.Flags()
	f.SetInterspersed(false) // what follows the program is the program's
	f.SortFlags = false
	addLimitFlags(cmd, &opts.request.Limits)
	f.StringVar(&opts.request.Seccomp, "seccomp", "", "system call `policy`: strict, default, compile or one of the operator's")
	f.StringVar((*string)(&opts.request.Network), "network", "", "what the program can reach, by `name`: none, loopback or one of the operator's allowlists")
	f.BoolVar(&opts.request.CountInstructions, "count-instructions", false, "count retired instructions; needs hardware counters")
	addEnvironmentFlags(cmd, &opts.request.Image, &opts.request.Deterministic)
	f.StringArrayVar(&opts.env, "env", nil, "set the variable `NAME=VALUE` (repeatable)")
	f.StringArrayVar(&opts.files, "file", nil, "put the local file `[NAME=]PATH` in the box (repeatable)")
	f.StringArrayVar(&opts.collect, "collect", nil, "save the box's file `NAME[=PATH]` afterwards (repeatable)")
	addQueueFlags(cmd, &opts.request.Tenant, &opts.request.Priority)
	return cmd
}

func (a *app) run(ctx context.Context, opts runOptions, argv []string) (err error) {
	request := opts.request
	request.Argv = argv
	if request.Env, err = parseEnv(opts.env); err != nil {
		return err
	}
	inputs, err := parseInputs(opts.files, argv[0])
	if err != nil {
		return err
	}
	outputs, err := parseOutputs(opts.collect)
	if err != nil {
		return err
	}
	for _, out := range outputs {
		request.Collect = append(request.Collect, out.name)
	}

	c, err := a.connectIn(ctx, request.Image)
	if err != nil {
		return err
	}
	if request.Files, err = sendInputs(ctx, c, inputs, request.Collect); err != nil {
		return err
	}
	if request.Stdin, err = sendStdin(ctx, c, a.stdin); err != nil {
		return err
	}
	result, err := c.Run(ctx, request)
	if err != nil {
		return err
	}

	if a.json {
		err = a.printJSON(result)
	} else {
		err = a.printResult(ctx, c, result)
	}
	if err != nil {
		return err
	}
	complete, err := a.saveOutputs(ctx, c, outputs, result)
	switch {
	case err != nil:
		return err
	case result.Status == api.StatusInternalError:
		return exitFault
	case result.Status != api.StatusOK || !complete:
		return exitNotOK
	}
	return nil
}

func parseEnv(specs []string) (map[string]string, error) {
	env := make(map[string]string, len(specs))
	for _, spec := range specs {
		name, value, ok := strings.Cut(spec, "=")
		if !ok || name == "" {
			return nil, inputErrorf("--env %q: want NAME=VALUE", spec)
		}
		env[name] = value
	}
	return env, nil
}
