package container_test

import (
	"bytes"
	"fmt"
	"io"
	"strings"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/sandboxd/internal/run/container"
)

func TestCommands(t *testing.T) {
	b := create(t, nil)
	t.Run("identity", func(*testing.T) {
		b.expect(`id; pwd; uname -n; umask; ls /proc/self/fd`, "uid=1000(user) gid=1000(user) groups=1000(user)\n/box\nsandbox\n0022\n0\n1\n2\n3")
		b.expect(`grep -E '^(Cap(Eff|Prm|Bnd)|NoNewPrivs|Seccomp|Sig(Blk|Ign)|Cpus_allowed_list):' /proc/self/status | cut -f2 | sed 's/^00*$/0/' | xargs`,
			fmt.Sprintf("0 0 0 0 0 1 2 %d", lastCPU()))
		b.expect(`ulimit -n; ulimit -s; cut -d' ' -f41 /proc/self/stat; cat /proc/self/coredump_filter`, "1024\n8192\n0\n00000000")
		b.expect(`cut -d: -f3 /proc/self/cgroup | sort -u; echo out >/dev/stdout`, "/\nout")
	})
	t.Run("confinement", func(*testing.T) {
		b.refuses(`echo x >/usr/x`, "Permission denied")
		b.refuses(`unshare -U true`, "Operation not permitted")
		b.refuses(`taskset 1 true`, "Operation not permitted")
		b.refuses(`ls /proc/1/root/`, "Permission denied")
		b.refuses(`echo x >/proc/sys/kernel/hostname`, "Read-only")
		b.expect(`cat /proc/interrupts /proc/keys; ls /sys`, "")
	})
	t.Run("results", func(t *testing.T) {
		for _, c := range []struct {
			command container.Command
			want    api.CommandResult
		}{
			{shell("exit 137"), api.CommandResult{ExitCode: 137, Message: "exited with code 137"}},
			{shell("kill -9 $$"), api.CommandResult{ExitCode: -1, Signal: 9, Message: "killed by signal 9 (killed)"}},
			{container.Command{Argv: []string{"absent"}},
				api.CommandResult{ExitCode: 127, ExecFailed: true, Message: `cannot execute "absent": no such file or directory`}},
			{container.Command{Argv: []string{"true"}, Dir: "/absent"},
				api.CommandResult{ExitCode: 127, ExecFailed: true, Message: `cannot enter the directory "/absent": no such file or directory`}},
		} {
			got, _ := b.run(c.command)
			c.want.Status, c.want.Wall = api.StatusRuntimeError, got.Wall
			if got != c.want {
				t.Errorf("%v: got %+v", c.command.Argv, got)
			}
		}
		_, err := b.Start(container.Command{Argv: []string{"echo", "a\x00b"}})
		wantCode(t, err, api.CodeInvalidRequest, "NUL")
	})
	t.Run("streams", func(t *testing.T) {
		data := bytes.Repeat([]byte("0123456789abcdef"), 1<<16)
		p, output := b.start(container.Command{Argv: []string{"cat"}})
		must(p.Stdin().Write(data))
		must(0, p.Stdin().Close())
		if result := p.Wait(); result.Status != api.StatusOK || output.String() != string(data) {
			t.Errorf("%s, with %d of %d bytes", result.Message, len(output.String()), len(data))
		}
	})
	t.Run("a signal reaches the group", func(t *testing.T) {
		p, output := b.start(shell(`sleep 1000 & echo $! >child; echo ready; wait`))
		await(t, output, "ready")
		must(0, p.Signal(unix.SIGTERM))
		if result := p.Wait(); result.Signal != int(unix.SIGTERM) {
			t.Errorf("got %+v", result)
		}
		// Only a reaped process leaves /proc.
		b.expect(`while test -e /proc/$(cat child); do sleep 0.01; done`, "")
	})
	t.Run("a background process outlives its command and may write", func(*testing.T) {
		b.expect(`mkfifo go done; (read x <go; head -c 300000 /dev/zero; echo alive >done) &`, "")
		b.expect(`echo >go; cat done`, "alive")
	})
	t.Run("terminal", func(t *testing.T) {
		command := shell(`tty; stty size; read line; stty size </dev/tty; echo "got $line"; exec sleep 1000`)
		command.Terminal = &api.TerminalSize{Rows: 24, Columns: 80}
		p, output := b.start(command)
		await(t, output, "/dev/pts/0\r\n24 80\r\n")
		must(0, p.Resize(api.TerminalSize{Rows: 50, Columns: 132}))
		must(io.WriteString(p.Stdin(), "é\x7fhi\r"))
		await(t, output, "50 132\r\ngot hi\r\n")
		must(io.WriteString(p.Stdin(), "\x03"))
		if result := p.Wait(); result.Signal != int(unix.SIGINT) {
			t.Errorf("got %+v", result)
		}
		command = shell(`seq 20000`)
		command.Terminal = &api.TerminalSize{}
		if _, got := b.run(command); !strings.HasSuffix(got, "\r\n20000\r\n") {
			t.Errorf("the output ends in %q", got[max(len(got)-20, 0):])
		}
	})
}

func await(t *testing.T, output *transcript, want string) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !strings.Contains(output.String(), want); time.Sleep(time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("got %q, want %q in it", output, want)
		}
	}
}

func TestLimitsEndACommandAndNotTheWorkspace(t *testing.T) {
	b := create(t, nil)
	b.spec.Limits = api.WorkspaceLimits{Memory: 32 << 20, Disk: 4 << 20, Inodes: 64, Processes: 16, CPUWeight: 100}
	b = b.fork()
	b.expect(`sleep 1000 & echo $! >pid`, "")
	if result, _ := b.run(container.Command{Argv: []string{"tail", "/dev/zero"}}); result.Status != api.StatusMemoryLimit {
		t.Errorf("got %+v", result)
	}
	b.expect(`read pid <pid; kill -0 $pid`, "")
	b.refuses(`head -c 3M /dev/zero >/tmp/a; head -c 2M /dev/zero >b`, "No space left")
	b.refuses(`head -c 17M /dev/zero >/dev/shm/c`, "No space left")
	b.refuses(`rm /tmp/a b /dev/shm/c; for i in $(seq 64); do : >$i; done`, "No space left")

	first, _ := b.start(container.Command{Argv: []string{"cat"}})
	second, _ := b.start(container.Command{Argv: []string{"cat"}})
	b.refuses(`while :; do sleep 1000 & done`, "fork")
	if usage := must(b.Usage()); usage.Processes != 15 || usage.Inodes != 64 || usage.CPU <= 0 || usage.Memory <= 0 {
		t.Errorf("got %+v", usage)
	}

	must(0, b.Destroy())
	<-b.Stopped()
	for _, p := range []*container.Process{first, second} {
		if result := p.Wait(); result.Status != api.StatusCancelled {
			t.Errorf("got %+v", result)
		}
	}
	_, err := b.Start(shell("true"))
	wantCode(t, err, api.CodeInUse, "stopped")
}
