package client

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"

	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/client/internal/fleet/contract"
)

// ViewerStreams connects a lasting terminal to its caller. Any field may be nil.
type ViewerStreams struct {
	Stdin  io.Reader
	Stdout io.Writer
	// Resized is called with the terminal's size before any output, and whenever a viewer
	// changes it. The goroutine that writes to Stdout calls it.
	Resized func(api.TerminalSize)
}

// Viewer is a connection to a lasting terminal. If its context ends or a stream fails, it
// leaves and the terminal goes on. Wait fails with ErrUnavailable if Stdout was so slow
// that the daemon detached the viewer.
type Viewer struct {
	*Process
	// Terminal is as it was when the viewer came.
	Terminal api.Terminal
}

// OpenTerminal starts a terminal in a workspace, at most once, and does not attach to it. It lasts
// until its program ends, it is closed, or the workspace stops. A name that is taken gives ErrInUse.
func (c *Client) OpenTerminal(ctx context.Context, id string, spec api.TerminalSpec) (*api.Terminal, error) {
	var terminal api.Terminal
	r, err := terminalRequest(id, spec)
	if err == nil {
		err = c.call(ctx, r, &terminal)
	}
	if err != nil {
		return nil, fmt.Errorf("open a terminal in the workspace %.70q: %w", id, err)
	}
	return &terminal, nil
}

// StartTerminal is OpenTerminal and AttachTerminal in one step, so that no output is missed.
func (c *Client) StartTerminal(ctx context.Context, id string, spec api.TerminalSpec, streams ViewerStreams) (*Viewer, error) {
	explain := func(err error) error { return fmt.Errorf("use a terminal in the workspace %.70q: %w", id, err) }
	r, err := terminalRequest(id, spec)
	if err != nil {
		return nil, explain(err)
	}
	return c.view(ctx, r, streams, explain)
}

// AttachTerminal shows a running terminal, starting with its recent output. Here and below,
// terminal is an id, or a name, which means the newest with that name. The daemon
// drops the input, signals and sizes of a viewer that is readOnly.
func (c *Client) AttachTerminal(ctx context.Context, id, terminal string, readOnly bool, streams ViewerStreams) (*Viewer, error) {
	explain := func(err error) error { return terminalError("attach to", id, terminal, err) }
	path, err := terminalPath(id, terminal)
	if err != nil {
		return nil, explain(err)
	}
	return c.view(ctx, request{method: http.MethodPost, path: fmt.Sprintf("%s/attach?read_only=%t", path, readOnly)}, streams, explain)
}

func (c *Client) view(ctx context.Context, r request, streams ViewerStreams, explain func(error) error) (*Viewer, error) {
	p, frames, err := c.connect(ctx, r)
	if err != nil {
		return nil, explain(err)
	}
	v := &Viewer{Process: p}
	stop := context.AfterFunc(ctx, func() { _ = p.conn.Close() })
	first, err := api.ReadFrame(frames)
	stop()
	switch {
	case err != nil:
		err = explainExchange(ctx, err)
	case first.Kind != api.FrameTerminal:
		err = fmt.Errorf("the daemon began with a frame of kind %q, not with the terminal", rune(first.Kind))
	default:
		err = json.Unmarshal(first.Data, &v.Terminal)
	}
	if err != nil {
		_ = p.conn.Close()
		return nil, explain(err)
	}
	p.resized = streams.Resized
	p.run(ctx, frames, Streams{Stdin: streams.Stdin, Stdout: streams.Stdout}, explain)
	return v, nil
}

// Terminals lists a workspace's terminals that run or have a recording, oldest first.
func (c *Client) Terminals(ctx context.Context, id string) ([]api.Terminal, error) {
	var list api.TerminalList
	path, err := workspacePath(id)
	if err == nil {
		err = c.call(ctx, request{method: http.MethodGet, path: path + "/terminals", repeat: ifLost}, &list)
	}
	if err != nil {
		return nil, fmt.Errorf("list the terminals of the workspace %.70q: %w", id, err)
	}
	return list.Terminals, nil
}

// CloseTerminal sends a terminal's program SIGHUP, and SIGKILL a second later, and returns
// once it has ended. The recording stays.
func (c *Client) CloseTerminal(ctx context.Context, id, terminal string) error {
	path, err := terminalPath(id, terminal)
	if err == nil {
		err = c.call(ctx, request{method: http.MethodDelete, path: path}, nil)
	}
	return terminalError("close", id, terminal, err)
}

// Recording streams what the daemon has recorded of a terminal so far, as asciicast v2.
// The caller closes the reader, which works only as long as ctx does.
func (c *Client) Recording(ctx context.Context, id, terminal string) (io.ReadCloser, error) {
	var resp *http.Response
	path, err := terminalPath(id, terminal)
	if err == nil {
		err = c.retry(ctx, ifLost, func() (err error) {
			resp, err = c.send(ctx, request{method: http.MethodGet, path: path + "/recording"})
			return err
		})
	}
	if err != nil {
		return nil, terminalError("get the recording of", id, terminal, err)
	}
	return copyBody{ctx, resp.Body}, nil
}

// DeleteRecording forgets a terminal that has ended. One that runs gives ErrInUse.
func (c *Client) DeleteRecording(ctx context.Context, id, terminal string) error {
	path, err := terminalPath(id, terminal)
	if err == nil {
		err = c.call(ctx, request{method: http.MethodDelete, path: path + "/recording"}, nil)
	}
	return terminalError("delete the recording of", id, terminal, err)
}

func terminalRequest(id string, spec api.TerminalSpec) (request, error) {
	path, err := workspacePath(id)
	check := contract.Checker{Err: err}
	check.Text("name", spec.Name)
	check.List("argv", spec.Argv)
	check.Env(spec.Env)
	check.Text("dir", spec.Dir)
	check.Duration("timeout_ms", spec.Timeout)
	if check.Err != nil {
		return request{}, check.Err
	}
	return jsonRequest(path+"/terminals", spec)
}

// terminalPath checks both names before they become part of a URL.
func terminalPath(id, terminal string) (string, error) {
	if err := api.CheckTerminalName(terminal); err != nil {
		return "", contract.Invalid("terminal", "%v", err)
	}
	path, err := workspacePath(id)
	return path + "/terminals/" + terminal, err
}

// terminalError is nil if err is.
func terminalError(action, id, terminal string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s the terminal %.70q of the workspace %.70q: %w", action, terminal, id, err)
}
