package contract

import (
	"cmp"
	"fmt"
	"unicode/utf8"

	"github.com/sandboxd/sandboxd/client/api"
)

// CheckRun refuses what JSON would silently change: strings that are not
// UTF-8, and limits so short that they would travel as "use the default".
// All else is for the daemon to judge.
func CheckRun(run api.Run) error {
	var c Checker
	c.List("argv", run.Argv)
	c.Env(run.Env)
	c.Source("stdin", run.Stdin)
	for name, source := range run.Files {
		c.Text("files", name)
		c.Source("files", source)
	}
	c.List("collect", run.Collect)
	c.Times("limits", run.Limits)
	c.Text("seccomp", run.Seccomp)
	c.Text("tenant", run.Tenant)
	return c.Err
}

// Checker keeps the first fault that it finds in a request.
type Checker struct{ Err error }

func (c *Checker) Text(field, s string) {
	if c.Err == nil && !utf8.ValidString(s) {
		c.Err = Invalid(field, "%.60q is not UTF-8", s)
	}
}

func (c *Checker) List(field string, list []string) {
	for i, s := range list {
		if !utf8.ValidString(s) {
			c.Text(fmt.Sprintf("%s[%d]", field, i), s)
		}
	}
}

func (c *Checker) Source(field string, s api.Source) {
	if c.Err == nil && s.Text != nil && !utf8.ValidString(*s.Text) {
		c.Err = Invalid(field, "text is not UTF-8: build the source with api.Bytes")
	}
}

func (c *Checker) Duration(field string, d api.Duration) {
	if c.Err == nil && d != 0 && d.Std().Microseconds() == 0 {
		c.Err = Invalid(field, "%v is under a microsecond: api.Duration counts nanoseconds, as time.Duration does", d)
	}
}

// CheckExecution is CheckRun for an execution.
func CheckExecution(e api.Execution) error {
	run := api.Run{Stdin: e.Stdin, Files: e.Files, Collect: e.Collect, Limits: e.Limits, Tenant: e.Tenant}
	if err := cmp.Or(CheckRun(run), CheckRun(api.Run{Files: e.RunFiles})); err != nil {
		return err
	}
	if e.Peer != nil {
		if e.Peer.Peer != nil {
			return Invalid("peer.peer", "must be unset")
		}
		if err := CheckExecution(*e.Peer); err != nil {
			return err
		}
	}
	var c Checker
	c.Text("language", e.Language)
	c.Text("main", e.Main)
	c.Text("image", e.Image)
	c.List("compile_args", e.CompileArgs)
	c.List("args", e.Args)
	c.Times("compile_limits", e.CompileLimits)
	return c.Err
}

func (c *Checker) Env(env map[string]string) {
	for name, value := range env {
		c.Text("env", name)
		c.Text("env", value)
	}
}

func (c *Checker) Workspace(network api.Network, limits api.WorkspaceLimits, tenant string) {
	c.Text("network", string(network))
	c.Duration("limits.lifetime_ms", limits.Lifetime)
	c.Duration("limits.idle_ms", limits.Idle)
	c.Duration("limits.stop_after_ms", limits.StopAfter)
	c.Text("tenant", tenant)
}
