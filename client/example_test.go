package client_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"strings"
	"time"

	"github.com/sandboxd/sandboxd/client"
	"github.com/sandboxd/sandboxd/client/api"
)

// Compile a solution in one box, and run it in another.
func Example() {
	ctx := context.Background()
	c := client.New("")
	defer c.Close()

	const source = `#include <stdio.h>
int main(void) { int a, b; scanf("%d %d", &a, &b); printf("%d\n", a + b); }`
	compiled, err := c.Run(ctx, api.Run{
		Argv:    []string{"gcc", "-o", "sum", "sum.c"},
		Files:   map[string]api.Source{"sum.c": api.Text(source)},
		Collect: []string{"sum"},
		Seccomp: "compile",
	})
	if err != nil {
		log.Fatal(err)
	}
	if compiled.Status != api.StatusOK {
		log.Fatalf("%s: %q", compiled.Message, compiled.Stderr)
	}

	result, err := c.Run(ctx, api.Run{
		Argv:   []string{"./sum"},
		Files:  map[string]api.Source{"sum": api.Stored(compiled.Files["sum"].ID).AsExecutable()},
		Stdin:  api.Text("2 3\n"),
		Limits: api.Limits{CPU: api.Duration(2 * time.Second), Memory: 64 * api.MiB},
	})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(result.Status, result.Stdout)
	// Output: ok 5
}

// A program that passes a limit gives a result, not an error.
func ExampleClient_Run() {
	c := client.New("")
	defer c.Close()

	result, err := c.Run(context.Background(), api.Run{
		Argv:   []string{"sh", "-c", "while :; do :; done"},
		Limits: api.Limits{CPU: api.Duration(50 * time.Millisecond), Wall: api.Duration(time.Minute)},
	})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(result.Status)
	// Output: time_limit
}

// A refusal matches a sentinel, and names the field at fault.
func ExampleClient_Run_refused() {
	c := client.New("")
	defer c.Close()

	_, err := c.Run(context.Background(), api.Run{Argv: []string{"true"}, Limits: api.Limits{Memory: -1}})
	var refusal *api.Error
	if errors.As(err, &refusal) {
		fmt.Println(errors.Is(err, client.ErrInvalidRequest), refusal.Field)
	}
	// Output: true limits.memory_bytes
}

// Upload an input once, and give it to any number of runs.
func ExampleClient_Upload() {
	ctx := context.Background()
	c := client.New("")
	defer c.Close()

	input, err := c.Upload(ctx, strings.NewReader("pear\napple\n"))
	if err != nil {
		log.Fatal(err)
	}
	result, err := c.Run(ctx, api.Run{Argv: []string{"sort"}, Stdin: api.Stored(input.ID)})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Print(result.Stdout)
	// Output:
	// apple
	// pear
}

// A result carries only the start of a long output.
func ExampleClient_OpenOutput() {
	ctx := context.Background()
	c := client.New("")
	defer c.Close()

	result, err := c.Run(ctx, api.Run{Argv: []string{"head", "-c", "1M", "/dev/zero"}})
	if err != nil {
		log.Fatal(err)
	}
	stdout, err := c.OpenOutput(ctx, result.Stdout)
	if err != nil {
		log.Fatal(err)
	}
	defer func() { _ = stdout.Close() }()
	all, err := io.ReadAll(stdout)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(len(result.Stdout.Bytes()), "of", len(all), "bytes came inline")
	// Output: 65536 of 1048576 bytes came inline
}
