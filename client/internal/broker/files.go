package broker

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/client/internal/contract"
)

// PutFile stores content from where it stands, unless the fleet has it already.
func (b *Broker) PutFile(ctx context.Context, content io.ReadSeeker) (api.File, error) {
	start, err := content.Seek(0, io.SeekCurrent)
	if err != nil {
		return api.File{}, err
	}
	hash := sha256.New()
	size, err := io.Copy(hash, content)
	if err != nil {
		return api.File{}, err
	}
	file := api.File{ID: api.FileID("sha256:" + hex.EncodeToString(hash.Sum(nil))), Size: api.Size(size)}
	if _, err := b.StatFile(ctx, file.ID); !errors.Is(err, contract.Code(api.CodeNotFound)) {
		return file, err
	}
	info, err := b.put(ctx, b.files, string(file.ID), content, start)
	if err == nil && info.Digest != jetstream.GetObjectDigestValue(hash) {
		err = errors.Join(errors.New("the content changed while it was read"), b.DeleteFile(ctx, file.ID))
	}
	return file, err
}

// StatFile takes an object with other content than its name says for missing, so
// that the next upload replaces it.
func (b *Broker) StatFile(ctx context.Context, id api.FileID) (api.File, error) {
	info, err := retryFor(ctx, b, func(ctx context.Context) (*jetstream.ObjectInfo, error) { return b.files.GetInfo(ctx, string(id)) })
	if err == nil {
		if sum, _ := jetstream.DecodeObjectDigest(info.Digest); "sha256:"+hex.EncodeToString(sum) == string(id) {
			return api.File{ID: id, Size: api.Size(info.Size)}, nil
		}
	} else if !errors.Is(err, jetstream.ErrObjectNotFound) {
		return api.File{}, err
	}
	return api.File{}, contract.Refuse(api.CodeNotFound, "the fleet has no file %s", id)
}

// OpenFile reads a file. The caller checks its hash, and closes the reader.
func (b *Broker) OpenFile(ctx context.Context, id api.FileID) (io.ReadCloser, error) {
	return b.get(ctx, b.files, string(id))
}

// DeleteFile does nothing if there is no such file.
func (b *Broker) DeleteFile(ctx context.Context, id api.FileID) error {
	err := b.retry(ctx, func(ctx context.Context) error { return b.files.Delete(ctx, string(id)) })
	if errors.Is(err, jetstream.ErrObjectNotFound) {
		return nil
	}
	return err
}
