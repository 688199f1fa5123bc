package broker

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"hash"
	"io"
	"strconv"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/client/internal/fleet/contract"
)

// ErrDamaged says that an object is not what was put.
var ErrDamaged = jetstream.ErrDigestMismatch

func (b *Broker) get(ctx context.Context, k bucket, name string) (io.ReadCloser, error) {
	info, _, err := b.describe(ctx, k, name)
	if err != nil {
		return nil, err
	} else if info.Deleted {
		return nil, contract.Refuse(api.CodeNotFound, "the fleet has no file %.80s", name)
	}
	ctx, cancel := context.WithCancel(ctx)
	return &download{broker: b, ctx: ctx, cancel: cancel, bucket: k, info: info, hash: sha256.New()}, nil
}

// download asks for one chunk after another, and so goes on after an outage.
type download struct {
	broker *Broker
	ctx    context.Context
	cancel context.CancelFunc
	bucket bucket
	info   jetstream.ObjectInfo

	hash hash.Hash
	// chunks counts those received. sequence is that of the last, and rest its unread part.
	chunks   uint32
	sequence uint64
	rest     []byte
}

func (d *download) Read(p []byte) (int, error) {
	if err := d.ctx.Err(); err != nil {
		return 0, err
	}
	for len(d.rest) == 0 {
		if d.chunks == d.info.Chunks {
			if jetstream.GetObjectDigestValue(d.hash) != d.info.Digest {
				return 0, ErrDamaged
			}
			return 0, io.EOF
		}
		if err := d.broker.retry(d.ctx, d.next); errors.Is(err, jetstream.ErrMsgNotFound) {
			return 0, contract.Refuse(api.CodeNotFound, "the fleet has only a part of the file %.80s: upload it again", d.info.Name)
		} else if err != nil {
			return 0, err
		}
	}
	n := copy(p, d.rest)
	d.rest = d.rest[n:]
	return n, nil
}

// next first tries a direct get from any replica, which avoids base64. A lagging replica may
// return the wrong chunk or none; then it asks the leader, for which the library has no call.
func (d *download) next(ctx context.Context) error {
	request, _ := json.Marshal(struct { // a number and a string
		From    uint64 `json:"seq"`
		Subject string `json:"next_by_subj"`
	}{d.sequence + 1, d.bucket.chunks(d.info.NUID)})
	m, err := d.broker.conn.RequestWithContext(ctx, jetstream.DefaultAPIPrefix+"DIRECT.GET."+d.bucket.stream(), request)
	if err == nil && m.Header.Get(jetstream.MsgIDHeader) == chunkID(d.info.NUID, d.chunks) {
		if sequence, err := strconv.ParseUint(m.Header.Get(jetstream.SequenceHeader), 10, 64); err == nil {
			d.take(sequence, m.Data)
			return nil
		}
	}
	m, err = d.broker.conn.RequestWithContext(ctx, jetstream.DefaultAPIPrefix+"STREAM.MSG.GET."+d.bucket.stream(), request)
	if err != nil {
		return err
	}
	var reply struct {
		Error   *jetstream.APIError `json:"error"`
		Message struct {
			Sequence uint64 `json:"seq"`
			Data     []byte `json:"data"`
		} `json:"message"`
	}
	if err := json.Unmarshal(m.Data, &reply); err != nil {
		return err
	} else if reply.Error != nil {
		return reply.Error
	}
	d.take(reply.Message.Sequence, reply.Message.Data)
	return nil
}

func (d *download) take(sequence uint64, chunk []byte) {
	d.chunks, d.sequence, d.rest = d.chunks+1, sequence, chunk
	d.hash.Write(chunk)
}

// Close also ends a Read that is in progress.
func (d *download) Close() error {
	d.cancel()
	return nil
}
