package main

import (
	"context"
	"embed"
	"fmt"
	"strings"
	"time"

	"github.com/sandboxd/sandboxd/client"
	"github.com/sandboxd/sandboxd/client/api"
)

//go:embed programs
var programs embed.FS

// solve compiles a solution that counts inversions, and tries it on two inputs.
func solve(ctx context.Context, c *client.Client) error {
	fmt.Println("\nA C++ solution that counts the inversions in an array")
	binary, result, err := compile(ctx, c, "inversions.cpp")
	if err != nil {
		return err
	}
	report("compile with g++ -O2", result, fmt.Sprintf("%v binary", result.Files["a.out"].Size))

	// In a descending array every pair is an inversion.
	const n = 500_000
	large := fmt.Appendln(nil, n)
	for i := n; i > 0; i-- {
		large = fmt.Appendln(large, i)
	}
	for _, test := range []struct{ name, input, answer string }{
		{"3 1 4 1 5 9 2 6", "8\n3 1 4 1 5 9 2 6\n", "8"},
		{"500,000 numbers", string(large), fmt.Sprint(int64(n) * (n - 1) / 2)},
	} {
		// A judge uploads a test once and names it by its id in every run.
		input, err := c.Upload(ctx, strings.NewReader(test.input))
		if err != nil {
			return err
		}
		result, err := c.Run(ctx, api.Run{
			Argv:   []string{"./a.out"},
			Files:  map[string]api.Source{"a.out": binary},
			Stdin:  api.Stored(input.ID),
			Limits: api.Limits{CPU: api.Duration(5 * time.Second), Memory: 256 * api.MiB},
		})
		if err := expect(test.name, api.StatusOK, result, err); err != nil {
			return err
		}
		if got := strings.TrimSpace(result.Stdout.String()); got != test.answer {
			return fmt.Errorf("%s: the solution printed %q, want %s", test.name, got, test.answer)
		}
		report("run on "+test.name, result, "printed "+test.answer+", which is right")
	}
	return nil
}

// stopRunaways runs programs that would never end by themselves.
func stopRunaways(ctx context.Context, c *client.Client) error {
	limits := api.Limits{
		CPU: api.Duration(time.Second), Wall: api.Duration(20 * time.Second),
		Memory: 64 * api.MiB, Processes: 16,
	}
	fmt.Printf("\nRunaway programs, each held to %v of CPU time, %v and %d processes\n", limits.CPU, limits.Memory, limits.Processes)
	for _, runaway := range []struct {
		name, source string
		want         api.Status
	}{
		{"endless loop", "loop.cpp", api.StatusTimeLimit},
		{"runaway allocation", "allocate.cpp", api.StatusMemoryLimit},
		// The process limit makes fork fail. What ends the loop is the CPU time
		// that its processes use together.
		{"fork loop", "fork.cpp", api.StatusTimeLimit},
	} {
		binary, _, err := compile(ctx, c, runaway.source)
		if err != nil {
			return err
		}
		result, err := c.Run(ctx, api.Run{
			Argv:   []string{"./a.out"},
			Files:  map[string]api.Source{"a.out": binary},
			Limits: limits,
		})
		if err := expect(runaway.name, runaway.want, result, err); err != nil {
			return err
		}
		report(runaway.name, result, result.Message)
	}
	return nil
}

// compile runs g++ in a box, since a compiler is no more trusted than its
// input. The binary stays in the daemon's store.
func compile(ctx context.Context, c *client.Client, name string) (api.Source, *api.Result, error) {
	source, err := programs.ReadFile("programs/" + name)
	if err != nil {
		return api.Source{}, nil, err
	}
	result, err := c.Run(ctx, api.Run{
		Argv:    []string{"g++", "-O2", "-std=c++17", "-o", "a.out", name},
		Files:   map[string]api.Source{name: api.Bytes(source)},
		Collect: []string{"a.out"},
		Seccomp: "compile",
		Limits:  api.Limits{CPU: api.Duration(30 * time.Second), Memory: 512 * api.MiB},
	})
	if err := expect("compile "+name, api.StatusOK, result, err); err != nil {
		return api.Source{}, nil, err
	}
	binary := result.Files["a.out"]
	if binary.Error != "" {
		return api.Source{}, nil, fmt.Errorf("compile %s: collect a.out: %s", name, binary.Error)
	}
	return api.Stored(binary.ID).AsExecutable(), result, nil
}

func expect(step string, want api.Status, result *api.Result, err error) error {
	if err != nil {
		return fmt.Errorf("%s: %w", step, err)
	}
	if result.Status != want {
		return fmt.Errorf("%s: got %s (%s), want %s; standard error: %q", step, result.Status, result.Message, want, result.Stderr)
	}
	return nil
}

func report(step string, result *api.Result, note string) {
	fmt.Printf("  %-23s %-13s %7.1f ms %9v   %s\n",
		step, result.Status, result.Usage.CPU.Std().Seconds()*1e3, result.Usage.Memory, note)
}
