package gojudge

import (
	"bytes"
	"context"
	"io"

	"github.com/sandboxd/sandboxd/client"
	"github.com/sandboxd/sandboxd/client/api"
)

// content is a file's bytes, here or in the daemon's store.
type content struct {
	inline []byte
	stored api.FileID
	size   api.Size
	// partial says that the stored file is longer than size.
	partial bool
}

func contentOf(out api.Output) content {
	if out.ID != "" {
		return content{stored: out.ID, size: out.Size}
	}
	data := out.Bytes()
	return content{inline: data, size: api.Size(len(data))}
}

// cut returns at most the first size bytes.
func (c content) cut(size api.Size) content {
	switch {
	case c.size <= size:
		return c
	case c.stored == "":
		return content{inline: bytes.Clone(c.inline[:size]), size: size}
	}
	return content{stored: c.stored, size: size, partial: true}
}

// source needs content that is not partial.
func (c content) source() api.Source {
	if c.stored != "" {
		return api.Stored(c.stored)
	}
	return api.Bytes(c.inline)
}

func (c content) open(ctx context.Context, daemon *client.Client) (io.ReadCloser, error) {
	if c.stored == "" || c.size == 0 {
		return io.NopCloser(bytes.NewReader(c.inline)), nil
	}
	whole, err := daemon.Download(ctx, c.stored)
	if err != nil {
		return nil, err
	}
	return struct {
		io.Reader
		io.Closer
	}{io.LimitReader(whole, int64(c.size)), whole}, nil
}

// store returns the same bytes as a whole file in the daemon's store.
func (c content) store(ctx context.Context, daemon *client.Client) (content, error) {
	if c.stored != "" && !c.partial {
		return c, nil
	}
	r, err := c.open(ctx, daemon)
	if err != nil {
		return c, err
	}
	defer func() { _ = r.Close() }()
	stored, err := daemon.Upload(ctx, r)
	return content{stored: stored.ID, size: stored.Size}, err
}
