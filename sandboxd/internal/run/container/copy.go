package container

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/sandboxd/internal/monitor/protocol"
	"github.com/sandboxd/sandboxd/sandboxd/internal/refuse"
	"github.com/sandboxd/sandboxd/sandboxd/internal/run/clip"
)

// maxStderrBytes bounds what is kept of a copier's standard error.
const maxStderrBytes = 16 << 10

// Pack writes a tar archive of a path, which is taken from api.WorkspaceDir if it is relative.
func (c *Container) Pack(ctx context.Context, path string, w io.Writer) error {
	return c.copy(ctx, protocol.CopyPack, path, strings.NewReader(""), w)
}

// PackImage writes the whole root as an archive for the image store.
func (c *Container) PackImage(ctx context.Context, w io.Writer) error {
	return c.copy(ctx, protocol.CopyImage, "/", strings.NewReader(""), w)
}

// Unpack is the reverse of Pack. It does not return while a Read of r is blocked.
func (c *Container) Unpack(ctx context.Context, path string, r io.Reader) error {
	return c.copy(ctx, protocol.CopyUnpack, path, r, io.Discard)
}

func (c *Container) copy(ctx context.Context, order rune, name string, r io.Reader, w io.Writer) error {
	if name == "" || strings.ContainsRune(name, 0) {
		return refuse.Request(api.CodeInvalidRequest, "the path is empty or holds a NUL byte")
	}
	name = api.WorkspacePath(name)
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	stderr := clip.Buffer{HeadBytes: maxStderrBytes}
	p, err := c.start(Command{Dir: "/", Stdout: watchedWriter{w, cancel}, Stderr: &stderr}, order == protocol.CopyImage)
	if err != nil {
		return err
	}
	defer context.AfterFunc(ctx, func() { _ = p.Signal(unix.SIGKILL) })()
	fed := make(chan struct{})
	go func() {
		defer close(fed)
		// If the copier stops reading, it says why.
		_, _ = io.Copy(p.Stdin(), io.MultiReader(strings.NewReader(string(order)+name+"\x00"), watchedReader{r, cancel}))
		_ = p.Stdin().Close()
	}()
	result := p.Wait()
	<-fed
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return copyError(result, stderr.Head())
}

func copyError(result api.CommandResult, stderr []byte) error {
	var refusal api.Error
	// The copier has no /proc/self, of which its runtime may complain first.
	lastLine := stderr[bytes.LastIndexByte(bytes.TrimSpace(stderr), '\n')+1:]
	switch {
	case result.Status == api.StatusOK:
		return nil
	case json.Unmarshal(lastLine, &refusal) == nil && refusal.Code != "":
		return refuse.Request(refusal.Code, "%s", refusal.Message)
	}
	return refuse.Request(api.CodeInUse, "the copy did not finish: %s", result.Message)
}

// watchedWriter and watchedReader end the copy when the caller's side fails.
type watchedWriter struct {
	io.Writer
	fail func(error)
}

func (w watchedWriter) Write(p []byte) (int, error) {
	n, err := w.Writer.Write(p)
	if err != nil {
		w.fail(err)
	}
	return n, err
}

type watchedReader struct {
	io.Reader
	fail func(error)
}

func (r watchedReader) Read(p []byte) (int, error) {
	n, err := r.Reader.Read(p)
	if err != nil && err != io.EOF {
		r.fail(err)
	}
	return n, err
}
