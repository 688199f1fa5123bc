package broker

import (
	"context"
	"errors"
	"io"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/client/internal/contract"
)

// stallTime is how long a download may make no progress.
const stallTime = 10 * time.Second

var errStalled = errors.New("the download has stalled")

// ErrDamaged says that an object is not what was put.
var ErrDamaged = jetstream.ErrDigestMismatch

// put stores content from the offset start.
func (b *Broker) put(ctx context.Context, store jetstream.ObjectStore, name string, content io.ReadSeeker, start int64) (info *jetstream.ObjectInfo, err error) {
	err = b.persist(ctx, func() error {
		if _, err := content.Seek(start, io.SeekStart); err != nil {
			return err
		}
		info, err = store.Put(noDeadline{ctx}, jetstream.ObjectMeta{Name: name}, content)
		return err
	})
	return info, err
}

// noDeadline makes the library time each chunk of an upload. With a deadline it
// would wait until then for an answer that was lost.
type noDeadline struct{ context.Context }

func (noDeadline) Deadline() (time.Time, bool) { return time.Time{}, false }

// get asks a few times for an object that is missing, because a replica can lag.
func (b *Broker) get(ctx context.Context, store jetstream.ObjectStore, name string) (r io.ReadCloser, err error) {
	lag := contract.Patience{Limit: 500 * time.Millisecond, MaxPause: 200 * time.Millisecond}
	for {
		err := b.persist(ctx, func() error {
			r, err = openObject(ctx, store, name)
			return err
		})
		if !errors.Is(err, jetstream.ErrObjectNotFound) {
			return r, err
		}
		pause, ok := lag.Next(0)
		if !ok {
			return nil, contract.Refuse(api.CodeNotFound, "the fleet has no file %.80s", name)
		}
		if err := Sleep(ctx, pause); err != nil {
			return nil, err
		}
	}
}

func openObject(ctx context.Context, store jetstream.ObjectStore, name string) (io.ReadCloser, error) {
	reading, cancel := context.WithCancel(ctx)
	opening := time.AfterFunc(attemptTimeout, cancel)
	result, err := store.Get(rolling{reading}, name)
	if !opening.Stop() {
		if err == nil {
			_ = result.Close()
		}
		err = errStalled
	}
	if err != nil {
		cancel()
		return nil, err
	}
	return &download{result, cancel}, nil
}

// rolling bounds each read of a download and not the whole, which the library
// would otherwise give five seconds whatever its size.
type rolling struct{ context.Context }

func (rolling) Deadline() (time.Time, bool) { return time.Now().Add(stallTime), true }

type download struct {
	io.ReadCloser
	cancel context.CancelFunc
}

// Read fails where the library, at its deadline, returns nothing and no error.
func (d *download) Read(p []byte) (int, error) {
	n, err := d.ReadCloser.Read(p)
	if n == 0 && err == nil && len(p) > 0 {
		err = errStalled
	}
	return n, err
}

func (d *download) Close() error {
	d.cancel()
	return d.ReadCloser.Close()
}
