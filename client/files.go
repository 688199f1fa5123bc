package client

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net/http"
	"os"
	"regexp"

	"github.com/sandboxd/sandboxd/client/api"
)

var fileIDPattern = regexp.MustCompile(`^sha256:[0-9a-f]{64}$`)

// Upload streams r into the daemon's store. Equal content gets an equal id.
// It does not close r. When Upload fails, one Read of r may still be in progress.
func (c *Client) Upload(ctx context.Context, r io.Reader) (api.File, error) {
	// The transport waits for a blocked Read even after ctx has ended. A pipe
	// gives it a Read that can be interrupted.
	pr, pw := io.Pipe()
	defer func() { _ = pr.Close() }()
	defer context.AfterFunc(ctx, func() { _ = pw.CloseWithError(ctx.Err()) })()
	readErr := make(chan error, 1)
	go func() {
		_, err := io.Copy(pw, r)
		if err != io.ErrClosedPipe {
			readErr <- err
		}
		_ = pw.CloseWithError(err)
	}()

	file, err := c.upload(ctx, io.NopCloser(pr), 0)
	if err == nil {
		return file, nil
	}
	select {
	case cause := <-readErr:
		if cause != nil {
			err = fmt.Errorf("read the content: %w", cause)
		}
	default:
	}
	return api.File{}, fmt.Errorf("upload: %w", err)
}

// UploadFile streams the file at path into the daemon's store.
func (c *Client) UploadFile(ctx context.Context, path string) (api.File, error) {
	f, err := os.Open(path)
	if err != nil {
		return api.File{}, fmt.Errorf("upload: %w", err)
	}
	defer func() { _ = f.Close() }()
	info, err := f.Stat()
	if err != nil {
		return api.File{}, fmt.Errorf("upload: %w", err)
	}
	// Pipes have no size, and files in /proc and /sys claim none or one page.
	if !info.Mode().IsRegular() || info.Size() <= int64(os.Getpagesize()) {
		return c.Upload(ctx, f)
	}
	// With the length announced, too large a file is refused before it is read.
	file, err := c.upload(ctx, f, info.Size())
	if err != nil {
		return api.File{}, fmt.Errorf("upload %s: %w", path, err)
	}
	return file, nil
}

func (c *Client) upload(ctx context.Context, body io.Reader, length int64) (api.File, error) {
	var file api.File
	err := c.call(ctx, request{
		method: http.MethodPost, path: "/v1/files",
		contentType: "application/octet-stream", body: body, length: length,
	}, &file)
	return file, err
}

// Download streams stored content. The caller closes the reader, which works
// only as long as ctx does.
func (c *Client) Download(ctx context.Context, id api.FileID) (io.ReadCloser, error) {
	resp, err := c.sendFile(ctx, http.MethodGet, id)
	if err != nil {
		return nil, fmt.Errorf("download %.80s: %w", id, err)
	}
	return resp.Body, nil
}

// Stat describes stored content, or fails with ErrNotFound.
func (c *Client) Stat(ctx context.Context, id api.FileID) (api.File, error) {
	resp, err := c.sendFile(ctx, http.MethodHead, id)
	if err != nil {
		return api.File{}, fmt.Errorf("stat %.80s: %w", id, err)
	}
	release(resp)
	if resp.ContentLength < 0 {
		return api.File{}, fmt.Errorf("stat %s: the reply has no Content-Length", id)
	}
	return api.File{ID: id, Size: api.Size(resp.ContentLength)}, nil
}

// Delete removes stored content, for everybody who uploaded the same bytes.
func (c *Client) Delete(ctx context.Context, id api.FileID) error {
	resp, err := c.sendFile(ctx, http.MethodDelete, id)
	if err != nil {
		return fmt.Errorf("delete %.80s: %w", id, err)
	}
	release(resp)
	return nil
}

// OpenOutput returns all that was kept of a program's stream, whether it came
// inline or was stored. The caller closes the reader.
func (c *Client) OpenOutput(ctx context.Context, out api.Output) (io.ReadCloser, error) {
	if out.ID != "" {
		return c.Download(ctx, out.ID)
	}
	inline := out.Bytes()
	if api.Size(len(inline)) < out.Size {
		return nil, fmt.Errorf("open output: %d of its %d bytes came inline and the rest was not stored", len(inline), out.Size)
	}
	return io.NopCloser(bytes.NewReader(inline)), nil
}

// sendFile checks id before it becomes part of a URL.
func (c *Client) sendFile(ctx context.Context, method string, id api.FileID) (*http.Response, error) {
	if !fileIDPattern.MatchString(string(id)) {
		return nil, invalid("id", `want "sha256:" and 64 lower-case hexadecimal digits`)
	}
	return c.send(ctx, request{method: method, path: "/v1/files/" + string(id)})
}
