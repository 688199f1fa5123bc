package terminal_test

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/sandboxd/sandboxd/client"
	"github.com/sandboxd/sandboxd/sandboxd/e2e/harness"
)

// pane is the one terminal of a tmux server of the test's own.
type pane struct {
	t   *testing.T
	dir string
}

// wrapper shows sandboxctl's status, and whether it left the terminal as it found it.
const wrapper = `before=$(stty -g)
TERM=vt220 sh -c 'echo $$ >pid; exec "$@"' sh "$@"
status=$?
[ "$(stty -g)" = "$before" ] && modes=restored || modes=changed
printf '\r\nstatus %s, modes %s\r\n' $status $modes
read _`

// open runs "sandboxctl workspace args" on a terminal of 100 by 30.
func open(t *testing.T, args ...string) pane {
	t.Helper()
	dir, err := os.MkdirTemp("", "tmux-") // t.TempDir is too long for a socket
	harness.Must(t, err)
	p := pane{t, dir}
	t.Cleanup(func() {
		_ = exec.Command("tmux", "-S", dir+"/socket", "kill-server").Run()
		_ = os.RemoveAll(dir)
	})
	p.tmux(append([]string{
		"new-session", "-d", "-x", "100", "-y", "30", "-c", dir, "-e", client.SocketEnv + "=" + daemon.Socket(),
		"sh", "-c", wrapper, "sh", binary(t), "workspace",
	}, args...)...)
	return p
}

func (p pane) tmux(args ...string) string {
	p.t.Helper()
	out, err := exec.Command("tmux", append([]string{"-u", "-f", "/dev/null", "-S", p.dir + "/socket"}, args...)...).CombinedOutput()
	if err != nil {
		p.t.Fatalf("tmux %q: %v: %s", args, err, out)
	}
	return string(out)
}

func (p pane) press(key string) { p.tmux("send-keys", key) }

func (p pane) enter(line string) { p.tmux("send-keys", "-l", line+"\r") }

// await waits until pattern matches the screen, less the blank space at its end.
func (p pane) await(pattern string) {
	p.t.Helper()
	harness.Eventually(p.t, func() error {
		if screen := strings.TrimSpace(p.tmux("capture-pane", "-p")); !regexp.MustCompile("(?m)" + pattern).MatchString(screen) {
			return fmt.Errorf("no %q on the screen:\n%s", pattern, screen)
		}
		return nil
	})
}

const prompt = `[$#]\z`

func (p pane) signal(signal syscall.Signal) {
	text, err := os.ReadFile(p.dir + "/pid")
	harness.Must(p.t, err)
	pid, err := strconv.Atoi(strings.TrimSpace(string(text)))
	harness.Must(p.t, err)
	harness.Must(p.t, syscall.Kill(pid, signal))
}

// events joins the texts of a recording's events, by their code.
func events(t *testing.T, cast string) map[string]string {
	t.Helper()
	_, lines, _ := strings.Cut(cast, "\n")
	data := map[string]string{}
	for line := range strings.Lines(lines) {
		var code, text string
		harness.Must(t, json.Unmarshal([]byte(line), &[]any{new(float64), &code, &text}))
		data[code] += text
	}
	return data
}

func TestTheShellIsARealTerminalAndIsRecorded(t *testing.T) {
	t.Parallel()
	id := create(t)
	p := open(t, "shell", id, "--record", "session.cast")
	p.await(prompt)
	p.enter(`echo $TERM $(stty size); printf '\342\202'; sleep 0.1; printf '\254\n'`)
	p.await(`^vt220 30 100\n€\n.*` + prompt)

	p.enter(`sh -c 'trap "stty size; exit" WINCH; echo waiting; while :; do sleep 0.05; done'`)
	p.await(`^waiting$`)
	p.tmux("resize-window", "-x", "120", "-y", "40")
	p.await(`^40 120\n.*` + prompt)

	p.enter(`sh -c 'echo started; exec sed s/ping/pong/'`)
	p.await(`^started$`)
	p.press("C-z")
	p.await(`Stopped.*\n.*` + prompt)
	p.enter("fg")
	p.await(`^sh -c .*pong/'\z`)
	p.enter("ping")
	p.await(`^pong$`)
	p.press("C-c")
	p.await(prompt)
	p.enter("echo interrupted $?; exit 7")
	p.await(`^interrupted 130$`)
	p.await(`^status 7, modes restored$`)

	path := p.dir + "/session.cast"
	cast, err := os.ReadFile(path)
	harness.Must(t, err)
	header, _, _ := strings.Cut(string(cast), "\n")
	contains(t, header, `"version":2,"width":100,"height":30`, `"TERM":"vt220"`)
	data := events(t, string(cast))
	contains(t, data["o"], "€\r\n", "interrupted 130")
	equal(t, data["r"], "120x40")

	_, stderr := expect(t, 125, ctl(t, "shell", id, "--record", path))
	contains(t, stderr, "--overwrite")
	expect(t, 125, ctl(t, "shell", "0123456789abcdef", "--record", path, "--overwrite"))
	kept, _ := os.ReadFile(path)
	equal(t, string(kept), string(cast))
	output(t, "exec", "-nt", id, "--record", path, "--overwrite", "--", "echo", "anew")
	if replaced, _ := os.ReadFile(path); !strings.Contains(string(replaced), "anew") || strings.Contains(string(replaced), "interrupted") {
		t.Errorf("got %s", replaced)
	}
}

func TestTheTerminalIsRestoredHoweverTheShellEnds(t *testing.T) {
	t.Parallel()
	id := create(t)
	for _, c := range []struct {
		end    func(pane)
		status string
	}{
		{func(p pane) { p.press("C-d") }, "0"},
		{func(p pane) { p.signal(syscall.SIGTERM) }, "143"},
		{func(p pane) { p.signal(syscall.SIGQUIT) }, "125"},
		{func(pane) { output(t, "delete", id) }, "125"},
	} {
		p := open(t, "shell", id)
		p.await(prompt)
		c.end(p)
		p.await("^status " + c.status + ", modes restored$")
	}
	open(t, "shell", id).await("^status 125, modes restored$")
}

func TestOnlyACommandWithATerminalCanControlOurs(t *testing.T) {
	t.Parallel()
	id := create(t)
	open(t, "exec", id, "--", "printf", `\033[1mbold`).await(`^\\x1b\[1mbold\nstatus 0`)
	open(t, "exec", id, "-t", "--", "printf", `\033[1mbold`).await(`^bold\nstatus 0, modes restored`)
}
