package client

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"os"

	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/client/internal/fleet/contract"
)

// Upload streams r into the daemon's store. Equal content gets an equal id.
// It does not close r. When Upload fails, one Read of r may still be in progress.
//
// If r can seek, the upload is repeated from where r stood when the daemon restarts.
func (c *Client) Upload(ctx context.Context, r io.Reader) (api.File, error) {
	var file api.File
	var err error
	if seeker, start, ok := position(r); ok {
		var released <-chan struct{}
		err = c.retry(ctx, ifLost, func() (err error) {
			if released != nil {
				if err := rewind(ctx, seeker, start, released); err != nil {
					return err
				}
			}
			released, err = c.stream(ctx, r, &file)
			return err
		})
	} else {
		_, err = c.stream(ctx, r, &file)
	}
	if err != nil {
		return api.File{}, fmt.Errorf("upload: %w", err)
	}
	return file, nil
}

// position returns the offset of r, if it can seek. A pipe has a Seek method too, which fails.
func position(r io.Reader) (io.Seeker, int64, bool) {
	seeker, ok := r.(io.Seeker)
	if !ok {
		return nil, 0, false
	}
	start, err := seeker.Seek(0, io.SeekCurrent)
	return seeker, start, err == nil
}

// rewind goes back to start, once the last attempt has stopped reading.
func rewind(ctx context.Context, seeker io.Seeker, start int64, released <-chan struct{}) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-released:
	}
	if _, err := seeker.Seek(start, io.SeekStart); err != nil {
		return fmt.Errorf("rewind the content: %w", err)
	}
	return nil
}

// stream uploads r once. The channel is closed when r is no longer being read.
func (c *Client) stream(ctx context.Context, r io.Reader, file *api.File) (<-chan struct{}, error) {
	return pipeTo(ctx, r, func(content io.Reader) error { return c.upload(ctx, content, 0, file) })
}

// pipeTo lets send read r. The channel is closed when r is no longer being read.
func pipeTo(ctx context.Context, r io.Reader, send func(io.Reader) error) (<-chan struct{}, error) {
	// The transport waits for a blocked Read even after ctx has ended. A pipe
	// gives it a Read that can be interrupted.
	pr, pw := io.Pipe()
	defer func() { _ = pr.Close() }()
	defer context.AfterFunc(ctx, func() { _ = pw.CloseWithError(ctx.Err()) })()
	readErr, released := make(chan error, 1), make(chan struct{})
	go func() {
		defer close(released)
		_, err := io.Copy(pw, r)
		if err != io.ErrClosedPipe {
			readErr <- err
		}
		_ = pw.CloseWithError(err)
	}()

	err := send(io.NopCloser(pr))
	if err == nil {
		return released, nil
	}
	select {
	case cause := <-readErr:
		if cause != nil {
			err = fmt.Errorf("read the content: %w", cause)
		}
	default:
	}
	return released, err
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
	var file api.File
	err = c.retry(ctx, ifLost, func() error {
		return c.upload(ctx, io.NewSectionReader(f, 0, info.Size()), info.Size(), &file)
	})
	if err != nil {
		return api.File{}, fmt.Errorf("upload %s: %w", path, err)
	}
	return file, nil
}

func (c *Client) upload(ctx context.Context, content io.Reader, length int64, file *api.File) error {
	return c.exchange(ctx, request{
		method: http.MethodPost, path: "/v1/files",
		contentType: "application/octet-stream", stream: content, length: length,
	}, file)
}

// Download streams stored content. The caller closes the reader, which works
// only as long as ctx does.
func (c *Client) Download(ctx context.Context, id api.FileID) (io.ReadCloser, error) {
	resp, err := c.sendFile(ctx, http.MethodGet, id, ifLost)
	if err != nil {
		return nil, fmt.Errorf("download %.80s: %w", id, err)
	}
	return resp.Body, nil
}

// Stat describes stored content, or fails with ErrNotFound.
func (c *Client) Stat(ctx context.Context, id api.FileID) (api.File, error) {
	resp, err := c.sendFile(ctx, http.MethodHead, id, ifLost)
	if err != nil {
		return api.File{}, fmt.Errorf("stat %.80s: %w", id, err)
	}
	release(resp)
	if resp.ContentLength < 0 {
		return api.File{}, fmt.Errorf("stat %s: the reply has no Content-Length", id)
	}
	return api.File{ID: id, Size: api.Size(resp.ContentLength)}, nil
}

// Delete removes stored content, for everybody who uploaded the same bytes. On a
// daemon that keeps callers apart, it removes only the caller's copy.
func (c *Client) Delete(ctx context.Context, id api.FileID) error {
	resp, err := c.sendFile(ctx, http.MethodDelete, id, ifRefused)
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
	return contract.OpenInline(out)
}

// sendFile checks id before it becomes part of a URL.
func (c *Client) sendFile(ctx context.Context, method string, id api.FileID, when repeat) (resp *http.Response, err error) {
	if err := contract.CheckFileID(id); err != nil {
		return nil, err
	}
	err = c.retry(ctx, when, func() (err error) {
		resp, err = c.send(ctx, request{method: method, path: "/v1/files/" + string(id)})
		return err
	})
	return resp, err
}
