package fleet_test

import (
	"context"
	"fmt"
	"log"

	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/client/fleet"
)

// Judge on whichever host has a free core.
func Example() {
	ctx := context.Background()
	c, err := fleet.Connect(ctx, "nats://broker:4222")
	if err != nil {
		log.Fatal(err)
	}
	defer c.Close()

	report, err := c.Judge(ctx, api.Submission{
		Language: "python",
		Files:    map[string]api.Source{"main.py": api.Text("print(2 * int(input()))")},
		Problem:  api.Problem{Tests: []api.Test{{Input: api.Text("21\n"), Answer: api.Text("42\n")}}},
	})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(report.Verdict, "on", report.Host)
}
