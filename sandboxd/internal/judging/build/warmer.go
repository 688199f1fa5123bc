package build

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/sandboxd/internal/judging/language"
	"github.com/sandboxd/sandboxd/sandboxd/internal/run/runner"
)

const (
	// maxMisses builds without a cache cost about as much as making it. It then waits
	// no longer for an idle core, which a busy daemon may never have, and queues as batch work.
	maxMisses = 4
	// maxWanted bounds the caches that builds can have asked for with their flags.
	maxWanted = 256
	// warmRetry is how long a failed optional step is not tried again.
	warmRetry = 15 * time.Minute
	// warmPause follows an interruption, so that the gaps between a contest's runs are left alone.
	warmPause = time.Second
)

// warmer makes warm caches one at a time, on a core that nothing else wants.
type warmer struct {
	wake chan struct{}

	mu      sync.Mutex
	pending []warmCache
	// misses and failed are by a cache's path.
	misses map[string]int
	failed map[string]failedStep
	// running is the step that has a core, if any. The images in yielded may not be used.
	running *warmRun
	yielded []api.ImageDigest
}

type failedStep struct {
	err error
	at  time.Time
}

type warmRun struct {
	image api.ImageDigest
	stop  context.CancelFunc
	ended chan struct{}
}

func (b *Builder) startWarmer() {
	b.warmer.wake, b.warmer.misses = make(chan struct{}, 1), map[string]int{}
	b.warmAll(b.cfg.Catalog.All())
	b.workers.Go(func() {
		for b.life.Err() == nil {
			var wake <-chan struct{}
			var pause <-chan time.Time
			if c, ok := b.warmer.next(); !ok {
				wake = b.warmer.wake
			} else if c.by.warmWhenIdle(c) {
				b.warmer.finish(c)
				continue
			} else {
				pause = time.After(warmPause)
			}
			select {
			case <-wake:
			case <-pause:
			case <-b.life.Done():
			}
		}
	})
}

// WarmImage has the caches of an image's languages made in the background.
func (b *Builder) WarmImage(digest api.ImageDigest) {
	if !b.cfg.WarmAhead {
		return
	}
	image, err := b.cfg.Runner.Acquire("image", string(digest))
	if err != nil {
		return
	}
	defer image.Release()
	// Faulty definitions are reported to whoever submits to the image.
	if catalog, refusal := b.catalog("image", image); refusal == nil {
		b.warmAll(catalog.All())
	}
	for _, l := range b.cfg.Catalog.All() {
		if l.Image == "" {
			continue
		}
		if named, err := b.cfg.Runner.Acquire("image", l.Image); err == nil {
			if named.Digest() == digest {
				b.warmAll([]*language.Language{b.locateIn(image, l)})
			}
			named.Release()
		}
	}
}

func (b *Builder) warmAll(languages []*language.Language) {
	for _, l := range languages {
		if l.Missing != "" || l.Image != "" && l.In == "" || len(l.Warm.Argv) == 0 {
			continue
		}
		c, _ := b.warmCacheOf(l, l.Identity(), nil)
		b.warmer.add(c, !l.Warm.Optional || l.Warm.WorthWaiting)
	}
}

// Warming counts the caches that are still to be made or checked.
func (b *Builder) Warming() int {
	b.warmer.mu.Lock()
	defer b.warmer.mu.Unlock()
	return len(b.warmer.pending)
}

// YieldImage keeps idle work out of an image until resume is called, so that it can be removed.
func (b *Builder) YieldImage(digest api.ImageDigest) (resume func()) {
	w := &b.warmer
	w.mu.Lock()
	w.yielded = append(w.yielded, digest)
	running := w.running
	w.mu.Unlock()
	if running != nil && running.image == digest {
		running.stop()
		<-running.ended
	}
	return func() {
		w.mu.Lock()
		defer w.mu.Unlock()
		i := slices.Index(w.yielded, digest)
		w.yielded = slices.Delete(w.yielded, i, i+1)
	}
}

// missWarm notes that a build goes without a cache.
func (b *Builder) missWarm(c warmCache) {
	w := &b.warmer
	if !b.cfg.WarmAhead || w.failure(c) != nil || b.Warming() >= maxWanted {
		return
	}
	w.add(c, true)
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.misses[c.path]++; w.misses[c.path] != maxMisses {
		return
	}
	b.workers.Go(func() {
		if unlock, err := b.locks.Lock(b.life, c.path); err == nil {
			defer unlock()
			_ = b.tryWarm(b.life, c, api.PriorityBatch, runner.Placement{}) // It logs a failure.
		}
	})
}

// warmWhenIdle reports whether there is no more to do for a cache.
func (b *Builder) warmWhenIdle(c warmCache) bool {
	identity := c.lang.Identity()
	if current, _ := b.warmCacheOf(c.lang, identity, c.flags); current.path != c.path || c.lang.In != "" && !b.knowsImage(c.lang.In) {
		return true // Its toolchain has been upgraded or removed.
	}
	// What the first build would otherwise have to find out.
	if b.whenIdle(c, func(ctx context.Context, at runner.Placement) error {
		_, hashErr := c.lang.Toolchain(identity)
		_, err := b.probe(ctx, c.lang, at)
		return errors.Join(hashErr, err)
	}) {
		return b.whenIdle(c, func(ctx context.Context, at runner.Placement) error {
			unlock, err := b.locks.Lock(ctx, c.path)
			if err != nil {
				return err
			}
			defer unlock()
			return b.tryWarm(ctx, c, api.PriorityBatch, at)
		})
	}
	return false
}

// whenIdle reports whether work came to an end, good or bad, before the core was needed.
func (b *Builder) whenIdle(c warmCache, work func(context.Context, runner.Placement) error) bool {
	ctx, stop := context.WithCancel(b.life)
	defer stop()
	lease, err := b.cfg.Runner.Queue.AcquireIdle(ctx, b.ownLimits().Memory, stop)
	if err != nil {
		return false
	}
	defer lease.Release()
	w, run := &b.warmer, &warmRun{image: c.lang.In, stop: stop, ended: make(chan struct{})}
	defer close(run.ended)
	w.mu.Lock()
	w.running = run
	yielded := slices.Contains(w.yielded, run.image)
	w.mu.Unlock()
	if yielded {
		return false
	}
	err = work(ctx, runner.Placement{CPUs: lease.CPUs(), Ended: lease.Release})
	return err == nil || ctx.Err() == nil
}

// tryWarm is makeWarm that remembers the failure of an optional step, such as one that the
// toolchain is too old for.
func (b *Builder) tryWarm(ctx context.Context, c warmCache, priority api.Priority, at runner.Placement) error {
	w := &b.warmer
	if err := w.failure(c); err != nil {
		return err
	}
	err := b.makeWarm(ctx, c, priority, at)
	if err == nil || ctx.Err() != nil {
		return err
	}
	b.cfg.Log.Warn("cannot make a warm cache", "language", c.lang.ID, "image", c.lang.In, "error", err)
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.failed == nil || len(w.failed) >= maxWanted {
		w.failed = map[string]failedStep{}
	}
	if c.lang.Warm.Optional {
		w.failed[c.path] = failedStep{err, time.Now()}
	}
	return err
}

func (w *warmer) failure(c warmCache) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	if failed := w.failed[c.path]; time.Since(failed.at) < warmRetry {
		return failed.err
	}
	return nil
}

// add lists a cache once, and first if it is urgent.
func (w *warmer) add(c warmCache, urgent bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.pending = slices.DeleteFunc(w.pending, c.same)
	if urgent {
		w.pending = slices.Insert(w.pending, 0, c)
	} else {
		w.pending = append(w.pending, c)
	}
	select {
	case w.wake <- struct{}{}:
	default:
	}
}

func (w *warmer) next() (warmCache, bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if len(w.pending) == 0 {
		return warmCache{}, false
	}
	return w.pending[0], true
}

func (w *warmer) finish(c warmCache) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.pending = slices.DeleteFunc(w.pending, c.same)
	delete(w.misses, c.path)
}

func (c warmCache) same(other warmCache) bool { return c.path == other.path }
