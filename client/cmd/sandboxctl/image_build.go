package main

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/sys/unix"

	"github.com/sandboxd/sandboxd/client"
	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/client/internal/cli/imagebuild"
	"github.com/sandboxd/sandboxd/client/internal/cli/imagesource"
	"github.com/sandboxd/sandboxd/client/internal/cli/term"
	"github.com/sandboxd/sandboxd/client/internal/fleet/contract"
)

// imageBuild is one run of the command.
type imageBuild struct {
	*app
	lockPath string
	update   bool

	recipe *imagebuild.Recipe
	// lock is nil where a new one is to be written.
	lock  *imagebuild.Lock
	live  *term.Live
	began time.Time
}

// builtImage is what --json prints.
type builtImage struct {
	api.Image
	Languages   []imagebuild.Checked    `json:"languages,omitempty"`
	Differences []imagebuild.Difference `json:"differences,omitempty"`
}

func newImageBuildCommand(a *app) *cobra.Command {
	b := &imageBuild{app: a}
	cmd := &cobra.Command{
		Use:   "build [flags] RECIPE",
		Short: "Build an image from Debian's and conda-forge's packages, and print its digest",
		Long: `Build an image from Debian's and conda-forge's packages, and print its digest.

RECIPE is a TOML file that lists the packages, and the languages to offer. The
image gets the recipe's tag once each of those has been tried in it.

The first build writes the exact versions to a lock file. Later builds install
those, and either give the same digest or name the files that differ.`,
		Example: "  sandboxctl image build examples/images/data-course.toml",
		Args:    cobra.ExactArgs(1),
		Run:     a.action(func(ctx context.Context, args []string) error { return b.run(ctx, args[0]) }),
	}
	cmd.Flags().StringVar(&b.lockPath, "lock", "", "the lock `file` (default: RECIPE with .lock in place of .toml)")
	cmd.Flags().BoolVar(&b.update, "update", false, "take the newest versions, and write the lock anew")
	return cmd
}

func (b *imageBuild) run(ctx context.Context, path string) error {
	if err := b.load(path); err != nil {
		return inputError{err}
	}
	c, err := b.connectPersistent(ctx)
	if err != nil {
		return err
	}
	if err := b.checkDaemon(ctx, c); err != nil {
		return err
	}
	b.live, b.began = term.NewLive(b.stderr), time.Now()
	defer b.live.Clear()
	root, versions, err := imagebuild.Build(ctx, b.recipe, b.lock, b)
	if err != nil {
		return inputError{err}
	}
	defer func() { _ = root.Close() }()
	b.Step("importing")
	image, err := c.ImportImage(ctx, imagesource.Meter(ctx, root, "", 0, func(_ string, done, _ int64) { b.Detail(api.Size(done).String()) }))
	if err != nil {
		return err
	}
	if b.lock != nil && image.Digest != b.lock.Digest {
		return b.reportDifferences(ctx, c, image)
	}
	return b.publish(ctx, c, image, versions)
}

// load reads the recipe, and the lock if there is one to follow.
func (b *imageBuild) load(path string) error {
	text, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	if b.recipe, err = imagebuild.ParseRecipe(text); err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	if b.lockPath == "" {
		b.lockPath = strings.TrimSuffix(path, ".toml") + ".lock"
	}
	if filepath.Clean(b.lockPath) == filepath.Clean(path) {
		return errors.New("--lock names the recipe itself")
	}
	// A recipe's folder may be a stranger's, and root must not write through a link in it.
	if info, err := os.Lstat(b.lockPath); err == nil && !info.Mode().IsRegular() {
		return fmt.Errorf("the lock %s is not a regular file", b.lockPath)
	}
	if text, err = os.ReadFile(b.lockPath); b.update || errors.Is(err, fs.ErrNotExist) {
		if err := unix.Access(filepath.Dir(b.lockPath), unix.W_OK); err != nil {
			return fmt.Errorf("cannot write %s: %w; name another file with --lock", b.lockPath, err)
		}
		return nil
	} else if err != nil {
		return err
	}
	if b.lock, err = imagebuild.ParseLock(text, b.recipe); err != nil {
		return fmt.Errorf("%s: %w; --update writes it anew", b.lockPath, err)
	}
	return nil
}

// checkDaemon finds what would otherwise fail only after minutes of building.
func (b *imageBuild) checkDaemon(ctx context.Context, c *client.Client) error {
	// No image has this digest, so an operator hears "not found" and anybody else "forbidden".
	if _, err := c.TagImage(ctx, "sha256:"+strings.Repeat("0", 64), b.recipe.Tag); !errors.Is(err, client.ErrNotFound) {
		if refusal, ok := errors.AsType[*api.Error](err); ok {
			return refusal
		}
		return err
	}
	known, err := c.Languages(ctx)
	if err != nil {
		return err
	}
	for _, name := range b.recipe.Languages {
		if _, ok := contract.FindLanguage(known, name); !ok {
			return inputErrorf("languages: there is no language %q; sandboxctl languages lists them", name)
		}
	}
	return nil
}

// publish moves the tag last, so that it never names an image that does not work or has no lock.
func (b *imageBuild) publish(ctx context.Context, c *client.Client, image api.Image, versions imagebuild.Versions) error {
	checked, err := imagebuild.Check(ctx, c, b.recipe, image.Digest, b)
	if errors.As(err, new(imagebuild.Broken)) {
		b.live.Clear()
		b.notef("%v", err)
		return b.leaveUntagged(image)
	} else if err != nil {
		return err
	}
	if b.lock == nil {
		b.Step("writing " + b.lockPath)
		files, err := listImageFiles(ctx, c, image.Digest)
		if err != nil {
			return err
		}
		if err := replaceFile(b.lockPath, 0o644, imagebuild.NewLock(b.recipe, versions, image.Digest, files).Write); err != nil {
			return err
		}
	} else {
		b.Step("the digest is that of " + b.lockPath)
	}
	if image, err = c.TagImage(ctx, string(image.Digest), b.recipe.Tag); err != nil {
		return err
	}
	for _, l := range checked {
		if !l.Ran {
			b.Step(fmt.Sprintf("%s %s only gave its version; a program below [check] would try it", l.ID, l.Version))
		}
	}
	b.Step(fmt.Sprintf("built %s, %v", b.recipe.Tag, image.Size))
	return b.show(builtImage{Image: image, Languages: checked}, term.Escape(string(image.Digest))+"\n")
}

func (b *imageBuild) reportDifferences(ctx context.Context, c *client.Client, image api.Image) error {
	b.Step(fmt.Sprintf("the digest is not %s, which %s has", b.lock.Digest, b.lockPath))
	files, err := listImageFiles(ctx, c, image.Digest)
	if err != nil {
		return err
	}
	differences := imagebuild.Compare(b.lock.Files, files)
	var text strings.Builder
	for _, d := range differences {
		fmt.Fprintf(&text, "%-7s %s\n", d.Change, term.Escape(d.Name))
	}
	if err := b.show(builtImage{Image: image, Differences: differences}, text.String()); err != nil {
		return err
	}
	return b.leaveUntagged(image)
}

func (b *imageBuild) leaveUntagged(image api.Image) error {
	short := strings.TrimPrefix(string(image.Digest), "sha256:")
	b.notef("the tag %s was not moved. The image is kept as %.12s, to try with --image, to tag or to remove", b.recipe.Tag, short)
	return exitNotOK
}

func listImageFiles(ctx context.Context, c *client.Client, digest api.ImageDigest) (imagebuild.Files, error) {
	export, err := c.ExportImage(ctx, string(digest))
	if err != nil {
		return nil, err
	}
	defer func() { _ = export.Close() }()
	return imagebuild.ListFiles(export)
}

// Step implements imagebuild.Progress.
func (b *imageBuild) Step(text string) {
	b.live.Clear()
	b.notef("[%3.0f s] %s", time.Since(b.began).Seconds(), text)
}

// Detail implements imagebuild.Progress.
func (b *imageBuild) Detail(line string) { b.live.Show(line) }
