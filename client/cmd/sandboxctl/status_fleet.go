package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/sandboxd/sandboxd/client/fleet"
	"github.com/sandboxd/sandboxd/client/internal/cli/term"
	"github.com/sandboxd/sandboxd/client/internal/cli/view"
	"github.com/sandboxd/sandboxd/client/internal/fleet/broker"
)

func (a *app) overview(ctx context.Context) (*fleet.Overview, error) {
	c, err := a.connectFleet(ctx)
	if err != nil {
		return nil, err
	}
	return c.Overview(ctx)
}

func (a *app) showFleet(ctx context.Context) error {
	o, err := a.overview(ctx)
	if err != nil {
		return err
	}
	err = a.show(o, view.For(a.stdout).Fleet(o))
	if err == nil && !slices.ContainsFunc(o.Workers, func(w fleet.Worker) bool { return w.State == fleet.WorkerReady }) {
		return exitNotOK
	}
	return err
}

func (a *app) watchFleet(ctx context.Context, interval time.Duration) error {
	return a.watch(ctx, interval, func(ctx context.Context) (snapshot, error) {
		o, err := a.overview(ctx)
		switch {
		case exitStatusOf(err) == exitUsage: // Waiting would not help.
			return nil, err
		case errors.Is(err, nats.ErrConnectionClosed):
			a.fleet = nil
		case errors.Is(err, context.DeadlineExceeded):
			err = fmt.Errorf("no answer from %s within %v", broker.Redact(a.nats.url), watchTimeout)
		}
		return fleetFrame{at: time.Now(), overview: o, err: err}, nil
	})
}

// fleetFrame is one poll of a fleet: its overview, or why there is none.
type fleetFrame struct {
	at       time.Time
	overview *fleet.Overview
	err      error
}

func (f fleetFrame) object() (any, error) { return f.overview, f.err }

func (f fleetFrame) lines(style term.Style, columns, rows int) []string {
	clock, paint := f.at.Format(time.TimeOnly), style.Bold
	var lines []string
	if f.err != nil {
		lines, paint = []string{clock + "  waiting for NATS", term.Escape(f.err.Error())}, style.Bad
	} else {
		// Plain, since a line with colours cannot be shortened.
		lines = strings.Split(clock+"  "+strings.TrimSuffix(view.View{}.Fleet(f.overview), "\n"), "\n")
	}
	if len(lines) > rows && rows > 1 {
		lines = append(lines[:rows-1], fmt.Sprintf("and %d more lines", len(lines)-rows+1))
	}
	for i, line := range lines {
		if lines[i] = term.Shorten(line, columns); strings.HasPrefix(line, "warning: ") {
			lines[i] = style.Warn(lines[i])
		}
	}
	lines[0] = paint(lines[0])
	return lines[:min(len(lines), rows)]
}
