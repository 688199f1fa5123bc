package client

import (
	"context"
	"fmt"
	"net/http"
	"net/url"

	"github.com/sandboxd/sandboxd/client/api"
)

// Languages lists every language that the daemon knows, available or not. A
// daemon's first answer waits for the toolchains to report their versions.
func (c *Client) Languages(ctx context.Context) ([]api.Language, error) {
	var list api.LanguageList
	if err := c.call(ctx, request{method: http.MethodGet, path: "/v1/languages", repeat: ifLost}, &list); err != nil {
		return nil, fmt.Errorf("list languages: %w", err)
	}
	return list.Languages, nil
}

// ImageLanguages is Languages for the image with this tag or digest.
func (c *Client) ImageLanguages(ctx context.Context, ref string) ([]api.Language, error) {
	var list api.LanguageList
	path := "/v1/languages?" + url.Values{"image": {ref}}.Encode()
	if err := c.call(ctx, request{method: http.MethodGet, path: path, repeat: ifLost}, &list); err != nil {
		return nil, fmt.Errorf("list the languages of image %q: %w", ref, err)
	}
	return list.Languages, nil
}

// LanguageDefinition returns the file that defines the language with this id or alias: on the
// host, or if image is not empty, in the image with that tag or digest.
func (c *Client) LanguageDefinition(ctx context.Context, id, image string) (*api.LanguageDefinition, error) {
	var definition api.LanguageDefinition
	path := "/v1/languages/" + url.PathEscape(id)
	if image != "" {
		path += "?" + url.Values{"image": {image}}.Encode()
	}
	if err := c.call(ctx, request{method: http.MethodGet, path: path, repeat: ifLost}, &definition); err != nil {
		return nil, fmt.Errorf("get the definition of %q: %w", id, err)
	}
	return &definition, nil
}
