package e2e_test

import (
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/sandboxd/e2e/harness"
)

func TestOutputLimitIsExactAndCoversBothStreams(t *testing.T) {
	limits := api.Limits{Output: 100_000}
	for steps, want := range map[string]api.Status{
		"print 1 100000":              api.StatusOK,
		"print 1 100001":              api.StatusOutputLimit,
		"print 2 100001":              api.StatusOutputLimit,
		"print 1 60000 print 2 40000": api.StatusOK,
		"print 1 60000 print 2 40001": api.StatusOutputLimit,
		"print 1 1000000000000":       api.StatusOutputLimit,
	} {
		t.Run(steps, func(t *testing.T) {
			r := expect(t, steps, limits, want)
			if kept := r.Stdout.Size + r.Stderr.Size; kept != limits.Output {
				t.Errorf("%d bytes were kept, want %d", kept, limits.Output)
			}
		})
	}
}

func TestLongOutputComesAsAPrefixAndAStoredFile(t *testing.T) {
	const inline = int(api.InlineOutputBytes)
	r := expect(t, fmt.Sprintf("print 1 %d print 2 %d", inline+1, inline), api.Limits{}, api.StatusOK)
	if out := r.Stdout; !out.Truncated || len(out.Bytes()) != inline || shared.Download(t, out.ID) != strings.Repeat("x", inline+1) {
		t.Errorf("stdout: %d bytes inline of %d, truncated %v", len(out.Bytes()), out.Size, out.Truncated)
	}
	if out := r.Stderr; out.Truncated || len(out.Bytes()) != inline {
		t.Errorf("stderr: %d bytes inline of %d, truncated %v", len(out.Bytes()), out.Size, out.Truncated)
	}
}

func TestBytesSurviveTheRoundTrip(t *testing.T) {
	for _, input := range []string{"", "é\r\n\x00<>", "\xff\xfe\x00\x80"} {
		run := shared.Load(t, "copy", api.Limits{})
		run.Stdin = api.Text(input)
		if r := shared.Run(t, run); r.Status != api.StatusOK || r.Stdout.String() != input {
			t.Errorf("sent %q, got %s", input, harness.Describe(r))
		}
	}
}

func TestInputThatIsNeverReadDoesNotHangTheRun(t *testing.T) {
	harness.HostOnly(t)
	run := shared.Load(t, "say done", api.Limits{})
	run.Stdin = api.Stored(shared.Upload(t, io.LimitReader(letters('u'), int64(10*api.MiB))))
	shared.WantLines(t, run, "done")
	run.Stdin = api.Text(strings.Repeat("u", int(api.MiB)))
	shared.WantLines(t, run, "done")
}

func TestProcessLimitCountsProcessesAndThreads(t *testing.T) {
	for _, steps := range []string{"maxforks", "maxthreads"} {
		shared.WantLines(t, shared.Load(t, steps, api.Limits{Processes: 8}), "7 EAGAIN")
		shared.WantLines(t, shared.Load(t, steps, api.Limits{Processes: 1}), "0 EAGAIN")
	}
}

func TestFailureAtTheProcessLimitSaysSo(t *testing.T) {
	r := expect(t, "maxthreads exit 1", api.Limits{Processes: 4}, api.StatusRuntimeError)
	if !strings.Contains(r.Message, "process") {
		t.Errorf("the message does not mention the process limit: %q", r.Message)
	}
}

func TestForkLoopIsContained(t *testing.T) {
	pending := shared.Begin(t, shared.Load(t, "forkloop", api.Limits{CPU: ms(300), Processes: 16}))
	r, err := pending.Wait()
	harness.Must(t, err)
	harness.WantStatus(t, *r, api.StatusTimeLimit)
	wantGone(t, pending.Processes()...)
	expect(t, "", api.Limits{}, api.StatusOK)
}

func TestDiskLimitIsSharedByEveryWritablePlace(t *testing.T) {
	limits := api.Limits{Disk: api.MiB}
	for _, dir := range []string{"/box", "/tmp", "/dev/shm"} {
		shared.WantLines(t, shared.Load(t, "fill "+dir+"/a 2000000", limits), "ENOSPC")
	}
	shared.WantLines(t, shared.Load(t, "fill /box/a 400000 fill /tmp/b 400000 fill /dev/shm/c 400000", limits),
		"ok", "ok", "ENOSPC")
}

func TestGivenFilesDoNotUseUpTheDiskLimit(t *testing.T) {
	run := shared.Load(t, "fill a 1048576 fill b 100000", api.Limits{Disk: api.MiB})
	run.Files["input"] = api.Text(strings.Repeat("d", int(2*api.MiB)))
	shared.WantLines(t, run, "ok", "ENOSPC")
}

func TestInodesAreCapped(t *testing.T) {
	shared.WantLines(t, shared.Load(t, "inodes 100 inodes 1000000", api.Limits{Disk: api.MiB}), "ok", "ENOSPC")
}

func TestProgramSeesOnlyItsLeasedCores(t *testing.T) {
	for _, cpus := range []int{1, min(2, shared.Status(t).Cores.Total)} {
		got := shared.Lines(t, shared.Load(t, "cores", api.Limits{CPUs: cpus}))[0]
		if len(strings.Fields(got)) != cpus {
			t.Errorf("asked for %d cores, and may run on %q", cpus, got)
		}
	}
}
