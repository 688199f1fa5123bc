package client

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"regexp"

	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/client/api/relay"
	"github.com/sandboxd/sandboxd/client/internal/fleet/contract"
)

var workspaceIDPattern = regexp.MustCompile(`^[0-9A-Za-z_-][0-9A-Za-z_.-]{0,63}$`)

// CreateWorkspace makes a workspace, which lasts until it is deleted or expires. It
// fails with ErrQuotaExceeded while the tenant has too many. After ErrConnectionLost
// one may have been made: see Workspaces.
func (c *Client) CreateWorkspace(ctx context.Context, spec api.WorkspaceSpec) (*api.Workspace, error) {
	var check contract.Checker
	check.Text("image", spec.Image)
	check.Text("seccomp", spec.Seccomp)
	check.Env(spec.Env)
	check.Workspace(spec.Network, spec.Limits, spec.Tenant)
	var workspace api.Workspace
	err := check.Err
	if err == nil {
		err = c.post(ctx, "/v1/workspaces", spec, &workspace)
	}
	if err != nil {
		return nil, fmt.Errorf("create a workspace: %w", err)
	}
	return &workspace, nil
}

// Workspace describes a workspace, or fails with ErrNotFound. Here as in all methods,
// id may be the name of one of the caller's own.
func (c *Client) Workspace(ctx context.Context, id string) (*api.Workspace, error) {
	var workspace api.Workspace
	path, err := workspacePath(id)
	if err == nil {
		err = c.call(ctx, request{method: http.MethodGet, path: path, repeat: ifLost}, &workspace)
	}
	if err != nil {
		return nil, fmt.Errorf("look up the workspace %.70q: %w", id, err)
	}
	return &workspace, nil
}

// Workspaces lists the caller's workspaces, oldest first. Root gets everyone's.
func (c *Client) Workspaces(ctx context.Context) ([]api.Workspace, error) {
	var list api.WorkspaceList
	if err := c.call(ctx, request{method: http.MethodGet, path: "/v1/workspaces", repeat: ifLost}, &list); err != nil {
		return nil, fmt.Errorf("list the workspaces: %w", err)
	}
	return list.Workspaces, nil
}

// ForkWorkspace makes an independent workspace with the files of another, and none
// of its processes. It is quick, and shares the files, if that one is stopped.
func (c *Client) ForkWorkspace(ctx context.Context, id string, fork api.WorkspaceFork) (*api.Workspace, error) {
	var workspace api.Workspace
	path, err := workspacePath(id)
	check := contract.Checker{Err: err}
	check.Workspace(fork.Network, fork.Limits, fork.Tenant)
	if err = check.Err; err == nil {
		err = c.post(ctx, path+"/fork", fork, &workspace)
	}
	if err != nil {
		return nil, fmt.Errorf("fork the workspace %.70q: %w", id, err)
	}
	return &workspace, nil
}

// StopWorkspace ends a workspace's processes and frees its memory. Its files stay,
// and the next command starts it again.
func (c *Client) StopWorkspace(ctx context.Context, id string) (*api.Workspace, error) {
	return c.changeState(ctx, id, "stop")
}

// StartWorkspace starts a workspace that is stopped, and waits for its boot. A command does that too.
func (c *Client) StartWorkspace(ctx context.Context, id string) (*api.Workspace, error) {
	return c.changeState(ctx, id, "start")
}

func (c *Client) changeState(ctx context.Context, id, verb string) (*api.Workspace, error) {
	var workspace api.Workspace
	path, err := workspacePath(id)
	if err == nil {
		err = c.call(ctx, request{method: http.MethodPost, path: path + "/" + verb, repeat: ifLost}, &workspace)
	}
	if err != nil {
		return nil, fmt.Errorf("%s the workspace %.70q: %w", verb, id, err)
	}
	return &workspace, nil
}

// CommitWorkspace makes an image of a workspace's files, and points the tags at it. It takes
// the right to import images. Stop the workspace first, or a file may be caught half-written.
func (c *Client) CommitWorkspace(ctx context.Context, id string, tags ...string) (*api.Image, error) {
	var image api.Image
	path, err := workspacePath(id)
	if err == nil {
		err = c.post(ctx, path+"/commit", api.WorkspaceCommit{Tags: tags}, &image)
	}
	if err != nil {
		return nil, fmt.Errorf("commit the workspace %.70q: %w", id, err)
	}
	return &image, nil
}

// DialWorkspace connects to a TCP port on a workspace's loopback, or fails with ErrInUse if
// nothing answers there. As with net.Dialer, ctx bounds only the dialling. The result has CloseWrite.
func (c *Client) DialWorkspace(ctx context.Context, id string, port uint16) (conn net.Conn, err error) {
	path, err := workspacePath(id)
	if err == nil {
		err = c.retry(ctx, ifRefused, func() error {
			raw, reader, err := c.upgrade(ctx, request{method: http.MethodPost, path: fmt.Sprintf("%s/ports/%d", path, port)}, api.ConnectionProtocol)
			conn = relay.Buffered(raw, reader)
			return err
		})
	}
	if err != nil {
		return nil, fmt.Errorf("connect to the workspace %.70q: %w", id, err)
	}
	return conn, nil
}

// DeleteWorkspace ends a workspace's processes and drops its files.
func (c *Client) DeleteWorkspace(ctx context.Context, id string) error {
	path, err := workspacePath(id)
	if err == nil {
		err = c.call(ctx, request{method: http.MethodDelete, path: path}, nil)
	}
	if err != nil {
		return fmt.Errorf("delete the workspace %.70q: %w", id, err)
	}
	return nil
}

// Exec runs a command in a workspace, at most once, and returns its result with the
// start of its output. Cancelling ctx ends the command. StartCommand streams instead.
func (c *Client) Exec(ctx context.Context, id string, command api.Command) (*api.CommandResult, error) {
	var result api.CommandResult
	r, err := commandRequest(id, command)
	if err == nil {
		err = c.call(ctx, r, &result)
	}
	if err != nil {
		return nil, commandError(id, err)
	}
	return &result, nil
}

func commandRequest(id string, command api.Command) (request, error) {
	path, err := workspacePath(id)
	check := contract.Checker{Err: err}
	check.List("argv", command.Argv)
	check.Env(command.Env)
	check.Text("dir", command.Dir)
	check.Source("stdin", command.Stdin)
	check.Duration("timeout_ms", command.Timeout)
	if check.Err != nil {
		return request{}, check.Err
	}
	return jsonRequest(path+"/exec", command)
}

func commandError(id string, err error) error {
	return fmt.Errorf("run a command in the workspace %.70q: %w", id, err)
}

// workspacePath checks id before it becomes part of a URL.
func workspacePath(id string) (string, error) {
	if !workspaceIDPattern.MatchString(id) {
		return "", contract.Invalid("id", "not the id or the name of a workspace")
	}
	return "/v1/workspaces/" + id, nil
}
