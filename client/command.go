package client

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"

	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/client/internal/fleet/contract"
)

const (
	inputChunkBytes = 64 << 10
	maxSignal       = 64
)

// Streams connects a command to its caller. A nil Stdin is empty, and a nil writer
// discards. One goroutine does all the writing, so Stdout may be Stderr.
type Streams struct {
	Stdin          io.Reader
	Stdout, Stderr io.Writer
}

// Process is a command that runs in a workspace. It is safe for concurrent use.
type Process struct {
	conn    net.Conn
	sending sync.Mutex
	// unacked counts the input that the daemon has not consumed yet, and acked signals that it fell.
	unacked atomic.Int64
	acked   chan struct{}
	// hangUp closes conn, for a reason that Wait reports.
	hangUp context.CancelCauseFunc
	// resized, if set, is told the sizes that the daemon sends.
	resized func(api.TerminalSize)

	done   chan struct{}
	result *api.CommandResult
	err    error
}

// StartCommand starts a command in a workspace, at most once, and streams its input
// and output. If ctx ends or a stream fails, the client hangs up: the command gets
// SIGHUP, and SIGKILL a second later.
func (c *Client) StartCommand(ctx context.Context, id string, command api.Command, streams Streams) (*Process, error) {
	r, err := commandRequest(id, command)
	if err != nil {
		return nil, commandError(id, err)
	} else if !command.Stdin.IsZero() {
		return nil, commandError(id, contract.Invalid("stdin", "a streamed command reads Streams.Stdin"))
	}
	p, frames, err := c.connect(ctx, r)
	if err != nil {
		return nil, commandError(id, err)
	}
	p.run(ctx, frames, streams, func(err error) error { return commandError(id, err) })
	return p, nil
}

// connect returns a process that has yet to run, and a reader of its frames.
func (c *Client) connect(ctx context.Context, r request) (p *Process, frames io.Reader, err error) {
	p = &Process{acked: make(chan struct{}, 1), done: make(chan struct{})}
	err = c.retry(ctx, ifRefused, func() (err error) {
		p.conn, frames, err = c.upgrade(ctx, r, api.CommandProtocol)
		return err
	})
	return p, frames, err
}

// run serves the streams in the background. explain words the error that Wait returns.
func (p *Process) run(ctx context.Context, frames io.Reader, streams Streams, explain func(error) error) {
	ctx, p.hangUp = context.WithCancelCause(ctx)
	context.AfterFunc(ctx, func() { _ = p.conn.Close() })
	go p.feed(cmp.Or[io.Reader](streams.Stdin, strings.NewReader("")))
	go func() {
		defer close(p.done)
		defer p.hangUp(nil)
		result, err := p.receive(ctx, frames, cmp.Or(streams.Stdout, io.Discard), cmp.Or(streams.Stderr, io.Discard))
		if p.result = result; err != nil {
			p.err = explain(err)
		}
	}()
}

// upgrade sends r on a connection of its own, and returns that with a reader of what follows the reply.
func (c *Client) upgrade(ctx context.Context, r request, protocol string) (net.Conn, io.Reader, error) {
	req, err := http.NewRequest(r.method, "http://sandboxd"+r.path, bytes.NewReader(r.body))
	if err != nil {
		return nil, nil, err
	}
	req.Header = http.Header{"Content-Type": {r.contentType}, "Connection": {"Upgrade"}, "Upgrade": {protocol}}
	conn, err := c.direct.dial(ctx)
	if err != nil {
		return nil, nil, explainExchange(ctx, err)
	}
	defer context.AfterFunc(ctx, func() { _ = conn.Close() })()
	// A daemon that hung up early may have said why.
	writeErr := req.Write(conn)
	reader := bufio.NewReader(conn)
	resp, err := http.ReadResponse(reader, req)
	switch {
	case err != nil:
		err = explainExchange(ctx, errors.Join(writeErr, err))
	case resp.StatusCode >= http.StatusBadRequest:
		err = readRefusal(resp)
	case resp.StatusCode != http.StatusSwitchingProtocols || !strings.EqualFold(resp.Header.Get("Upgrade"), protocol):
		err = fmt.Errorf("%s answered %d and did not switch to %s", c.socket, resp.StatusCode, protocol)
	default:
		return conn, reader, nil
	}
	_ = conn.Close()
	return nil, nil, err
}

// Wait returns once the command's main process has ended and its output is written.
// It does not wait for Stdin, of which one Read may still be in progress.
func (p *Process) Wait() (*api.CommandResult, error) {
	<-p.done
	return p.result, p.err
}

// Signal sends a signal to the command's process group. Unread input does not hold
// it up. Like Resize, it does nothing once the command has ended.
func (p *Process) Signal(signal syscall.Signal) error {
	if signal < 1 || signal > maxSignal {
		return contract.Invalid("signal", "%d is not from 1 to %d", int(signal), maxSignal)
	}
	p.send(api.FrameSignal, []byte{byte(signal)})
	return nil
}

// Resize changes the size of the command's terminal.
func (p *Process) Resize(size api.TerminalSize) error {
	if size.Rows == 0 || size.Columns == 0 {
		return contract.Invalid("terminal", "rows and columns must be above zero")
	}
	p.send(api.FrameResize, api.ResizeFrame(size).Data)
	return nil
}

// send leaves it to receive to say why it failed: the result may be on its way.
func (p *Process) send(kind api.FrameKind, data []byte) (ok bool) {
	p.sending.Lock()
	defer p.sending.Unlock()
	return api.WriteFrame(p.conn, api.Frame{Kind: kind, Data: data}) == nil
}

// feed sends stdin, as fast as the window allows.
func (p *Process) feed(stdin io.Reader) {
	buf := make([]byte, inputChunkBytes)
	for {
		room := min(inputChunkBytes, api.InputWindowBytes-p.unacked.Load())
		if room <= 0 {
			select {
			case <-p.acked:
				continue
			case <-p.done:
				return
			}
		}
		n, err := stdin.Read(buf[:room])
		p.unacked.Add(int64(n))
		switch {
		case n > 0 && !p.send(api.FrameInput, buf[:n]):
			return
		case err == io.EOF:
			p.send(api.FrameInputEnd, nil)
			return
		case err != nil:
			// Part of the input must not pass for all of it.
			p.hangUp(fmt.Errorf("read its input: %w", err))
			return
		}
	}
}

// receive handles the daemon's frames up to the last.
func (p *Process) receive(ctx context.Context, frames io.Reader, stdout, stderr io.Writer) (*api.CommandResult, error) {
	for {
		frame, err := api.ReadFrame(frames)
		if err != nil {
			if cause := context.Cause(ctx); cause != nil {
				return nil, cause
			}
			return nil, explainExchange(ctx, err)
		}
		switch frame.Kind {
		case api.FrameStdout:
			_, err = stdout.Write(frame.Data)
		case api.FrameStderr:
			_, err = stderr.Write(frame.Data)
		case api.FrameResize:
			if size, ok := frame.TerminalSize(); ok && p.resized != nil {
				p.resized(size)
			}
		case api.FrameTaken:
			if len(frame.Data) != 4 {
				return nil, fmt.Errorf("the daemon sent a count of %d bytes, not 4", len(frame.Data))
			}
			p.unacked.Add(-int64(binary.BigEndian.Uint32(frame.Data)))
			select {
			case p.acked <- struct{}{}:
			default:
			}
		case api.FrameResult, api.FrameError:
			return decodeLastFrame(frame)
		}
		if err != nil {
			return nil, fmt.Errorf("write its output: %w", err)
		}
	}
}

func decodeLastFrame(frame api.Frame) (*api.CommandResult, error) {
	if frame.Kind == api.FrameError {
		var cause api.Error
		if err := json.Unmarshal(frame.Data, &cause); err != nil {
			return nil, fmt.Errorf("read the daemon's error: %w", err)
		}
		return nil, contract.Refusal{Cause: &cause}
	}
	var result api.CommandResult
	if err := json.Unmarshal(frame.Data, &result); err != nil {
		return nil, fmt.Errorf("read the result: %w", err)
	}
	return &result, nil
}
