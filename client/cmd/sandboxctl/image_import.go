package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"sync"
	"time"

	"github.com/spf13/cobra"

	"github.com/sandboxd/sandboxd/client"
	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/client/internal/cli/imagesource"
	"github.com/sandboxd/sandboxd/client/internal/cli/term"
)

type importOptions struct {
	imagesource.Options
	tags []string
}

func (o *importOptions) addFlags(cmd *cobra.Command) {
	cmd.Flags().StringArrayVar(&o.tags, "tag", nil, "give the image this `tag` (repeatable)")
	cmd.Flags().StringVar(&o.Platform, "platform", "", "take the image for this `os/arch` (default: the host's)")
}

func newImageImportCommand(a *app) *cobra.Command {
	var opts importOptions
	cmd := &cobra.Command{
		Use:   "import [flags] SOURCE",
		Short: "Import a folder or an archive, and print its digest",
		Long: `Import a folder or an archive, and print its digest.

SOURCE is a root folder, a tar of one, an OCI layout as a folder or a tar, or a
"docker save" archive. A tar may be compressed with gzip, zstd, xz or bzip2,
and - is standard input.`,
		Example: "  sandboxctl image import --tag contest:2026 contest.tar",
		Args:    cobra.ExactArgs(1),
		Run: a.daemonAction(a.connectPersistent, func(ctx context.Context, c *client.Client, args []string) error {
			return a.importImage(ctx, c, opts, args[0], a.openImageSource)
		}),
	}
	opts.addFlags(cmd)
	cmd.Flags().StringVar(&opts.Name, "name", "", "take the image with this `name` where SOURCE holds several")
	return cmd
}

func newImagePullCommand(a *app) *cobra.Command {
	var opts importOptions
	cmd := &cobra.Command{
		Use:     "pull [flags] REFERENCE",
		Short:   "Import an image from a registry, and print its digest",
		Example: "  sandboxctl image pull --tag contest:2026 registry.example.org/judge/contest:2026",
		Args:    cobra.ExactArgs(1),
		Run: a.daemonAction(a.connectPersistent, func(ctx context.Context, c *client.Client, args []string) error {
			return a.importImage(ctx, c, opts, args[0], imagesource.Pull)
		}),
	}
	opts.addFlags(cmd)
	cmd.Flags().BoolVar(&opts.Insecure, "insecure", false, "allow plain HTTP")
	return cmd
}

type sourceOpener func(context.Context, string, imagesource.Options) (*imagesource.Source, error)

func (a *app) openImageSource(ctx context.Context, path string, opts imagesource.Options) (*imagesource.Source, error) {
	switch {
	case path != "-":
		return imagesource.Open(ctx, path, opts)
	case term.IsTerminal(a.stdin):
		return nil, errors.New("standard input is a terminal: pipe a tar in, or name a file")
	}
	return imagesource.Read(ctx, a.stdin, opts)
}

func (a *app) importImage(ctx context.Context, c *client.Client, opts importOptions, from string, open sourceOpener) error {
	// What can be known to fail should do so before a long download.
	for _, tag := range opts.tags {
		if err := api.CheckImageTag(tag); err != nil {
			return inputErrorf("--tag: %w", err)
		}
	}
	if _, err := c.Status(ctx); err != nil {
		return err
	}
	progress := a.newTransfer()
	defer progress.end()
	opts.Progress = progress.show
	source, err := open(ctx, from, opts.Options)
	if err != nil {
		return inputError{cmp.Or(ctx.Err(), err)}
	}
	defer source.Close()
	body := &errorRecorder{Reader: imagesource.Meter(ctx, source, "importing "+source.Kind, source.Size, progress.show)}
	image, err := c.ImportImage(ctx, body, opts.tags...)
	if failure := body.failure(); err != nil && failure != nil {
		return inputErrorf("read %s: %w", from, failure)
	} else if err != nil {
		return err
	}
	progress.end()
	a.notef("imported %v", image.Size)
	return a.printDigest(image)
}

// errorRecorder keeps a read error, to tell a bad source from a fault of the daemon.
type errorRecorder struct {
	io.Reader
	mu  sync.Mutex
	err error
}

func (r *errorRecorder) Read(p []byte) (int, error) {
	n, err := r.Reader.Read(p)
	if err != nil && !errors.Is(err, io.EOF) {
		r.mu.Lock()
		defer r.mu.Unlock()
		r.err = err
	}
	return n, err
}

func (r *errorRecorder) failure() error {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.err
}

// transfer shows progress: one live line on a terminal, or else a line for each step.
type transfer struct {
	app  *app
	live *term.Live

	mu    sync.Mutex
	step  string
	shown time.Time
	ended bool
}

func (a *app) newTransfer() *transfer { return &transfer{app: a, live: term.NewLive(a.stderr)} }

func (t *transfer) show(step string, done, total int64) {
	t.mu.Lock()
	defer t.mu.Unlock()
	fresh := step != t.step
	if t.ended || !fresh && time.Since(t.shown) < 100*time.Millisecond {
		return
	}
	t.step, t.shown = step, time.Now()
	if fresh && !term.IsTerminal(t.app.stderr) {
		t.app.notef("%s", step)
	}
	line := fmt.Sprintf("%s: %v", step, api.Size(done))
	if total > 0 {
		line += fmt.Sprintf(", %d%%", min(100, 100*done/total))
	}
	t.live.Show(line)
}

func (t *transfer) end() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.ended = true
	t.live.Clear()
}
