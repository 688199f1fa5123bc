package server

import (
	"errors"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/sandboxd/sandboxd/client/api"
)

func TestABodyOfUnknownLengthIsReadWholeAndCounted(t *testing.T) {
	for _, size := range []int64{0, 1, firstChunk, firstChunk + 1, firstChunk + 2, 100_000} {
		want := strings.Repeat("0123456789", 10_000)[:size]
		held := claim{budget: new(budget)}
		got, err := readAll(iotest.HalfReader(strings.NewReader(want)), -1, &held)
		if err != nil || string(got) != want || held.budget.held.Load() < size {
			t.Errorf("%d bytes: read %d, counted %d, %v", size, len(got), held.budget.held.Load(), err)
		}
	}
}

type endless struct{}

func (endless) Read(p []byte) (int, error) { return len(p), nil }

func TestABodyOfUnknownLengthIsCapped(t *testing.T) {
	_, err := readAll(endless{}, -1, &claim{budget: new(budget)})
	if got, ok := errors.AsType[*api.Error](err); !ok || got.Code != api.CodeTooLarge {
		t.Fatalf("got %v, want too_large", err)
	}
}

func TestLargeBodiesCannotShutOutSmallOnes(t *testing.T) {
	var bodies budget
	hog, large, small := claim{budget: &bodies}, claim{budget: &bodies}, claim{budget: &bodies}
	must(t, hog.growTo(maxHeldBytes))
	if got, ok := errors.AsType[*api.Error](large.growTo(smallBody + 1)); !ok || got.Code != api.CodeQueueFull {
		t.Fatalf("got %v, want queue_full", got)
	}
	must(t, small.growTo(smallBody))
	hog.release()
	must(t, large.growTo(smallBody+1))
}
