package boxes

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/sandboxd/sandboxd/client"
	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/sandboxd/e2e/harness"
)

const sleeper = "umask 77; echo >made; echo; exec sleep 1000"

// TestMain is also a client that can be killed.
func TestMain(m *testing.M) {
	if socket := os.Getenv("BOXES_TEST_CLIENT"); socket != "" {
		j := script(new(testing.T), sleeper)
		j.BoxFiles.Descriptors = []*os.File{nil, os.Stdout}
		_, err := j.run(context.Background(), client.New(socket), 0)
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	os.Exit(m.Run())
}

func TestRunInANumberedBoxEndsOnRequestOrWithItsClient(t *testing.T) {
	h := start(t, "")
	box := newBox(t, h.Client, 0)
	ctx, stop := context.WithCancel(t.Context())
	p := script(t, sleeper).begin(ctx, t, h.Client, 0).started(t)
	_, err := script(t, "true").run(t.Context(), h.Client, 0)
	wantError(t, "a second run", err, client.ErrInUse)
	stop()
	<-p.done
	if p.err != nil || p.result.Status != api.StatusCancelled || !p.result.Killed {
		t.Errorf("a stopped run gave %+v, %v", p.result, p.err)
	}

	front := exec.Command(os.Args[0])
	front.Env = append(os.Environ(), "BOXES_TEST_CLIENT="+h.Socket())
	output, err := front.StdoutPipe()
	harness.Must(t, errors.Join(err, front.Start()))
	_, err = output.Read(make([]byte, 1))
	harness.Must(t, errors.Join(err, front.Process.Kill()))
	_ = front.Wait()
	harness.Eventually(t, func() error { return h.Client.CleanupBox(t.Context(), 0) })
	want(t, "the box", state(box), "missing")
}

func TestFilesAreHandedBackAfterACrash(t *testing.T) {
	// A range of its own, so that no other test's daemon takes the UID meanwhile.
	h := start(t, fmt.Sprintf("[boxes]\nfirst_uid = %d\nuid_count = 64\n", 1_500_000_000+os.Getpid()*64))
	var box string
	h.as(alice, func(c *client.Client) { box = newBox(t, c, 5) })
	uid := script(t, "id -u").output(t, h.Client, 5)
	p := script(t, sleeper).begin(t.Context(), t, h.Client, 5).started(t)
	harness.Must(t, h.Kill())
	<-p.done
	wantError(t, "the run", p.err, client.ErrConnectionLost)
	want(t, "after the crash", state(box+"/made"), uid+" 600")
	harness.Must(t, h.Restart())
	want(t, "after the restart", state(box+"/made"), "61001 600")
	want(t, "the UID", script(t, "id -u").output(t, h.Client, 5), uid)
}

func TestCooperatingRunsNeverWaitForEachOthersCores(t *testing.T) {
	h := start(t, "")
	dir := t.TempDir()
	fifo := filepath.Join(dir, "fifo")
	harness.Must(t, errors.Join(unix.Mkfifo(fifo, 0), os.Chmod(fifo, 0o666), os.Chmod(dir, 0o755)))
	// The readers hold every core, and wait for a writer that starts last.
	cores := int64(h.Status(t).Cores.Total)
	var readers []*pending
	for id := range cores {
		newBox(t, h.Client, id)
		reader := script(t, "echo; exec 3<>/p/fifo; read line <&3; echo $line").bind("/p", open(t, dir, os.O_RDONLY), true)
		readers = append(readers, reader.begin(t.Context(), t, h.Client, id).started(t))
	}
	want(t, "busy cores", fmt.Sprint(h.Status(t).Cores.Busy), fmt.Sprint(cores))
	open(t, fifo, os.O_RDWR) // keeps the lines for a reader that is late
	newBox(t, h.Client, cores)
	writer := script(t, fmt.Sprintf("for i in $(seq %d); do echo; done", cores)).bind("/p", open(t, dir, os.O_RDONLY), true)
	writer.Stdout = "/p/fifo"
	writer.output(t, h.Client, cores)
	for _, reader := range readers {
		reader.finish(t)
	}
}

func TestLimitsLeftOpenTakeTheOperatorsMaximums(t *testing.T) {
	h := start(t, "[limits.max]\ndisk = \"1MiB\"\n[isolate]\nshare_net = true\nmemory = \"16MiB\"\n")
	newBox(t, h.Client, 0)
	network, err := os.Readlink("/proc/self/ns/net")
	harness.Must(t, err)
	j := script(t, "ulimit -f; ulimit -s; readlink /proc/self/ns/net")
	j.ShareNet = true
	want(t, "the limits and the network", j.output(t, h.Client, 0), "2048\nunlimited\n"+network)

	j = script(t, "dd if=/dev/zero of=/dev/null bs=64M count=1")
	j.Limits.Memory = 0
	result, err := j.run(t.Context(), h.Client, 0)
	if err != nil || result.Status != api.StatusMemoryLimit || !result.OOMKilled {
		t.Errorf("a run without a memory limit gave %+v, %v", result, err)
	}
}
