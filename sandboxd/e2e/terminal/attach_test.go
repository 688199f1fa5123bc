package terminal_test

import (
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"syscall"
	"testing"

	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/sandboxd/e2e/harness"
)

// awaitTerminals waits until the list is want, which has "name:state:viewers" for each.
func awaitTerminals(t *testing.T, id, want string) {
	t.Helper()
	harness.Eventually(t, func() error {
		var list api.TerminalList
		harness.Must(t, json.Unmarshal([]byte(output(t, "terminals", id, "--json")), &list))
		var got []string
		for _, terminal := range list.Terminals {
			got = append(got, fmt.Sprintf("%s:%s:%d", terminal.Name, terminal.State, terminal.Viewers))
		}
		if strings.Join(got, " ") != want {
			return fmt.Errorf("the terminals are %q, not %q", got, want)
		}
		return nil
	})
}

func TestAShellOutlivesItsClientAndItsRecordingGoesOn(t *testing.T) {
	t.Parallel()
	id := create(t)
	sh(t, id, "mkfifo go done")
	first := open(t, "shell", id, "--name", "main", "--record", "first.cast")
	first.await(prompt)
	first.enter("kept=42; echo before-$kept; read _ <go; seq 100000; echo unwatched-$kept; echo >done")
	first.await("^before-42$")
	first.signal(syscall.SIGKILL)
	awaitTerminals(t, id, "main:running:0")
	sh(t, id, "echo >go; cat done")

	second := open(t, "shell", id, "--name", "main")
	second.await(`^unwatched-42\n.*` + prompt)
	second.signal(syscall.SIGHUP)
	second.await("^status 129, modes restored$")

	third := open(t, "shell", id, "--name", "main")
	third.await(prompt)
	third.tmux("kill-server")
	awaitTerminals(t, id, "main:running:0")

	last := open(t, "attach", id, "--record", "whole.cast")
	last.await(prompt)
	last.enter("echo after-$kept; exit 7")
	last.await("^status 7, modes restored$")
	cast, err := os.ReadFile(last.dir + "/whole.cast")
	harness.Must(t, err)
	contains(t, events(t, string(cast))["o"], "before-42", "\n1\r\n2\r\n", "unwatched-42", "after-42")
	equal(t, output(t, "recording", id, "main"), string(cast))
	contains(t, output(t, "terminals", id), "main", "ended", "100x30")

	_, stderr := expect(t, 125, ctl(t, "attach", id, "main"))
	contains(t, stderr, `no terminal "main" runs`)
	output(t, "recording", id, "main", "--delete")
	expect(t, 2, ctl(t, "recording", id, "main"))
}

func TestViewersShareATerminalAndLeaveItRunning(t *testing.T) {
	t.Parallel()
	id := create(t)
	owner := open(t, "shell", id)
	owner.await(prompt)
	partner, watcher := open(t, "attach", id), open(t, "attach", id, "--read-only")
	partner.await(prompt)
	watcher.await(prompt)
	watcher.enter("exit")
	partner.enter("echo shared-$((6*7))")
	for _, p := range []pane{owner, partner, watcher} {
		p.await("^shared-42$")
	}
	partner.press("C-]")
	watcher.press("C-c")
	for _, p := range []pane{partner, watcher} {
		p.await(`left the terminal running(.|\n)*^status 0, modes restored$`)
	}
	awaitTerminals(t, id, ":running:1")
	_, stderr := expect(t, 125, ctl(t, "attach", id, "--record", owner.dir+"/none.cast"))
	contains(t, stderr, "is not recorded")

	owner.signal(syscall.SIGTERM)
	owner.await("^status 143, modes restored$")
	awaitTerminals(t, id, "")
}

func TestATerminalIsClosedByItsName(t *testing.T) {
	t.Parallel()
	id := create(t)
	p := open(t, "shell", id, "--name", "main", "--detach-key", "ctrl-q")
	p.await(prompt)
	watcher := open(t, "attach", id, "main", "--read-only")
	watcher.await(prompt)
	p.press("C-q")
	p.await("^status 0, modes restored$")
	output(t, "terminals", id, "--close", "main")
	watcher.await(`the terminal was closed(.|\n)*^status 129`)
	expect(t, 2, ctl(t, "terminals", id, "--close", "main"))
	expect(t, 2, ctl(t, "recording", id, "../main"))
	expect(t, 125, ctl(t, "shell", id, "--name", "a/b"))
	expect(t, 125, ctl(t, "attach", id, "--detach-key", "q"))
}
