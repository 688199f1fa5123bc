package main

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/sandboxd/sandboxd/client"
	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/client/internal/cli/imagesource"
	"github.com/sandboxd/sandboxd/client/internal/cli/term"
	"github.com/sandboxd/sandboxd/client/internal/cli/view"
)

func newImageCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "image",
		Short: "Build, import and manage pinned root file systems",
		Args:  cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			return errors.New("name one of build, import, pull, list, inspect, tag, remove and export")
		},
	}
	var force bool
	remove := &cobra.Command{
		Use:   "remove [--force] REF",
		Short: "Remove an image with all of its tags",
		Args:  cobra.ExactArgs(1),
		Run: a.daemonAction(a.connectPersistent, func(ctx context.Context, c *client.Client, args []string) error {
			return a.removeImage(ctx, c, args[0], force)
		}),
	}
	remove.Flags().BoolVar(&force, "force", false, "even if records need it; they can then not be replayed")
	cmd.AddCommand(newImageBuildCommand(a), newImageImportCommand(a), newImagePullCommand(a), remove, &cobra.Command{
		Use:   "list",
		Short: "List the images",
		Args:  cobra.NoArgs,
		Run:   a.daemonAction(a.connectPersistent, a.listImages),
	}, &cobra.Command{
		Use:   "inspect REF",
		Short: "Show the image with this tag or digest",
		Args:  cobra.ExactArgs(1),
		Run:   a.daemonAction(a.connectPersistent, a.inspectImage),
	}, &cobra.Command{
		Use:   "tag REF TAG",
		Short: "Give an image a tag, or move the tag to it",
		Args:  cobra.ExactArgs(2),
		Run:   a.daemonAction(a.connectPersistent, a.tagImage),
	}, &cobra.Command{
		Use:   "export REF FILE",
		Short: "Write an image as a tar, to standard output if FILE is -",
		Args:  cobra.ExactArgs(2),
		Run:   a.daemonAction(a.connectPersistent, a.exportImage),
	})
	return cmd
}

func (a *app) listImages(ctx context.Context, c *client.Client, _ []string) error {
	images, err := c.Images(ctx)
	if err != nil {
		return err
	}
	return a.show(api.ImageList{Images: images}, view.For(a.stdout).Images(images))
}

func (a *app) inspectImage(ctx context.Context, c *client.Client, args []string) error {
	image, err := c.Image(ctx, args[0])
	if err != nil {
		return err
	}
	return a.show(image, view.For(a.stdout).Image(image))
}

func (a *app) tagImage(ctx context.Context, c *client.Client, args []string) error {
	image, err := c.TagImage(ctx, args[0], args[1])
	if err != nil {
		return err
	}
	return a.printDigest(image)
}

func (a *app) removeImage(ctx context.Context, c *client.Client, ref string, force bool) error {
	image, err := c.Image(ctx, ref)
	if err != nil {
		return err
	}
	if err := c.RemoveImage(ctx, string(image.Digest), force); errors.Is(err, client.ErrInUse) {
		a.notef("%v", err)
		return exitNotOK
	} else if err != nil {
		return err
	}
	return a.printDigest(image)
}

// printDigest prints what a script needs of an image.
func (a *app) printDigest(image api.Image) error {
	return a.show(image, term.Escape(string(image.Digest))+"\n")
}

func (a *app) exportImage(ctx context.Context, c *client.Client, args []string) error {
	ref, path := args[0], args[1]
	if err := a.checkTarTarget(path); err != nil {
		return err
	}
	image, err := c.Image(ctx, ref)
	if err != nil {
		return err
	}
	progress := a.newTransfer()
	defer progress.end()
	export := func(w io.Writer) error {
		r, err := c.ExportImage(ctx, string(image.Digest))
		if err != nil {
			return err
		}
		defer func() { _ = r.Close() }()
		_, err = io.Copy(w, imagesource.Meter(ctx, r, "exporting", int64(image.Size), progress.show))
		return err
	}
	if path == "-" {
		return outputError(export(a.stdout))
	}
	if err := writeWhole(path, 0o644, export); err != nil {
		return err
	}
	progress.end()
	return a.printDigest(image)
}

func (a *app) checkTarTarget(path string) error {
	if path == "-" && (a.json || term.IsTerminal(a.stdout)) {
		return inputErrorf("a tar goes neither to a terminal nor with --json: name a file")
	}
	return nil
}

// writeWhole puts a file at path only once it is complete and on disk. A device or a pipe
// is written in place.
func writeWhole(path string, mode os.FileMode, write func(io.Writer) error) error {
	if info, err := os.Lstat(path); err == nil && !info.Mode().IsRegular() {
		f, err := os.OpenFile(path, os.O_WRONLY|os.O_TRUNC, 0)
		if err != nil {
			return inputError{err}
		}
		return errors.Join(write(f), f.Close())
	}
	return replaceFile(path, mode, write)
}

// replaceFile is writeWhole that never writes through what is at path.
func replaceFile(path string, mode os.FileMode, write func(io.Writer) error) error {
	f, err := os.CreateTemp(filepath.Dir(path), ".sandboxctl-export-")
	if err != nil {
		return inputErrorf("write %s: %w", path, err)
	}
	defer func() { _ = os.Remove(f.Name()) }()
	if err := errors.Join(write(f), f.Chmod(mode), f.Sync(), f.Close()); err != nil {
		return err
	}
	return os.Rename(f.Name(), path)
}
