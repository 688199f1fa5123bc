package client

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/url"

	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/client/internal/fleet/contract"
)

// ImportImage streams an uncompressed tar archive of a root file system to the
// daemon, and points the tags at it. Only an operator may. It does not close r, and
// does not try again. When it fails, one Read of r may still be in progress.
func (c *Client) ImportImage(ctx context.Context, r io.Reader, tags ...string) (api.Image, error) {
	for _, tag := range tags {
		if err := api.CheckImageTag(tag); err != nil {
			return api.Image{}, fmt.Errorf("import an image: %w", contract.Invalid("tag", "%v", err))
		}
	}
	path := "/v1/images"
	if len(tags) > 0 {
		path += "?" + url.Values{"tag": tags}.Encode()
	}
	var image api.Image
	_, err := pipeTo(ctx, r, func(content io.Reader) error {
		return c.exchange(ctx, request{method: http.MethodPost, path: path, contentType: "application/x-tar", stream: content}, &image)
	})
	if err != nil {
		return api.Image{}, fmt.Errorf("import an image: %w", err)
	}
	return image, nil
}

// Images lists the daemon's images, newest first.
func (c *Client) Images(ctx context.Context) ([]api.Image, error) {
	var list api.ImageList
	if err := c.call(ctx, request{method: http.MethodGet, path: "/v1/images", repeat: ifLost}, &list); err != nil {
		return nil, fmt.Errorf("list the images: %w", err)
	}
	return list.Images, nil
}

// Image describes the image with this tag, digest or start of a digest, or fails
// with ErrNotFound.
func (c *Client) Image(ctx context.Context, ref string) (api.Image, error) {
	var image api.Image
	if err := c.callImage(ctx, ref, request{method: http.MethodGet, repeat: ifLost}, &image); err != nil {
		return api.Image{}, fmt.Errorf("look up the image %.140q: %w", ref, err)
	}
	return image, nil
}

// TagImage points tag at an image, wherever it pointed before. Only an operator may.
func (c *Client) TagImage(ctx context.Context, ref, tag string) (api.Image, error) {
	var image api.Image
	r, err := jsonRequest("/tags", api.ImageTag{Tag: tag})
	if err == nil {
		err = c.callImage(ctx, ref, r, &image)
	}
	if err != nil {
		return api.Image{}, fmt.Errorf("tag the image %.140q: %w", ref, err)
	}
	return image, nil
}

// RemoveImage removes an image with all of its tags. Only an operator may. It fails
// with ErrInUse while work holds the image and, without force, while a record needs it.
func (c *Client) RemoveImage(ctx context.Context, ref string, force bool) error {
	r := request{method: http.MethodDelete, repeat: ifRefused}
	if force {
		r.path = "?force=true"
	}
	if err := c.callImage(ctx, ref, r, nil); err != nil {
		return fmt.Errorf("remove the image %.140q: %w", ref, err)
	}
	return nil
}

// ExportImage streams an image as a tar archive that imports to the same digest, owners and modes.
// The caller closes the reader, which works only as long as ctx does.
func (c *Client) ExportImage(ctx context.Context, ref string) (io.ReadCloser, error) {
	var resp *http.Response
	path, err := imagePath(ref)
	if err == nil {
		err = c.retry(ctx, ifLost, func() (err error) {
			resp, err = c.send(ctx, request{method: http.MethodGet, path: path + "/export"})
			return err
		})
	}
	if err != nil {
		return nil, fmt.Errorf("export the image %.140q: %w", ref, err)
	}
	return resp.Body, nil
}

// callImage is call, with r.path relative to the image's own.
func (c *Client) callImage(ctx context.Context, ref string, r request, out any) error {
	path, err := imagePath(ref)
	if err != nil {
		return err
	}
	r.path = path + r.path
	return c.call(ctx, r, out)
}

func imagePath(ref string) (string, error) {
	if err := api.CheckImageRef(ref); err != nil {
		return "", contract.Invalid("image", "%v", err)
	}
	return "/v1/images/" + url.PathEscape(ref), nil
}
