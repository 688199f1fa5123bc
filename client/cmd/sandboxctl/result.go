package main

import (
	"context"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/sandboxd/sandboxd/client"
	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/client/internal/cli/term"
	"github.com/sandboxd/sandboxd/client/internal/cli/view"
)

// printResult passes on both of the program's streams, and sums the run up.
func (a *app) printResult(ctx context.Context, c *client.Client, result *api.Result) error {
	stdoutOpen, err := printStream(ctx, c, a.stdout, result.Stdout)
	if err != nil {
		return fmt.Errorf("print standard output: %w", err)
	}
	stderrOpen, err := printStream(ctx, c, a.stderr, result.Stderr)
	if err != nil {
		return fmt.Errorf("print standard error: %w", err)
	}
	style := term.StyleFor(a.stderr)
	line := strings.Join(append(view.Network(style, result.Network), summary(style, result)), "\n")
	if stderrOpen || (stdoutOpen && result.Stderr.Size == 0 && term.IsTerminal(a.stdout) && term.IsTerminal(a.stderr)) {
		line = "\n" + line
	}
	_, err = fmt.Fprintln(a.stderr, line)
	return outputError(err)
}

// printStream copies all of out to w, and reports whether it ends within a line.
func printStream(ctx context.Context, c *client.Client, w io.Writer, out api.Output) (lineOpen bool, err error) {
	body, err := c.OpenOutput(ctx, out)
	if err != nil {
		return false, err
	}
	defer func() { _ = body.Close() }()
	var line lineWatcher
	err = term.Copy(w, io.TeeReader(body, &line))
	return line.open, outputError(err)
}

type lineWatcher struct{ open bool }

func (l *lineWatcher) Write(p []byte) (int, error) {
	if len(p) > 0 {
		l.open = p[len(p)-1] != '\n'
	}
	return len(p), nil
}

// summary is one line, such as "ok (cpu 1.2ms, wall 1.5ms, memory 256KiB)".
func summary(style term.Style, result *api.Result) string {
	paint := style.Bad
	if result.Status == api.StatusOK {
		paint = style.Good
	}
	line := paint(term.Escape(string(result.Status)))
	if result.Message != "" {
		line += ": " + term.Escape(result.Message)
	}
	return line + " " + style.Dim("("+usageText(result.Usage)+")")
}

// notableDelay is well above what starting any program costs.
const notableDelay = api.Duration(10 * time.Millisecond)

// usageText mentions a delay only if it explains a tenth of the wall time.
func usageText(u api.Usage) string {
	text := fmt.Sprintf("cpu %s, wall %s, memory %v", view.Duration(u.CPU), view.Duration(u.Wall), u.Memory)
	if u.Instructions > 0 {
		text += fmt.Sprintf(", %d instructions", u.Instructions)
	}
	notable := max(notableDelay, u.Wall/10)
	if u.CPUWait.Value >= notable {
		text += ", waited " + view.Duration(u.CPUWait.Value) + " for a core"
	}
	if u.Throttled >= notable {
		text += ", throttled " + view.Duration(u.Throttled)
	}
	return text
}
