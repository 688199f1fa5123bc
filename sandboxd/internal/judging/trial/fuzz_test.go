package trial

import (
	"os"
	"os/exec"
	"runtime"
	"testing"
	"time"
	"unicode/utf8"

	"golang.org/x/sys/unix"

	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/sandboxd/internal/monitor/inspect"
)

func FuzzDecisionsGiveCreditOnlyToAcceptedOutput(f *testing.F) {
	f.Add(uint8(0), "0.5\n", "translate:partial", uint16(1))
	f.Add(uint8(7), "", "points 5 fine", uint16(20))
	f.Add(uint8(80), "", "partially correct (30) x", uint16(0))
	f.Add(uint8(42), "-0", "\xff", uint16(3))
	f.Add(uint8(42), "NaN", "", uint16(0))
	f.Add(uint8(1), "0x1p-2", "points 1\npartially correct (1)", uint16(1))
	f.Fuzz(func(t *testing.T, code uint8, score, said string, full uint16) {
		check := func(r decision, err error) {
			t.Helper()
			if err != nil {
				return
			}
			sound := r.verdict == api.VerdictAccepted && r.credit >= 0 && r.credit <= 1 || r.verdict == api.VerdictWrongAnswer && r.credit == 0
			if !sound || !utf8.ValidString(r.message) || len(r.message) > 4*messageBytes {
				t.Errorf("got %+v", r)
			}
		}
		check(cmsDecision(int(code), score, said, float64(full)))
		check(testlibDecision(int(code), said, float64(full)))
		for _, file := range []string{scoreFile, multiplierFile} {
			check(kattisDecision(int(code), &feedback{text: map[string]string{file: score, judgeMessageFile: said}}, float64(full)))
		}
		// A rejection may quote the contestant.
		if r, err := testlibDecision(testlibWrongAnswer, "wrong answer "+said, float64(full)); err != nil || r.verdict != api.VerdictWrongAnswer {
			t.Errorf("the quotation changed the decision to %+v, %v", r, err)
		}
	})
}

// A program chooses the registers that /proc shows, those that its call ignores too.
func FuzzSpareRegistersCannotHideAWait(f *testing.F) {
	input, feed, err := os.Pipe()
	if err != nil {
		f.Fatal(err)
	}
	// The child only gives the pipe the role of a standard input.
	program := exec.Command("sleep", "86400")
	program.Stdin, program.SysProcAttr = input, &unix.SysProcAttr{Pdeathsig: unix.SIGKILL}
	if err := program.Start(); err != nil {
		f.Fatal(err)
	}
	f.Cleanup(func() { _, _, _, _ = program.Process.Kill(), program.Wait(), input.Close(), feed.Close() })
	fd := input.Fd()
	f.Add(uint64(0), uint64(0), uint64(0))
	f.Add(^uint64(0), uint64(1)<<63, uint64(10))
	f.Fuzz(func(t *testing.T, a, b, c uint64) {
		tids, done := make(chan int), make(chan struct{})
		go func() {
			defer close(done)
			runtime.LockOSThread()
			defer runtime.UnlockOSThread()
			tids <- unix.Gettid()
			// The byte that ends the wait cannot be copied to address 0, and is read below.
			_, _, _ = unix.Syscall6(unix.SYS_READ, fd, 0, 1, uintptr(a), uintptr(b), uintptr(c))
			_, _ = input.Read(make([]byte, 1))
		}()
		threads := []int{<-tids}
		doing := func(pid int) activity {
			now, _ := observe(inspect.Waits(threads, pid, false))
			return now
		}
		for deadline := time.Now().Add(30 * time.Second); doing(program.Process.Pid) != waiting; time.Sleep(50 * time.Microsecond) {
			if time.Now().After(deadline) {
				t.Error("the read was not seen")
				break
			}
		}
		if got := doing(os.Getpid()); got != busy {
			t.Errorf("a pipe that is no standard stream gave activity %d", got)
		}
		if _, err := feed.WriteString("x"); err != nil {
			t.Fatal(err)
		}
		<-done
	})
}
