package main

import (
	"context"
	"io"
	"os"
	"os/signal"
	"syscall"
	"unicode/utf8"

	"github.com/sandboxd/sandboxd/client"
	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/client/api/asciicast"
)

// session is one command in a workspace, tied to our streams and signals.
type session struct {
	execOptions
	app     *app
	client  *client.Client
	id      string
	streams client.Streams
	// start starts the command, or attaches to it.
	start func(context.Context, client.Streams) (*client.Process, error)
	// cast is set while the terminal is recorded.
	cast *asciicast.Writer
}

// runAttached starts the command and forwards signals until it ends or we hang up.
func (s *session) runAttached(ctx context.Context) (*api.CommandResult, error) {
	ctx, hangUp := context.WithCancel(ctx)
	defer hangUp()
	// Hold back output until signals are caught: a caller may signal as soon as it sees any.
	listening := make(chan struct{})
	process, err := s.start(ctx, client.Streams{
		Stdin: s.streams.Stdin, Stdout: gatedWriter{listening, s.streams.Stdout}, Stderr: gatedWriter{listening, s.streams.Stderr},
	})
	if err != nil {
		return nil, err
	}
	signals := s.catchSignals()
	defer signal.Stop(signals)
	close(listening)
	s.followSize(process) // it may have changed before we listened
	ended := make(chan struct{})
	go func() {
		_, _ = process.Wait()
		close(ended)
	}()
	for askedToEnd := false; ; {
		select {
		case <-ended:
			return process.Wait()
		case <-ctx.Done(): // Wait may be stuck behind a reader that has stopped
			return nil, ctx.Err()
		case sig := <-signals:
			ends := sig == syscall.SIGTERM || sig == syscall.SIGHUP
			switch {
			case sig == syscall.SIGWINCH, sig == syscall.SIGCONT:
				s.followSize(process)
			case !s.forwards, ends && askedToEnd:
				hangUp()
			default:
				askedToEnd = askedToEnd || ends
				go func() { _ = process.Signal(sig.(syscall.Signal)) }() // a stuck daemon must not keep us from hanging up
			}
		}
	}
}

// gatedWriter holds back writes until open is closed.
type gatedWriter struct {
	open <-chan struct{}
	w    io.Writer
}

func (g gatedWriter) Write(p []byte) (int, error) {
	<-g.open
	return g.w.Write(p)
}

// catchSignals includes SIGQUIT, which would otherwise end us with the terminal left raw.
func (s *session) catchSignals() chan os.Signal {
	wanted := []os.Signal{syscall.SIGQUIT, syscall.SIGWINCH, syscall.SIGCONT}
	if s.forwards {
		wanted = append(wanted, syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGUSR1, syscall.SIGUSR2)
		defer s.app.releaseSignals()
	}
	signals := make(chan os.Signal, 16)
	for _, sig := range wanted {
		if !signal.Ignored(sig) { // as under nohup
			signal.Notify(signals, sig)
		}
	}
	return signals
}

// captured prints the result with the start of both streams, as the API would give it.
func (s *session) captured(ctx context.Context) (*api.CommandResult, error) {
	var stdout, stderr capture
	s.streams.Stdout, s.streams.Stderr = &stdout, &stderr
	result, err := s.runAttached(ctx)
	if err != nil {
		return nil, err
	}
	result.Stdout, result.Stderr = stdout.output(), stderr.output()
	return result, s.app.printJSON(result)
}

// capture keeps the start of a stream.
type capture struct {
	head []byte
	size api.Size
}

func (c *capture) Write(p []byte) (int, error) {
	c.head = append(c.head, p[:min(len(p), int(api.InlineOutputBytes)-len(c.head))]...)
	c.size += api.Size(len(p))
	return len(p), nil
}

func (c *capture) output() *api.Output {
	head, truncated := c.head, c.size > api.Size(len(c.head))
	// Text that was cut within a character is still text.
	for cut := 1; truncated && cut < utf8.UTFMax && !utf8.Valid(head); cut++ {
		if shorter := head[:len(head)-cut]; utf8.Valid(shorter) {
			head = shorter
		}
	}
	source := api.Bytes(head)
	return &api.Output{Text: source.Text, Base64: source.Base64, Size: c.size, Truncated: truncated}
}
