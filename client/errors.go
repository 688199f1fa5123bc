package client

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"net/http"
	"strings"
	"syscall"

	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/client/internal/fleet/contract"
)

// Failures to reach the daemon, for errors.Is.
var (
	// ErrNoDaemon says that nothing listens on the socket. Nothing was sent.
	ErrNoDaemon = errors.New("no daemon")
	// ErrConnectionLost says that the daemon hung up before it had answered.
	// It may have acted on the request.
	ErrConnectionLost = errors.New("connection to the daemon lost")
)

// Refusals, for errors.Is. Each matches the api.ErrorCode of the same name.
var (
	ErrInvalidRequest error = contract.Code(api.CodeInvalidRequest)
	// ErrForbidden also matches when the socket's mode keeps the caller out.
	ErrForbidden   error = contract.Code(api.CodeForbidden)
	ErrNotFound    error = contract.Code(api.CodeNotFound)
	ErrInUse       error = contract.Code(api.CodeInUse)
	ErrTooLarge    error = contract.Code(api.CodeTooLarge)
	ErrKeyReused   error = contract.Code(api.CodeKeyReused)
	ErrQueueFull   error = contract.Code(api.CodeQueueFull)
	ErrInternal    error = contract.Code(api.CodeInternal)
	ErrUnavailable error = contract.Code(api.CodeUnavailable)
	ErrDiskFull    error = contract.Code(api.CodeDiskFull)
	// ErrQuotaExceeded is never tried again: workspaces hold their share until something is freed.
	ErrQuotaExceeded error = contract.Code(api.CodeQuotaExceeded)
)

func readRefusal(resp *http.Response) error {
	var reply api.ErrorReply
	err := json.NewDecoder(io.LimitReader(resp.Body, maxErrorBytes)).Decode(&reply)
	if err != nil || reply.Error == nil || reply.Error.Code == "" {
		// The answer to a HEAD has no body.
		reply.Error = &api.Error{
			Code:    codeOf(resp.StatusCode),
			Message: fmt.Sprintf("the daemon answered %d %s", resp.StatusCode, http.StatusText(resp.StatusCode)),
		}
	}
	return contract.Refusal{Cause: reply.Error, RetryAfter: retryAfter(resp.Header)}
}

func codeOf(status int) api.ErrorCode {
	switch status {
	case http.StatusBadRequest:
		return api.CodeInvalidRequest
	case http.StatusForbidden:
		return api.CodeForbidden
	case http.StatusNotFound:
		return api.CodeNotFound
	case http.StatusMethodNotAllowed:
		return api.CodeMethodNotAllowed
	case http.StatusConflict:
		return api.CodeInUse
	case http.StatusRequestEntityTooLarge:
		return api.CodeTooLarge
	case http.StatusUnprocessableEntity:
		return api.CodeKeyReused
	case http.StatusTooManyRequests:
		return api.CodeQueueFull
	case http.StatusServiceUnavailable:
		return api.CodeUnavailable
	case http.StatusInsufficientStorage:
		return api.CodeDiskFull
	default:
		return api.CodeInternal
	}
}

// explainDial turns a failure to connect into advice.
func explainDial(socket string, err error) error {
	switch {
	case errors.Is(err, fs.ErrNotExist), errors.Is(err, syscall.ECONNREFUSED):
		return fmt.Errorf("%w listens on %s: start sandboxd as root, or name its socket in %s",
			ErrNoDaemon, socket, SocketEnv)
	case errors.Is(err, fs.ErrPermission):
		return contract.Refuse(api.CodeForbidden,
			"no permission to use %s: join the group sandboxd (sudo usermod -aG sandboxd $USER) and log in again", socket)
	case errors.Is(err, syscall.EAGAIN):
		return contract.Refuse(api.CodeUnavailable, "too many connections wait on %s: try again", socket)
	case errors.Is(err, syscall.EINVAL):
		return fmt.Errorf("%w (a socket's path has at most 107 bytes)", err)
	default:
		return err
	}
}

// explainExchange names the reason why a request got no complete answer.
func explainExchange(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if isHangup(err) {
		return fmt.Errorf("%w (see its log): %v", ErrConnectionLost, err)
	}
	return err
}

func isHangup(err error) bool {
	for _, hangup := range []error{io.EOF, io.ErrUnexpectedEOF, syscall.ECONNRESET, syscall.EPIPE, net.ErrClosed} {
		if errors.Is(err, hangup) {
			return true
		}
	}
	// net/http does not export this error.
	return strings.HasSuffix(err.Error(), "http: server closed idle connection")
}
