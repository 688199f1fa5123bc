//go:build linux

package private_test

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/sandboxd/sandboxd/client"
	"github.com/sandboxd/sandboxd/client/private"
	"github.com/sandboxd/sandboxd/client/private/privatetest"
)

// parentEnv makes the test binary a parent that starts a daemon in the folder
// named, prints its pid, and waits to be killed.
const parentEnv = "PRIVATE_TEST_PARENT"

func TestMain(m *testing.M) {
	if dir := os.Getenv(parentEnv); dir != "" {
		d, err := privatetest.Start(context.Background(), private.Options{Dir: dir})
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println(d.PID())
		_, _ = os.Stdin.Read(make([]byte, 1))
		return
	}
	m.Run()
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func start(t *testing.T, opts private.Options) (*private.Daemon, *client.Client) {
	t.Helper()
	d, err := privatetest.Start(t.Context(), opts)
	check(t, err)
	c := client.New(d.Socket())
	t.Cleanup(func() {
		c.Close()
		check(t, d.Stop())
	})
	return d, c
}

func TestStopLeavesNoProcessAndNoFolder(t *testing.T) {
	var logged strings.Builder
	d, c := start(t, private.Options{Log: &logged})
	if status, err := c.Status(t.Context()); err != nil || !status.Ready {
		t.Fatalf("status %+v, %v", status, err)
	}
	if group, err := syscall.Getpgid(d.PID()); err != nil || group == syscall.Getpgrp() {
		t.Errorf("the daemon would get our Ctrl-C: process group %d, %v", group, err)
	}
	check(t, d.Stop())
	if _, err := os.Stat(filepath.Dir(d.Socket())); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("the folder is left: %v", err)
	}
	if alive(d.PID()) || !strings.Contains(logged.String(), "ready") {
		t.Errorf("alive: %v; log: %q", alive(d.PID()), logged.String())
	}
}

func TestARestartInTheSameDirFindsItsState(t *testing.T) {
	opts := private.Options{Dir: t.TempDir()}
	d, c := start(t, opts)
	file, err := c.Upload(t.Context(), strings.NewReader("kept"))
	check(t, err)
	if _, err := privatetest.Start(t.Context(), opts); err == nil || !strings.Contains(err.Error(), "already listens") {
		t.Errorf("a second daemon in the folder: %v", err)
	}
	check(t, d.Kill())
	_, c = start(t, opts)
	_, err = c.Stat(t.Context(), file.ID)
	check(t, err)
}

func TestADaemonThatRefusesToStartIsQuoted(t *testing.T) {
	config := filepath.Join(t.TempDir(), "config.toml")
	check(t, os.WriteFile(config, []byte("misspelt_key = 1\n"), 0o600))
	_, err := privatetest.Start(t.Context(), private.Options{Config: config})
	if err == nil || !strings.Contains(err.Error(), "misspelt_key") {
		t.Errorf("got %v", err)
	}
}

func TestAKilledParentTakesItsDaemonAlong(t *testing.T) {
	dir := t.TempDir()
	parent := exec.CommandContext(t.Context(), "/proc/self/exe")
	parent.Env, parent.Stderr = append(os.Environ(), parentEnv+"="+dir), os.Stderr
	_, err := parent.StdinPipe()
	check(t, err)
	stdout, err := parent.StdoutPipe()
	check(t, err)
	check(t, parent.Start())
	var pid int
	_, err = fmt.Fscanln(bufio.NewReader(stdout), &pid)
	check(t, errors.Join(err, parent.Process.Kill()))
	_ = parent.Wait()

	for deadline := time.Now().Add(time.Minute); alive(pid); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("daemon %d outlived its parent", pid)
		}
	}
	if _, err := os.Stat(filepath.Join(dir, "sandboxd.sock")); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("the daemon did not shut down cleanly, for its socket is left: %v", err)
	}
}

// alive does not count a zombie: a container's init may never reap an orphan.
func alive(pid int) bool {
	stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	return err == nil && !strings.Contains(string(stat), ") Z ")
}
