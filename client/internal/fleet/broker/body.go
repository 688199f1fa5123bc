package broker

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"io"

	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/client/internal/fleet/contract"
)

const (
	maxInlineBytes = 128 << 10
	// minPayload leaves room for an inline body to grow when it is encoded again, since
	// "<" may then take six bytes. It is the server's default.
	minPayload = 1 << 20
	// maxBodyBytes is above the largest request, and the largest report in any encoding.
	maxBodyBytes = 256 << 20
)

// Body is JSON of any size: in the message, or as the name of an object. A Body
// with neither has been dropped.
type Body struct {
	Inline json.RawMessage `json:"inline,omitempty"`
	Object string          `json:"object,omitempty"`
}

// Pack makes a Body of JSON.
func (b *Broker) Pack(ctx context.Context, data []byte) (Body, error) {
	if len(data) <= maxInlineBytes {
		return Body{Inline: data}, nil
	}
	name, err := b.PutBody(ctx, bytes.NewReader(data))
	return Body{Object: name}, err
}

// PackValue is Pack for a value.
func (b *Broker) PackValue(ctx context.Context, value any) (Body, error) {
	data, err := json.Marshal(value)
	if err != nil {
		return Body{}, err
	}
	return b.Pack(ctx, data)
}

// Bytes is the reverse of Pack.
func (b *Broker) Bytes(ctx context.Context, body Body) ([]byte, error) {
	if body.Object == "" {
		if body.Inline == nil {
			return nil, contract.Refuse(api.CodeNotFound, "it has been deleted")
		}
		return body.Inline, nil
	}
	r, err := b.OpenBody(ctx, body.Object)
	if err != nil {
		return nil, err
	}
	defer func() { _ = r.Close() }()
	data, err := io.ReadAll(io.LimitReader(r, maxBodyBytes+1))
	if len(data) > maxBodyBytes {
		return nil, fmt.Errorf("the object %s is larger than %d bytes", body.Object, maxBodyBytes)
	}
	return data, err
}

// Unpack is the reverse of PackValue. It ignores unknown fields, which a newer version may add.
func (b *Broker) Unpack(ctx context.Context, body Body, value any) error {
	data, err := b.Bytes(ctx, body)
	if err != nil {
		return err
	}
	return json.Unmarshal(data, value)
}

// PutBody stores content for as long as a record is kept, and returns its name, which is new.
func (b *Broker) PutBody(ctx context.Context, content io.ReadSeeker) (string, error) {
	name := rand.Text()
	_, err := b.put(ctx, bodiesBucket, name, content, 0)
	return name, err
}

// OpenBody reads what PutBody has stored. The caller closes the reader.
func (b *Broker) OpenBody(ctx context.Context, name string) (io.ReadCloser, error) {
	return b.get(ctx, bodiesBucket, name)
}
