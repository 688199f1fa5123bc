package server

import (
	"context"
	"net/http"
	"strings"

	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/sandboxd/internal/refuse"
	"github.com/sandboxd/sandboxd/sandboxd/internal/run/clip"
	"github.com/sandboxd/sandboxd/sandboxd/internal/run/workspace"
)

func (s *Server) postCommand(w http.ResponseWriter, r *http.Request) error {
	held := claim{budget: &s.bodies}
	defer held.release()
	var command api.Command
	// Its input stays on the heap, since the goroutine that feeds it may outlive the request.
	if err := s.withBody(w, r, &held, func(data []byte) error { return decode(data, &command) }); err != nil {
		return err
	}
	upgraded := wantsFrames(r)
	if err := checkTransport(&command, upgraded); err != nil {
		return err
	}
	var result *api.CommandResult
	err := s.inWorkspace(r, workspace.ForCommands, func(ctx context.Context, session *workspace.Session) (err error) {
		if upgraded {
			held.release() // A command can last for days, and what it keeps of the body is small.
			return s.streamCommand(ctx, w, r, session, &command)
		}
		result, err = captureCommand(ctx, session, &command)
		return err
	})
	if result == nil {
		return err
	}
	return s.reply(w, http.StatusOK, result)
}

func wantsFrames(r *http.Request) bool {
	return strings.EqualFold(r.Header.Get("Upgrade"), api.CommandProtocol)
}

// checkTransport refuses what this kind of connection cannot carry.
func checkTransport(command *api.Command, upgraded bool) error {
	switch in := command.Stdin; {
	case !upgraded && command.Terminal != nil:
		return refuse.Invalid("terminal", "needs the header Upgrade: %s", api.CommandProtocol)
	case in.IsZero():
		return nil
	case upgraded:
		return refuse.Invalid("stdin", "must be sent as frames on an upgraded connection")
	case in.ID != "" || in.Executable || in.Writable || (in.Text != nil) == (in.Base64 != nil):
		return refuse.Invalid("stdin", "needs exactly one of text and base64, and nothing else")
	}
	return nil
}

// captureCommand runs a command to its end, and keeps the start of its output.
func captureCommand(ctx context.Context, session *workspace.Session, command *api.Command) (*api.CommandResult, error) {
	stdout, stderr := clip.Buffer{HeadBytes: api.InlineOutputBytes}, clip.Buffer{HeadBytes: api.InlineOutputBytes}
	process, err := session.Start(command, &stdout, &stderr)
	if err != nil {
		return nil, err
	}
	go func() {
		// A command need not read its input.
		if input := command.Stdin.Inline(); len(input) > 0 {
			_, _ = process.Stdin().Write(input)
		}
		_ = process.Stdin().Close()
	}()
	result := process.Wait(ctx)
	result.Stdout, result.Stderr = new(stdout.Output(api.InlineOutputBytes)), new(stderr.Output(api.InlineOutputBytes))
	return &result, nil
}
