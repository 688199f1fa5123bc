package terminal

import (
	"context"
	"io"
	"slices"
	"sync"
	"time"

	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/sandboxd/internal/refuse"
)

const (
	// How long a reader may hold up the program: as the only one, and among others.
	lonePatience   = time.Minute
	sharedPatience = 5 * time.Second
	chunkBytes     = 64 << 10
)

// output keeps the end of what a program wrote, which each reader takes at its own pace.
// No reader skips a byte: the program waits for it, or else it is dropped and told so.
type output struct {
	mu sync.Mutex
	// changed is closed and replaced when anything below changes.
	changed chan struct{}
	// kept is only appended to and cut at its start, so readers can be given parts of it.
	kept []byte
	// written counts all bytes so far.
	written int64
	size    api.TerminalSize
	result  *api.CommandResult
	readers []*reader
}

// reader is guarded by its output's mu.
type reader struct {
	output *output
	closed chan struct{}
	replay []byte
	// taken is its place in written, and size the last that it was given.
	taken int64
	size  api.TerminalSize
	// err is why it gets no more.
	err error
}

func newOutput(size api.TerminalSize) *output {
	return &output{changed: make(chan struct{}), size: size}
}

func (o *output) announce() {
	close(o.changed)
	o.changed = make(chan struct{})
}

// await gives up mu until something changes or cancel is closed.
func (o *output) await(cancel <-chan struct{}) {
	changed := o.changed
	o.mu.Unlock()
	defer o.mu.Lock()
	select {
	case <-changed:
	case <-cancel:
	}
}

// write waits for no reader once ctx has ended.
func (o *output) write(ctx context.Context, p []byte) {
	o.mu.Lock()
	defer o.mu.Unlock()
	for chunk := range slices.Chunk(p, chunkBytes) {
		o.awaitReaders(ctx, o.written+int64(len(chunk))-api.ScrollbackBytes)
		o.kept, o.written = append(o.kept, chunk...), o.written+int64(len(chunk))
		o.kept = o.kept[max(0, len(o.kept)-api.ScrollbackBytes):]
		o.announce()
	}
}

// awaitReaders returns once every reader has got to place or has been dropped.
func (o *output) awaitReaders(ctx context.Context, place int64) {
	behind := func(r *reader) bool { return r.err == nil && r.taken < place }
	for began := time.Now(); slices.ContainsFunc(o.readers, behind); {
		patience := lonePatience
		if o.watchersLocked() > 1 {
			patience = sharedPatience
		}
		wait, cancel := context.WithDeadline(ctx, began.Add(patience))
		o.await(wait.Done())
		for _, r := range o.readers {
			if wait.Err() != nil && behind(r) {
				r.err = refuse.Request(api.CodeUnavailable, "this viewer fell too far behind the terminal's output, and was detached")
			}
		}
		cancel()
	}
}

func (o *output) resize(size api.TerminalSize) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.size = size
	o.announce()
}

func (o *output) close(result api.CommandResult) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.result = &result
	o.announce()
}

func (o *output) currentSize() api.TerminalSize {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.size
}

// watchers counts the readers that have not been dropped.
func (o *output) watchers() int {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.watchersLocked()
}

func (o *output) watchersLocked() (n int) {
	for _, r := range o.readers {
		if r.err == nil {
			n++
		}
	}
	return n
}

func (o *output) newReader() (*reader, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if len(o.readers) >= api.MaxViewers {
		return nil, refuse.Request(api.CodeQuotaExceeded, "the terminal has %d viewers, which is the most", api.MaxViewers)
	}
	r := &reader{output: o, closed: make(chan struct{}), replay: scrollback(o.kept, o.written > int64(len(o.kept))), taken: o.written}
	o.readers = append(o.readers, r)
	o.announce()
	return r, nil
}

func (r *reader) next() (Event, error) {
	o := r.output
	o.mu.Lock()
	defer o.mu.Unlock()
	for {
		switch {
		case r.err != nil:
			return Event{}, r.err
		case r.size != o.size:
			r.size = o.size
			return Event{Size: new(o.size)}, nil
		case len(r.replay) > 0:
			data := r.replay
			r.replay = nil
			return Event{Output: data}, nil
		case r.taken < o.written:
			data := o.kept[len(o.kept)-int(o.written-r.taken):]
			data = slices.Clip(data[:min(len(data), chunkBytes)])
			r.taken += int64(len(data))
			o.announce()
			return Event{Output: data}, nil
		case o.result != nil:
			return Event{Result: o.result}, nil
		}
		o.await(nil)
	}
}

func (r *reader) close() {
	o := r.output
	o.mu.Lock()
	defer o.mu.Unlock()
	if i := slices.Index(o.readers, r); i >= 0 {
		o.readers, r.err = slices.Delete(o.readers, i, i+1), io.ErrClosedPipe
		close(r.closed)
		o.announce()
	}
}
