package isolate_test

import (
	"strings"
	"testing"
	"time"

	"github.com/sandboxd/sandboxd/isolate"
)

func TestTheCPULimitHoldsWhileReadingOutputBlocks(t *testing.T) {
	h := newHost(t)
	spec := h.shell("echo; while :; do :; done")
	spec.Limits.CPU = 300 * time.Millisecond
	box := h.take(t)
	// A program can cause the same by keeping its pipe locked, with sendfile from an idle socket.
	spec.Stdout = writerFunc(func(p []byte) (int, error) {
		for len(must(box.Threads())) > 0 {
			time.Sleep(10 * time.Millisecond)
		}
		return len(p), nil
	})
	spec.Limits.Wall = 20 * time.Second
	if r := must(box.Run(t.Context(), spec)); r.Status != isolate.TimeLimit || r.Wall >= spec.Limits.Wall {
		t.Errorf("%+v", r)
	}
}

func TestACoreDumpWouldHoldNoMemory(t *testing.T) {
	h := newHost(t)
	_, output := h.run(t, h.shell("echo 1 2>/dev/null >/proc/self/coredump_filter; cat /proc/self/coredump_filter"))
	if !strings.HasSuffix(output, "00000000\n") {
		t.Errorf("coredump_filter: %q", output)
	}
}

func TestAMemoryLimitTooSmallForExecIsRefused(t *testing.T) {
	h := newHost(t)
	spec := h.shell("true")
	spec.Limits.MemoryBytes = 64 << 10
	if r, err := h.take(t).Run(t.Context(), spec); err == nil || !strings.Contains(err.Error(), "at least 1 MiB") {
		t.Errorf("got %+v, %v", r, err)
	}
}
