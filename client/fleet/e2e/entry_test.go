//go:build fleet

package e2e

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"github.com/sandboxd/sandboxd/client"
	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/client/fleet"
)

// program does what its input says: it sleeps, prints a number and exits with a code.
const program = `#include <stdio.h>
#include <unistd.h>
int main(void) {
	int ms, number, code;
	if (scanf("%d %d %d", &ms, &number, &code) != 3) return 99;
	usleep(ms * 1000u);
	printf("%d\n", number);
	return code;
}
`

// entry is a submission whose result is known, and is no other entry's.
type entry struct {
	number   int
	broken   bool
	verdicts []api.Verdict
	// sleep is how long the last test takes.
	sleep time.Duration
	// padding makes the first input an object of several chunks.
	padding  int
	tenant   string
	priority api.Priority

	// id is set before accepted is closed, and the rest before the contest's wait returns.
	id       string
	accepted chan struct{}
	report   *api.Report
}

func newEntry(number int, random *rand.Rand) *entry {
	e := &entry{
		number: number, broken: random.IntN(20) == 0, tenant: fmt.Sprint("tenant", random.IntN(5)),
		priority: []api.Priority{api.PriorityLive, api.PriorityBatch}[random.IntN(2)],
	}
	for range 1 + random.IntN(3) {
		e.verdicts = append(e.verdicts,
			[]api.Verdict{api.VerdictAccepted, api.VerdictAccepted, api.VerdictWrongAnswer, api.VerdictRuntimeError}[random.IntN(4)])
	}
	if random.IntN(8) == 0 {
		e.padding = 700 << 10
	}
	return e
}

func (e *entry) points() float64       { return float64(6 * (e.number + 1)) }
func (e *entry) testName(i int) string { return fmt.Sprintf("%d-%d", e.number, i) }

// submission uploads the inputs: the first is the entry's own, and others share the rest.
func (e *entry) submission(ctx context.Context, c *fleet.Client) (api.Submission, error) {
	source := program
	if e.broken {
		source = "#error broken\n"
	}
	s := api.Submission{
		Language: "c", Files: map[string]api.Source{"main.c": api.Text(source)}, Tenant: e.tenant, Priority: e.priority,
		Problem: api.Problem{
			Limits: api.Limits{CPU: api.Duration(10 * time.Second), Wall: api.Duration(2 * patience)},
			Groups: []api.Group{{Name: "all", Points: e.points(), Rule: api.RuleSum}},
		},
	}
	for i, verdict := range e.verdicts {
		sleep, number, code, padding := time.Duration(0), -i, 0, 0
		if i == 0 {
			number, padding = e.number, e.padding
		}
		if i == len(e.verdicts)-1 {
			sleep = e.sleep
		}
		answer := number
		if verdict == api.VerdictWrongAnswer {
			answer++
		}
		if verdict == api.VerdictRuntimeError {
			code = 3
		}
		input, err := c.Upload(ctx, strings.NewReader(fmt.Sprintln(sleep.Milliseconds(), number, code)+strings.Repeat(" ", padding)))
		if err != nil {
			return s, err
		}
		s.Problem.Tests = append(s.Problem.Tests,
			api.Test{Name: e.testName(i), Group: "all", Input: api.Stored(input.ID), Answer: api.Text(fmt.Sprint(answer))})
	}
	return s, nil
}

// run submits the entry and follows it to its end.
func (e *entry) run(ctx context.Context, c *fleet.Client) error {
	err := e.submit(ctx, c)
	if close(e.accepted); err != nil {
		return err
	}
	var tests []api.TestResult
	for event, err := range c.Events(ctx, e.id) {
		switch {
		case err != nil:
			return err
		case e.report != nil:
			return fmt.Errorf("the event %s came after the end", event.Kind)
		case event.Kind == api.EventTest:
			tests = append(tests, *event.Test)
		case event.Kind == api.EventDone:
			e.report = event.Report
		}
	}
	if e.report == nil {
		return fmt.Errorf("the events of %s have no end", e.id)
	} else if err := e.check(e.report); err != nil {
		return err
	}
	if got, want := outline(tests), outline(e.report.Tests); !slices.Equal(got, want) {
		return fmt.Errorf("the events have the tests %q, and the report %q", got, want)
	}
	return nil
}

func (e *entry) submit(ctx context.Context, c *fleet.Client) error {
	s, err := e.submission(ctx, c)
	if err != nil {
		return err
	}
	var options []client.SubmitOption
	if e.number%2 == 0 {
		options = append(options, client.WithIdempotencyKey(fmt.Sprint("entry", e.number)))
	}
	first, err := c.Submit(ctx, s, options...)
	if err == nil {
		e.id = first.ID
	}
	return err
}

func (e *entry) check(r *api.Report) error {
	verdict, score := api.VerdictAccepted, 0.0
	var tests []string
	for i, v := range e.verdicts {
		tests = append(tests, e.testName(i)+" "+string(v))
		if v == api.VerdictAccepted {
			score += e.points() / float64(len(e.verdicts))
		} else if verdict == api.VerdictAccepted {
			verdict = v
		}
	}
	got := outline(r.Tests)
	if e.broken {
		verdict, score, tests, got = api.VerdictCompileError, 0, nil, nil
	}
	if r.ID != e.id || r.Verdict != verdict || math.Abs(r.Score-score) > 1e-6 || r.MaxScore != e.points() || !slices.Equal(got, tests) {
		return fmt.Errorf("got %s: %s (%s), %v of %v, %q; want %s: %s, %v of %v, %q",
			r.ID, r.Verdict, r.Message, r.Score, r.MaxScore, got, e.id, verdict, score, e.points(), tests)
	}
	return nil
}

func outline(tests []api.TestResult) (lines []string) {
	for _, test := range tests {
		lines = append(lines, test.Name+" "+string(test.Verdict))
	}
	return lines
}
