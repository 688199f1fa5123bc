package client

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"runtime"
	"slices"
	"strconv"
	"syscall"
	"unicode/utf8"

	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/client/internal/fleet/contract"
)

// BoxFiles are the open files of a run in a numbered box. The caller keeps them.
type BoxFiles struct {
	// Dirs has one file, open for reading, for each mount of type api.MountBind, in order.
	Dirs []*os.File
	// Descriptors are what the program inherits, by number. A nil one is not passed.
	Descriptors []*os.File
}

func boxRoute(id int64) string { return "/v1/boxes/" + strconv.FormatInt(id, 10) }

// InitBox makes a numbered box, or empties the caller's, and returns its path.
// It fails with ErrInUse during a run, and with ErrForbidden on another user's box.
func (c *Client) InitBox(ctx context.Context, id int64) (path string, err error) {
	var box api.Box
	if err := c.call(ctx, request{method: http.MethodPut, path: boxRoute(id)}, &box); err != nil {
		return "", fmt.Errorf("initialise box %d: %w", id, err)
	}
	return box.Path, nil
}

// InitBoxWith is InitBox for a box with a quota of its own. The box says what it got.
func (c *Client) InitBoxWith(ctx context.Context, id int64, spec api.BoxSpec) (*api.Box, error) {
	var box api.Box
	r, err := jsonRequest(boxRoute(id), spec)
	if r.method = http.MethodPut; err == nil {
		err = c.call(ctx, r, &box)
	}
	if err == nil && spec.Quota != (api.BoxQuota{}) && box.Quota == (api.BoxQuota{}) {
		err = errors.New("the daemon is too old to set a quota")
	}
	if err != nil {
		return nil, fmt.Errorf("initialise box %d: %w", id, err)
	}
	return &box, nil
}

// BoxPath returns the path of a box, or ErrNotFound.
func (c *Client) BoxPath(ctx context.Context, id int64) (string, error) {
	var box api.Box
	if err := c.call(ctx, request{method: http.MethodGet, path: boxRoute(id)}, &box); err != nil {
		return "", fmt.Errorf("find box %d: %w", id, err)
	}
	return box.Path, nil
}

// CleanupBox removes a box and its files. The box need not exist.
func (c *Client) CleanupBox(ctx context.Context, id int64) error {
	if err := c.call(ctx, request{method: http.MethodDelete, path: boxRoute(id)}, nil); err != nil {
		return fmt.Errorf("clean up box %d: %w", id, err)
	}
	return nil
}

// RunInBox runs a program in a box that InitBox made. Ending ctx stops the run,
// whose result is still returned. It fails with ErrInUse during another run.
func (c *Client) RunInBox(ctx context.Context, id int64, run api.BoxRun, files BoxFiles) (*api.BoxResult, error) {
	result, err := c.runInBox(ctx, id, run, files)
	if err != nil {
		return nil, fmt.Errorf("run in box %d: %w", id, explainExchange(context.WithoutCancel(ctx), err))
	}
	return result, nil
}

func (c *Client) runInBox(ctx context.Context, id int64, run api.BoxRun, files BoxFiles) (*api.BoxResult, error) {
	passed := slices.Clone(files.Dirs)
	run.Descriptors = nil
	for number, file := range files.Descriptors {
		if file != nil {
			run.Descriptors = append(run.Descriptors, number)
			passed = append(passed, file)
		}
	}
	rights, err := rightsOf(passed)
	if err != nil {
		return nil, err
	}
	// JSON would replace the bytes silently.
	for _, text := range slices.Concat(run.Argv, run.Env, []string{run.Dir, run.Stdin, run.Stdout, run.Stderr}) {
		if !utf8.ValidString(text) {
			return nil, contract.Invalid("run", "%.60q is not UTF-8", text)
		}
	}
	r, err := jsonRequest(boxRoute(id)+"/runs", run)
	if err != nil {
		return nil, err
	}
	dialed, err := c.direct.dial(context.WithoutCancel(ctx))
	if err != nil {
		return nil, err
	}
	defer func() { _ = dialed.Close() }()
	conn, reader := dialed.(*net.UnixConn), bufio.NewReader(dialed)
	if err := upgrade(conn, reader, r); err != nil {
		return nil, err
	}
	_, _, err = conn.WriteMsgUnix([]byte{api.BoxStart}, rights, nil)
	runtime.KeepAlive(passed)
	if err != nil {
		return nil, err
	}
	defer context.AfterFunc(ctx, func() { _, _ = conn.Write([]byte{api.BoxStop}) })()
	var reply api.BoxReply
	switch err := json.NewDecoder(io.LimitReader(reader, maxErrorBytes)).Decode(&reply); {
	case err != nil:
		return nil, err
	case reply.Error != nil:
		return nil, contract.Refusal{Cause: reply.Error}
	case reply.Result == nil:
		return nil, errors.New("the daemon's reply has no result")
	}
	return reply.Result, nil
}

// rightsOf avoids File.Fd, which can make a file blocking for all who share it.
func rightsOf(files []*os.File) ([]byte, error) {
	if len(files) == 0 {
		return nil, nil
	}
	fds := make([]int, len(files))
	for i, file := range files {
		raw, err := file.SyscallConn()
		if err == nil {
			err = raw.Control(func(fd uintptr) { fds[i] = int(fd) })
		}
		if err != nil {
			return nil, contract.Invalid("files", "file %d is not open: %v", i, err)
		}
	}
	return syscall.UnixRights(fds...), nil
}

func upgrade(conn net.Conn, reader *bufio.Reader, r request) error {
	req, err := http.NewRequest(r.method, "http://sandboxd"+r.path, bytes.NewReader(r.body))
	if err != nil {
		return err
	}
	req.Header.Set("Content-Type", r.contentType)
	req.Header.Set("Connection", "Upgrade")
	req.Header.Set("Upgrade", api.BoxProtocol)
	// A daemon that hung up early may have said why.
	writeErr := req.Write(conn)
	resp, err := http.ReadResponse(reader, req)
	if err != nil {
		return errors.Join(writeErr, err)
	}
	if resp.StatusCode != http.StatusSwitchingProtocols {
		defer release(resp)
		return readRefusal(resp)
	}
	return nil
}
