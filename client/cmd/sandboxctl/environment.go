package main

import (
	"context"
	"errors"
	"io/fs"
	"os"

	"github.com/spf13/cobra"

	"github.com/sandboxd/sandboxd/client"
	"github.com/sandboxd/sandboxd/client/api"
)

func addImageFlag(cmd *cobra.Command, image *string) {
	cmd.Flags().Func("image", "use the image with this tag or digest (`ref`) in place of the host's root", func(ref string) error {
		// An unset shell variable must not select the host's compilers.
		if *image = ref; ref == "" {
			return errors.New("want a tag or a digest")
		}
		return nil
	})
}

func addEnvironmentFlags(cmd *cobra.Command, image *string, deterministic *bool) {
	addImageFlag(cmd, image)
	cmd.Flags().BoolVar(deterministic, "deterministic", false, "turn address randomisation off; fix time zone, locale and hash seeds")
}

// connectLasting is connect for what needs images or workspaces, which a private daemon cannot keep.
func (a *app) connectLasting(ctx context.Context) (*client.Client, error) {
	if a.client == nil && a.socket == "" && os.Getenv(client.SocketEnv) == "" {
		if _, err := os.Lstat(a.defaultSocket); errors.Is(err, fs.ErrNotExist) {
			return nil, inputErrorf("no daemon at %s, and a private one would start without images or workspaces and lose any when this command ends: "+
				"start sandboxd (systemctl start sandboxd), or name its socket with --socket", a.defaultSocket)
		}
	}
	return a.connect(ctx)
}

// connectIn connects for work in an image, or with none, in the host's root.
func (a *app) connectIn(ctx context.Context, image string) (imageClient, error) {
	connect := a.connect
	if image != "" {
		connect = a.connectLasting
	}
	c, err := connect(ctx)
	return imageClient{c, image}, err
}

// imageClient is a client whose languages are those of an image.
type imageClient struct {
	*client.Client
	image string
}

func (c imageClient) Languages(ctx context.Context) ([]api.Language, error) {
	return languagesIn(ctx, c.Client, c.image)
}

// languageLister is a daemon or a fleet.
type languageLister interface {
	Languages(context.Context) ([]api.Language, error)
	ImageLanguages(ctx context.Context, ref string) ([]api.Language, error)
}

// languagesIn lists the languages of an image, or with none, those of the host.
func languagesIn(ctx context.Context, c languageLister, image string) ([]api.Language, error) {
	if image == "" {
		return c.Languages(ctx)
	}
	return c.ImageLanguages(ctx, image)
}
