package client_test

import (
	"context"
	"fmt"
	"log"
	"time"

	"github.com/sandboxd/sandboxd/client"
	"github.com/sandboxd/sandboxd/client/api"
)

// Judge a solution on two subtasks. It overflows in the second.
func ExampleClient_Judge() {
	c := client.New("")
	defer c.Close()

	const source = `#include <stdio.h>
int main(void) { unsigned a, b; scanf("%u %u", &a, &b); printf("%u\n", a + b); }`
	report, err := c.Judge(context.Background(), api.Submission{
		Language: "c",
		Files:    map[string]api.Source{"sum.c": api.Text(source)},
		Problem: api.Problem{
			Limits: api.Limits{CPU: api.Duration(2 * time.Second), Memory: 64 * api.MiB},
			Groups: []api.Group{{Name: "small", Points: 30}, {Name: "large", Points: 70}},
			Tests: []api.Test{
				{Group: "small", Input: api.Text("2 3\n"), Answer: api.Text("5\n")},
				{Group: "large", Input: api.Text("4000000000 4000000000\n"), Answer: api.Text("8000000000\n")},
			},
		},
	})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(report.Verdict, report.Score, "of", report.MaxScore)
	fmt.Println("got", report.Tests[1].Difference.Got)
	// Output:
	// wrong_answer 30 of 100
	// got 3705032704
}

// Show each test as soon as it is decided.
func ExampleClient_Events() {
	ctx := context.Background()
	c := client.New("")
	defer c.Close()

	accepted, err := c.Submit(ctx, api.Submission{
		Language: "python",
		Files:    map[string]api.Source{"main.py": api.Text("print(12 // int(input()))")},
		Problem: api.Problem{StopOnFailure: true, Tests: []api.Test{
			{Name: "four", Input: api.Text("4"), Answer: api.Text("3")},
			{Name: "zero", Input: api.Text("0"), Answer: api.Text("undefined")},
			{Name: "one", Input: api.Text("1"), Answer: api.Text("12")},
		}},
	})
	if err != nil {
		log.Fatal(err)
	}
	for event, err := range c.Events(ctx, accepted.ID) {
		if err != nil {
			log.Fatal(err)
		}
		switch event.Kind {
		case api.EventTest:
			fmt.Println(event.Test.Name, event.Test.Verdict)
		case api.EventDone:
			fmt.Println(event.Report.Passed, "of", event.Report.Total)
		}
	}
	// Output:
	// four accepted
	// zero runtime_error
	// one skipped
	// 1 of 3
}

// Withdraw a submission that is no longer needed.
func ExampleClient_Cancel() {
	ctx := context.Background()
	c := client.New("")
	defer c.Close()

	accepted, err := c.Submit(ctx, api.Submission{
		Language: "python",
		Files:    map[string]api.Source{"main.py": api.Text("while True: pass")},
		Problem:  api.Problem{Tests: []api.Test{{Input: api.Text(""), Answer: api.Text("42")}}},
	})
	if err != nil {
		log.Fatal(err)
	}
	report, err := c.Cancel(ctx, accepted.ID)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(report.Verdict, report.Tests[0].Verdict)
	// Output: cancelled skipped
}
