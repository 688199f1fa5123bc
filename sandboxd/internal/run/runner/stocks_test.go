package runner

import (
	"log/slog"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/sandboxd/sandboxd/isolate"
	"github.com/sandboxd/sandboxd/rootfs"
)

type countingKeeper struct{ atomic.Int32 }

func (k *countingKeeper) Keep(isolate.Kind) error { k.Add(1); return nil }
func (k *countingKeeper) Drop(isolate.Kind)       { k.Add(-1) }

func TestStocksAreBoundedAndEndWhenIdleOrForgotten(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var pool countingKeeper
		stocks := NewStocks(&pool, slog.New(slog.DiscardHandler))
		want := func(count int32, when string) {
			t.Helper()
			if synctest.Wait(); pool.Load() != count {
				t.Fatalf("%s: %d stocks, want %d", when, pool.Load(), count)
			}
		}
		for range 2 * maxStocks {
			stocks.use(isolate.Kind{Root: new(rootfs.Root)}, "old")
		}
		want(maxStocks, "with too many kinds")
		time.Sleep(stockIdle - time.Second)
		busy := isolate.Kind{Root: new(rootfs.Root)}
		stocks.use(busy, "new")
		want(maxStocks-1, "after making room")
		for range 3 {
			stocks.use(busy, "new")
			time.Sleep(stockIdle / 2)
		}
		want(1, "with one kind in use")
		stocks.Forget("new")
		want(0, "after its removal")
		must(t, stocks.Close())
		stocks.use(busy, "new")
		want(0, "after Close")
	})
}
