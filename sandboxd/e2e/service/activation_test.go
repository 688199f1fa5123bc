package service_test

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/sandboxd/e2e/harness"
)

// activate prepares a daemon that gets socket as systemd would pass it.
func (m *manager) activate(socket *os.File) *exec.Cmd {
	ctx, cancel := context.WithTimeout(m.t.Context(), 2*harness.Patience())
	m.t.Cleanup(cancel)
	cmd := exec.CommandContext(ctx, "sh", "-c", `LISTEN_PID=$$ exec "$@"`, "sh",
		binary(m.t), "--config", m.config, "--state-dir", filepath.Join(m.dir, "state"))
	cmd.Env = append(os.Environ(), "LISTEN_FDS=1", "NOTIFY_SOCKET="+m.notify.LocalAddr().String())
	cmd.ExtraFiles = []*os.File{socket}
	return cmd
}

// request sends a request at once, and returns a function that waits for the reply.
func request(t *testing.T, conn net.Conn, line, body string) func() string {
	t.Helper()
	harness.Must(t, conn.SetDeadline(time.Now().Add(harness.Patience())))
	_, err := fmt.Fprintf(conn, "%s HTTP/1.1\r\nHost: x\r\nContent-Length: %d\r\n\r\n%s", line, len(body), body)
	harness.Must(t, err)
	return func() string {
		t.Helper()
		reply, err := http.ReadResponse(bufio.NewReader(conn), nil)
		harness.Must(t, err)
		text, err := io.ReadAll(reply.Body)
		harness.Must(t, errors.Join(err, reply.Body.Close()))
		return reply.Status + " " + string(text)
	}
}

func dial(t *testing.T, socket string) net.Conn {
	t.Helper()
	conn, err := net.Dial("unix", socket)
	harness.Must(t, err)
	t.Cleanup(func() { _ = conn.Close() })
	return conn
}

func TestClientsWaitInAnInheritedSocketAcrossARestart(t *testing.T) {
	onHostOnly(t)
	m := newManager(t, "")
	path := filepath.Join(m.dir, "api.sock")
	listener, err := net.ListenUnix("unix", &net.UnixAddr{Name: path})
	harness.Must(t, err)
	socket, err := listener.File()
	harness.Must(t, err)
	defer func() { _, _ = socket.Close(), listener.Close() }()

	open := dial(t, path)
	early := request(t, open, "GET /v1/status", "")
	first := m.activate(socket)
	harness.Must(t, first.Start())
	m.await("READY=1")
	wantText(t, early(), "200 OK", `"ready":true`)
	wantNothingPassedOn(t, first.Process.Pid, socket)

	held := request(t, dial(t, path), "POST /v1/runs", `{"argv":["sleep","600"],"tenant":"held","limits":{"wall_ms":600000}}`)
	harness.Eventually(t, func() error {
		// Warm caches may be keeping the other cores busy.
		if status := request(t, open, "GET /v1/status", "")(); !strings.Contains(status, `"busy":true,"tenant":"held"`) {
			return errors.New(status)
		}
		return nil
	})
	harness.Must(t, first.Process.Signal(syscall.SIGTERM))
	m.await("STOPPING=1")
	queued := request(t, dial(t, path), "POST /v1/runs", `{"argv":["echo","next"]}`)
	wantText(t, request(t, open, "GET /v1/status", "")(), "200 OK", `"ready":false`)
	harness.Must(t, first.Process.Signal(syscall.SIGTERM))
	wantText(t, held(), `"status":"cancelled"`)
	harness.Must(t, first.Wait())

	between := request(t, dial(t, path), "GET /v1/status", "")
	second := m.activate(socket)
	harness.Must(t, second.Start())
	wantText(t, queued(), `"status":"ok"`, `next\n`)
	wantText(t, between(), `"ready":true`)
	harness.Must(t, second.Process.Signal(syscall.SIGTERM))
	harness.Must(t, second.Wait())
}

func wantNothingPassedOn(t *testing.T, daemon int, socket *os.File) {
	t.Helper()
	inherited, err := socket.Stat()
	harness.Must(t, err)
	children := 0
	processes, _ := filepath.Glob("/proc/[0-9]*") // The pattern is well formed.
	for _, dir := range processes {
		// A process that has gone meanwhile reads as empty.
		if status, _ := os.ReadFile(dir + "/status"); !strings.Contains(string(status), fmt.Sprintf("\nPPid:\t%d\n", daemon)) {
			continue
		}
		children++
		if env, _ := os.ReadFile(dir + "/environ"); strings.Contains(string(env), "NOTIFY_SOCKET") || strings.Contains(string(env), "LISTEN_") {
			t.Errorf("%s has the environment %q", dir, env)
		}
		name, _ := os.ReadFile(dir + "/comm")
		descriptors, _ := filepath.Glob(dir + "/fd/*")
		for _, fd := range descriptors {
			if info, err := os.Stat(fd); err == nil && os.SameFile(info, inherited) && string(name) != "sandboxd-server\n" {
				t.Errorf("%s is the daemon's socket", fd)
			}
		}
	}
	if children == 0 {
		t.Error("the daemon has no child to look at")
	}
}

func TestAnInheritedTCPSocketIsRefused(t *testing.T) {
	onHostOnly(t)
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	harness.Must(t, err)
	socket, err := listener.File()
	harness.Must(t, err)
	defer func() { _, _ = socket.Close(), listener.Close() }()
	m := newManager(t, "")
	output, err := m.activate(socket).CombinedOutput()
	if err == nil {
		t.Error("the daemon exited with success")
	}
	wantText(t, string(output), "ListenStream= must be a path")
	wantText(t, m.await("STATUS=Failed"), "tcp")
}

func TestTheWatchdogIsFedOnlyWhileTheDaemonAnswers(t *testing.T) {
	onHostOnly(t)
	m := newManager(t, "")
	d := m.start("WATCHDOG_USEC=400000")
	held, _ := d.Hold(t, d.Load(t, "pause", api.Limits{CPUs: min(d.Status(t).Cores.Total, 64)}))
	m.discard()
	m.await("WATCHDOG=1")
	m.await("WATCHDOG=1")
	held.Disconnect()

	harness.Must(t, os.Rename(d.Socket(), d.Socket()+".away"))
	harness.Eventually(t, func() error {
		if !strings.Contains(d.Log(), "the watchdog is not fed") {
			return errors.New("no probe has failed")
		}
		return nil
	})
	m.discard()
	if message, err := m.next(300 * time.Millisecond); err == nil {
		t.Errorf("a daemon that nobody can reach sent %q", message)
	}
	harness.Must(t, os.Rename(d.Socket()+".away", d.Socket()))
	m.await("WATCHDOG=1")
}
