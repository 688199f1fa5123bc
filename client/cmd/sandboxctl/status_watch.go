package main

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"os"
	"os/signal"
	"strings"
	"syscall"
	"time"

	"github.com/sandboxd/sandboxd/client"
	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/client/internal/cli/term"
)

const (
	minWatchInterval = 100 * time.Millisecond
	// watchTimeout is how long stale numbers may stay up while the daemon does not answer.
	watchTimeout = 3 * time.Second
)

// snapshot is the state of a daemon or a fleet at one time.
type snapshot interface {
	// lines lays it out within so many columns and rows.
	lines(style term.Style, columns, rows int) []string
	// object returns what --json prints, or why there is nothing.
	object() (any, error)
}

func (a *app) watchStatus(ctx context.Context, interval time.Duration) error {
	// Not connect: a private daemon would have nothing to show.
	c := client.New(a.socket)
	defer c.Close()
	return a.watch(ctx, interval, func(ctx context.Context) (snapshot, error) {
		status, err := c.Status(ctx)
		switch {
		case errors.Is(err, client.ErrForbidden): // Waiting would not help.
			return nil, err
		case errors.Is(err, client.ErrNoDaemon):
			err = errors.New("nothing listens at " + c.Socket())
		case errors.Is(err, context.DeadlineExceeded):
			err = errors.New("no answer from " + c.Socket() + " within " + watchTimeout.String())
		}
		return frame{at: time.Now(), status: status, err: err}, nil
	})
}

// watch shows a snapshot at every interval until ctx ends, poll fails or the output is closed.
func (a *app) watch(ctx context.Context, interval time.Duration, poll func(context.Context) (snapshot, error)) error {
	var screen *term.Screen
	resized := make(chan os.Signal, 1)
	if !a.json {
		screen = term.OpenScreen(a.stdout)
	}
	if screen != nil {
		defer screen.Close()
		signal.Notify(resized, syscall.SIGWINCH)
		defer signal.Stop(resized)
	}
	tick := time.NewTicker(interval)
	defer tick.Stop()
	for ctx.Err() == nil {
		asking, cancel := context.WithTimeout(ctx, watchTimeout)
		p, err := poll(asking)
		cancel()
		if ctx.Err() != nil {
			return nil
		} else if err != nil {
			return err
		}
		if err := a.showFrame(screen, p); err != nil {
			return outputError(err)
		}
		select {
		case <-ctx.Done():
		case <-tick.C:
		case <-resized:
		}
	}
	return nil
}

func (a *app) showFrame(screen *term.Screen, f snapshot) error {
	style := term.StyleFor(a.stdout)
	var text string
	switch {
	case screen != nil:
		columns, rows := screen.Size()
		// Erasing to the end of a full line would take its last character.
		return screen.Draw(f.lines(style, max(columns-1, 1), rows))
	case a.json:
		object, err := f.object()
		if err != nil {
			object = api.ErrorReply{Error: &api.Error{Code: api.CodeUnavailable, Message: err.Error()}}
		}
		line, err := json.Marshal(object)
		if err != nil {
			return err
		}
		text = term.EscapeLines(string(line)) + "\n"
	default:
		text = strings.Join(f.lines(style, unbounded, unbounded), "\n") + "\n\n"
	}
	_, err := io.WriteString(a.stdout, text)
	return err
}
