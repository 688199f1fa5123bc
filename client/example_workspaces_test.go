package client_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"strings"

	"github.com/sandboxd/sandboxd/client"
	"github.com/sandboxd/sandboxd/client/api"
)

// Prepare a lab once, and give a student a fork of it.
func ExampleClient_CreateWorkspace() {
	ctx := context.Background()
	c := client.New("")
	defer c.Close()

	lab, err := c.CreateWorkspace(ctx, api.WorkspaceSpec{})
	if err != nil {
		log.Fatal(err)
	}
	defer func() { _ = c.DeleteWorkspace(ctx, lab.ID) }()
	result, err := c.Exec(ctx, lab.ID, api.Command{Argv: []string{"tee", "names"}, Stdin: api.Text("pear\nfig\n")})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(result.Status)

	student, err := c.ForkWorkspace(ctx, lab.ID, api.WorkspaceFork{})
	if err != nil {
		log.Fatal(err)
	}
	defer func() { _ = c.DeleteWorkspace(ctx, student.ID) }()
	process, err := c.StartCommand(ctx, student.ID, api.Command{Argv: []string{"sort", "names", "-"}},
		client.Streams{Stdin: strings.NewReader("apple\n"), Stdout: os.Stdout})
	if err != nil {
		log.Fatal(err)
	}
	if result, err = process.Wait(); err != nil {
		log.Fatal(err)
	}
	fmt.Println("exit code", result.ExitCode)
	// Output:
	// ok
	// apple
	// fig
	// pear
	// exit code 0
}
