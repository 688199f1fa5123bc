package isolate_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/sandboxd/sandboxd/isolate"
)

func TestRangesOverlapNoOtherLease(t *testing.T) {
	const first, size = isolate.DefaultFirstUID - 8*isolate.RangeSize, isolate.RangeSize
	// Each holder claims one block for single UIDs. The half at the end is no range.
	cfg := isolate.UIDConfig{First: first, Count: 4*size + size/2}
	ours, theirs := must(isolate.OpenUIDs(cfg)), must(isolate.OpenUIDs(cfg))
	defer func() { _, _ = ours.Close(), theirs.Close() }()

	a, b := must(ours.LeaseRange()), must(theirs.LeaseRange())
	if got := []uint32{a.First(), b.First()}; !slices.Equal(got, []uint32{first + 3*size, first + 2*size}) {
		t.Errorf("the ranges start at %v", got)
	}
	if _, err := ours.LeaseRange(); err == nil || !strings.Contains(err.Error(), "larger range") {
		t.Errorf("a third range: %v", err)
	}
	if user := must(ours.LeaseAgain(a.First())); user.UID() == a.First() {
		t.Error("a UID of a range was leased by itself")
	}
	a.Release()
	if again := must(theirs.LeaseRange()); again.First() != a.First() {
		t.Errorf("the released range is not free: got %d", again.First())
	}
}
