package broker

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io"
	"time"

	"github.com/nats-io/nats.go"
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

// StatFile takes an object that lacks chunks, or has other content than its name says,
// for missing, so that the next upload replaces it.
func (b *Broker) StatFile(ctx context.Context, id api.FileID) (api.File, error) {
	info, err := b.wholeFile(ctx, id)
	if err == nil {
		if sum, _ := jetstream.DecodeObjectDigest(info.Digest); "sha256:"+hex.EncodeToString(sum) == string(id) {
			return api.File{ID: id, Size: api.Size(info.Size)}, nil
		}
	} else if !errors.Is(err, jetstream.ErrObjectNotFound) && !errors.Is(err, errPartial) {
		return api.File{}, err
	}
	return api.File{}, contract.Refuse(api.CodeNotFound, "the fleet has no file %s", id)
}

// OpenFile reads a file. The caller checks its hash, and closes the reader.
func (b *Broker) OpenFile(ctx context.Context, id api.FileID) (io.ReadCloser, error) {
	// Whoever has broken it is likely to be trying again.
	repair := contract.Patience{Limit: 2 * stallTime, MaxPause: 500 * time.Millisecond}
	for {
		if _, err := b.wholeFile(ctx, id); !errors.Is(err, errPartial) {
			return b.get(ctx, b.files, string(id))
		}
		pause, ok := repair.Next(0)
		if !ok {
			return nil, contract.Refuse(api.CodeNotFound, "the fleet has only a part of the file %s: upload it again", id)
		}
		if err := Sleep(ctx, pause); err != nil {
			return nil, err
		}
	}
}

var errPartial = errors.New("the object lacks chunks")

// wholeFile counts an object's chunks. The library sends the description before the chunks are
// acknowledged, and removes only them if an answer is lost, so a crash can leave it without them.
func (b *Broker) wholeFile(ctx context.Context, id api.FileID) (*jetstream.ObjectInfo, error) {
	return retryFor(ctx, b, func(ctx context.Context) (*jetstream.ObjectInfo, error) {
		info, err := b.files.GetInfo(ctx, string(id))
		if err != nil {
			return nil, err
		}
		chunks := "$O." + filesBucket + ".C." + info.NUID
		stream, err := b.leader.StreamInfo("OBJ_"+filesBucket, &nats.StreamInfoRequest{SubjectsFilter: chunks}, nats.Context(ctx))
		if err == nil && stream.State.Subjects[chunks] != uint64(info.Chunks) {
			err = errPartial
		}
		return info, err
	})
}

// DeleteFile does nothing if there is no such file.
func (b *Broker) DeleteFile(ctx context.Context, id api.FileID) error {
	err := b.retry(ctx, func(ctx context.Context) error { return b.files.Delete(ctx, string(id)) })
	if errors.Is(err, jetstream.ErrObjectNotFound) {
		return nil
	}
	return err
}
