package queue

import "testing"

func TestAcquireNowNeedsMemoryButNoCore(t *testing.T) {
	q := New(Config{Cores: []int{3}, Memory: 10})
	first, second := q.AcquireNow("a", 4), q.AcquireNow("a", 4)
	if len(first.CPUs()) != 1 || len(second.CPUs()) != 0 {
		t.Errorf("the leases have the cores %v and %v, want one and none", first.CPUs(), second.CPUs())
	}
	if q.AcquireNow("b", 4) != nil {
		t.Error("a lease went over the budget")
	}
	first.Release()
	second.Release()
	if all := q.AcquireNow("b", 10); all == nil || len(all.CPUs()) != 1 {
		t.Error("the memory or the core did not come back")
	}
}
