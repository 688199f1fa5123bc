package client

import (
	"context"
	"fmt"
	"unicode/utf8"

	"github.com/sandboxd/sandboxd/client/api"
)

// Run runs one program in a new box and waits for its result. Cancelling ctx
// kills the program. A run is sent again only after a 429, which says that
// nothing ran: after ErrConnectionLost the caller decides whether to repeat it.
func (c *Client) Run(ctx context.Context, run api.Run) (*api.Result, error) {
	var result api.Result
	err := checkRun(run)
	if err == nil {
		err = c.post(ctx, "/v1/runs", run, &result)
	}
	if err != nil {
		return nil, fmt.Errorf("run: %w", err)
	}
	return &result, nil
}

// checkRun refuses what JSON would silently change: strings that are not
// UTF-8, and limits so short that they would travel as "use the default".
// All else is for the daemon to judge.
func checkRun(run api.Run) error {
	var c checker
	c.list("argv", run.Argv)
	for name, value := range run.Env {
		c.text("env", name)
		c.text("env", value)
	}
	c.source("stdin", run.Stdin)
	for name, source := range run.Files {
		c.text("files", name)
		c.source("files", source)
	}
	c.list("collect", run.Collect)
	c.duration("limits.cpu_ms", run.Limits.CPU)
	c.duration("limits.wall_ms", run.Limits.Wall)
	c.text("seccomp", run.Seccomp)
	c.text("tenant", run.Tenant)
	return c.err
}

// checker keeps the first fault that it finds in a request.
type checker struct{ err error }

func (c *checker) text(field, s string) {
	if c.err == nil && !utf8.ValidString(s) {
		c.err = invalid(field, "%.60q is not UTF-8", s)
	}
}

func (c *checker) list(field string, list []string) {
	for i, s := range list {
		if !utf8.ValidString(s) {
			c.text(fmt.Sprintf("%s[%d]", field, i), s)
		}
	}
}

func (c *checker) source(field string, s api.Source) {
	if c.err == nil && s.Text != nil && !utf8.ValidString(*s.Text) {
		c.err = invalid(field, "text is not UTF-8: build the source with api.Bytes")
	}
}

func (c *checker) duration(field string, d api.Duration) {
	if c.err == nil && d != 0 && d.Std().Microseconds() == 0 {
		c.err = invalid(field, "%v is under a microsecond: api.Duration counts nanoseconds, as time.Duration does", d)
	}
}
