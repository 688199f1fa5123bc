package runner

import (
	"log/slog"
	"strconv"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/sandboxd/sandboxd/sandboxd/internal/monitor/protocol"
)

type countingKeeper struct{ atomic.Int32 }

func (k *countingKeeper) Keep(protocol.Kind) error { k.Add(1); return nil }
func (k *countingKeeper) Drop(protocol.Kind)       { k.Add(-1) }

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
		for i := range 2 * maxStocks {
			stocks.use(protocol.Kind{Image: strconv.Itoa(i)}, "old")
		}
		want(maxStocks, "with too many kinds")
		time.Sleep(stockIdle - time.Second)
		busy := protocol.Kind{Image: "new"}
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
