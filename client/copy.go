package client

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/url"

	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/client/api/archive"
)

// CopyTo copies the local file or directory source to dest in a workspace, as cp -r
// would: into dest if that is a directory, and otherwise as dest. "dir/." copies what
// is in dir. A relative path in a workspace starts at api.WorkspaceDir.
func (c *Client) CopyTo(ctx context.Context, id, source, dest string, options ...archive.Option) error {
	pr, pw := io.Pipe()
	packed := make(chan error, 1)
	go func() {
		err := archive.Pack(pw, source, options...)
		packed <- err
		_ = pw.CloseWithError(err)
	}()
	defer func() { _ = pr.Close() }()
	err := c.CopyTarTo(ctx, id, pr, dest)
	select {
	case cause := <-packed:
		if cause != nil {
			return copyToError(id, cause)
		}
	default:
	}
	return err
}

// CopyTarTo unpacks an uncompressed tar at dest in a workspace. One with several top
// entries needs a directory. It does not close r, and does not try again. When it
// fails, one Read of r may still be in progress.
func (c *Client) CopyTarTo(ctx context.Context, id string, r io.Reader, dest string) error {
	path, err := filesPath(id, dest)
	if err == nil {
		_, err = pipeTo(ctx, r, func(content io.Reader) error {
			return c.exchange(ctx, request{method: http.MethodPut, path: path, contentType: "application/x-tar", stream: content}, nil)
		})
	}
	if err != nil {
		return copyToError(id, err)
	}
	return nil
}

// CopyFrom is CopyTo in the other direction. Whatever the workspace sends, it writes
// only where source belongs, follows no link, and keeps to the limits of archive.Unpack.
func (c *Client) CopyFrom(ctx context.Context, id, source, dest string, options ...archive.Option) error {
	r, err := c.CopyTarFrom(ctx, id, source)
	if err != nil {
		return err
	}
	defer func() { _ = r.Close() }()
	options = append([]archive.Option{archive.WithTop(archive.TopName(api.WorkspacePath(source)))}, options...)
	if err := archive.Unpack(r, dest, options...); err != nil {
		return copyFromError(id, err)
	}
	return nil
}

// CopyTarFrom streams source in a workspace as a tar, which is as untrusted as the
// workspace. The caller closes the reader, which works only as long as ctx does.
func (c *Client) CopyTarFrom(ctx context.Context, id, source string) (io.ReadCloser, error) {
	var resp *http.Response
	path, err := filesPath(id, source)
	if err == nil {
		err = c.retry(ctx, ifRefused, func() (err error) {
			resp, err = c.send(ctx, request{method: http.MethodGet, path: path})
			return err
		})
	}
	if err != nil {
		return nil, copyFromError(id, err)
	}
	return copyBody{ctx, resp.Body}, nil
}

// copyBody says why a copy broke off.
type copyBody struct {
	ctx context.Context
	io.ReadCloser
}

func (b copyBody) Read(p []byte) (int, error) {
	n, err := b.ReadCloser.Read(p)
	if err != nil && err != io.EOF {
		err = explainExchange(b.ctx, err)
	}
	return n, err
}

func filesPath(id, file string) (string, error) {
	path, err := workspacePath(id)
	return path + "/files?" + url.Values{"path": {api.WorkspacePath(file)}}.Encode(), err
}

func copyToError(id string, err error) error {
	return fmt.Errorf("copy to the workspace %.70q: %w", id, err)
}

func copyFromError(id string, err error) error {
	return fmt.Errorf("copy from the workspace %.70q: %w", id, err)
}
