package pipelines_test

import (
	"strings"
	"testing"
	"time"

	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/sandboxd/e2e/harness"
)

func wantDeadlock(t *testing.T, pipeline api.Pipeline) {
	t.Helper()
	result := expect(t, pipeline, api.StatusWallLimit, api.StatusWallLimit)
	if first := result.Results[0]; !result.Deadlock || !strings.Contains(first.Message, "flush") {
		t.Fatalf("no deadlock was found: %s", harness.Describe(first))
	}
	t.Logf("ended after %v", result.Results[0].Usage.Wall.Std())
}

func TestProgramsThatWaitForEachOtherAreADeadlock(t *testing.T) {
	for _, part := range []string{"unflushed", "thread", "child", "untimed poll", "untimed select", "untimed epoll"} {
		t.Run(part, func(t *testing.T) { wantDeadlock(t, dialogue(peer(t, part), peer(t, "read"))) })
	}
	t.Run("shell", func(t *testing.T) { wantDeadlock(t, dialogue(shell("cat | cat"), peer(t, "read"))) })
	t.Run("python", func(t *testing.T) {
		python := api.Run{Argv: []string{"python3", "-S", "-c", "import sys; print(1); sys.stdin.readline()"}}
		wantDeadlock(t, dialogue(python, peer(t, "read")))
	})
}

func TestADeadlockIsFoundAmongTheRunsThatAreLeft(t *testing.T) {
	pipeline := dialogue(peer(t, "read"), peer(t, "read"))
	pipeline.Runs = append(pipeline.Runs, shell("echo unread"))
	pipeline.Pipes = append(pipeline.Pipes, pipe(2, 1, 0, 3))
	wantDeadlock(t, pipeline)
}

func TestAProgramThatWillGoOnIsNoDeadlock(t *testing.T) {
	for _, part := range []string{
		"sleep", "spin", "sleeping-thread", "timed poll", "timed select", "timed epoll",
		"timed-futex", "alarm", "posix-timer", "timerfd",
	} {
		t.Run(part, func(t *testing.T) { expect(t, dialogue(peer(t, part), peer(t, "read")), ok, ok) })
	}
}

func TestAStoppedProgramIsLeftToItsWallLimit(t *testing.T) {
	stopped := peer(t, "stopped")
	stopped.Limits.Wall = api.Duration(400 * time.Millisecond)
	if expect(t, dialogue(stopped, peer(t, "read")), api.StatusWallLimit).Deadlock {
		t.Error("it was taken for a deadlock")
	}
}
