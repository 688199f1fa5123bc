package container_test

import (
	"os"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/sandboxd/internal/run/container"
)

type tally struct{ writes, bytes int }

func (t *tally) Write(p []byte) (int, error) {
	t.writes++
	t.bytes += len(p)
	return len(p), nil
}

// The bound grows with the time taken, so a slow host cannot fail this.
func TestOutputIsReadAtAPaceAndInFull(t *testing.T) {
	if os.Getenv("SANDBOXD_TEST_GUEST") != "" {
		t.Skip("runs on the host: an emulated CPU never reaches the pace")
	}
	const (
		size      = 192 << 20
		perSecond = 2000
		// A second's worth at the start, and what is left in the pipe at the end.
		unpaced = perSecond + 16
	)
	b := create(t, nil)
	var got tally
	start := time.Now()
	result := must(b.Start(container.Command{Argv: []string{"head", "-c", "192M", "/dev/zero"}, Stdout: &got})).Wait()
	if result.Status != api.StatusOK || got.bytes != size {
		t.Errorf("%s, with %d of %d bytes", result.Message, got.bytes, size)
	}
	if took := time.Since(start); got.writes > unpaced+int(took.Seconds()*perSecond) {
		t.Errorf("the daemon read %d times in %v", got.writes, took)
	}
}

// Being woken is work too, so the poller that the whole process shares must not know of a stream.
func TestSmallWritesDoNotWakeTheDaemon(t *testing.T) {
	b := create(t, nil)
	used := func() time.Duration {
		var usage unix.Rusage
		must(0, unix.Getrusage(unix.RUSAGE_SELF, &usage))
		return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
	}
	before := used()
	b.expect(`mkfifo go done; (read x <go; dd if=/dev/zero bs=1 count=500000 status=none; echo >done) &`, "")
	b.expect(`echo >go; cat done`, "")
	if daemon, writer := used()-before, must(b.Usage()).CPU.Std(); daemon > writer/4 {
		t.Errorf("the daemon used %v of CPU on a writer that used %v", daemon, writer)
	}
}
