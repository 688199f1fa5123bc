package client

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"

	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/client/internal/fleet/contract"
)

// maxErrorBytes bounds what is read of a refusal, and of a reply's remainder.
const maxErrorBytes = 64 << 10

// request is one HTTP exchange with the daemon.
type request struct {
	method      string
	path        string
	contentType string
	// key is the Idempotency-Key, if any.
	key    string
	repeat repeat
	// A request has a body, which every attempt sends, or a stream, or neither.
	body   []byte
	stream io.Reader
	// length is that of the stream, or 0 when it is not known.
	length int64
}

// post sends in as JSON, at most once to any effect, and decodes the reply into out.
func (c *Client) post(ctx context.Context, path string, in, out any) error {
	r, err := jsonRequest(path, in)
	if err != nil {
		return err
	}
	return c.call(ctx, r, out)
}

func jsonRequest(path string, in any) (request, error) {
	body, err := contract.Encode(in)
	if err != nil {
		return request{}, err
	}
	return request{method: http.MethodPost, path: path, contentType: "application/json", body: body}, nil
}

// call is exchange, repeated as far as r allows. r has no stream.
func (c *Client) call(ctx context.Context, r request, out any) error {
	return c.retry(ctx, r.repeat, func() error { return c.exchange(ctx, r, out) })
}

// exchange sends r and decodes the reply into out, unless out is nil. Unknown
// fields are ignored, so that a newer daemon can add some.
func (c *Client) exchange(ctx context.Context, r request, out any) error {
	resp, err := c.send(ctx, r)
	if err != nil {
		return err
	}
	defer release(resp)
	if out == nil {
		return nil
	}
	if err := json.NewDecoder(resp.Body).Decode(out); err != nil {
		return fmt.Errorf("read the reply from %s: %w", c.socket, explainExchange(ctx, err))
	}
	return nil
}

// send returns a successful response, whose body the caller must close.
func (c *Client) send(ctx context.Context, r request) (*http.Response, error) {
	resp, err := c.roundTrip(ctx, r)
	if err != nil {
		return nil, explainExchange(ctx, err)
	}
	if resp.StatusCode/100 != 2 {
		defer release(resp)
		return nil, readRefusal(resp)
	}
	return resp, nil
}

// roundTrip follows no redirect. It sends a POST again only if not one byte of it
// was written, or if it has a key.
func (c *Client) roundTrip(ctx context.Context, r request) (*http.Response, error) {
	if r.method == http.MethodPost && r.body != nil && len(r.body) <= maxDirectBytes && r.key == "" {
		return c.direct.post(ctx, r.path, r.contentType, r.body)
	}
	body := r.stream
	if r.body != nil {
		body = bytes.NewReader(r.body)
	}
	req, err := http.NewRequestWithContext(ctx, r.method, "http://sandboxd"+r.path, body)
	if err != nil {
		return nil, err
	}
	if r.contentType != "" {
		req.Header.Set("Content-Type", r.contentType)
	}
	if r.key != "" {
		req.Header.Set(api.HeaderIdempotencyKey, r.key)
	}
	if r.length > 0 {
		req.ContentLength = r.length
	}
	return c.transport.RoundTrip(req)
}

// release reads resp to its end, without which the connection is not reused.
func release(resp *http.Response) {
	_, _ = io.CopyN(io.Discard, resp.Body, maxErrorBytes)
	_ = resp.Body.Close()
}
