package main

import (
	"os"
	"os/exec"
	"slices"
	"sync/atomic"
	"testing"
	"time"
)

func TestPercentilesGoByNearestRank(t *testing.T) {
	var s sample
	for ms := 200; ms > 0; ms-- {
		s = append(s, time.Duration(ms)*time.Millisecond)
	}
	if median, p99 := s.percentile(50), s.percentile(99); median != 100 || p99 != 198 {
		t.Errorf("median %v, p99 %v", median, p99)
	}
}

func TestClientsShareTheRunsExactly(t *testing.T) {
	var started atomic.Int32
	s := series{clients: 2, start: func(int) (usage, error) { started.Add(1); return usage{}, nil }}
	if err := s.repeat(101); err != nil || len(s.latency) != 101 || started.Load() != 101 {
		t.Errorf("%d latencies of %d runs, %v", len(s.latency), started.Load(), err)
	}
}

func TestMemoryIsSummedOverChildrenToo(t *testing.T) {
	child := exec.Command("sleep", "60")
	if err := child.Start(); err != nil {
		t.Fatal(err)
	}
	defer func() { _, _ = child.Process.Kill(), child.Wait() }()
	pids, err := family(os.Getpid())
	if want := []int{os.Getpid(), child.Process.Pid}; err != nil || !slices.Equal(pids, want) {
		t.Errorf("got %v, %v; want %v", pids, err, want)
	}
}
