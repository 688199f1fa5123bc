package keylock

import (
	"context"
	"errors"
	"testing"
	"time"
)

func TestAWaiterCanGiveUpWithoutHarmingTheNext(t *testing.T) {
	var locks Locks[string]
	unlock, _ := locks.Lock(t.Context(), "k")
	brief, cancel := context.WithTimeout(t.Context(), time.Millisecond)
	defer cancel()
	if _, err := locks.Lock(brief, "k"); !errors.Is(err, context.DeadlineExceeded) {
		t.Fatalf("a held key gave %v", err)
	}
	go unlock()
	if _, err := locks.Lock(t.Context(), "k"); err != nil {
		t.Fatal(err)
	}
}
