package main

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
)

// startGateway puts the sandboxctl beside this executable in front of the daemon, and
// returns a client of its go-judge API.
func (b *bench) startGateway() (*goJudge, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	cmd := exec.Command(filepath.Join(filepath.Dir(self), "sandboxctl"), "gateway", "--socket", b.sandboxd.Socket(), "--listen", "127.0.0.1:0")
	stderr, err := cmd.StderrPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		return nil, fmt.Errorf("start the gateway: %w", err)
	}
	b.undo.add(func() error {
		_ = cmd.Process.Signal(syscall.SIGTERM) // An interrupt may have ended it already.
		_ = cmd.Wait()
		return nil
	})
	notes := bufio.NewReader(stderr)
	line, _ := notes.ReadString('\n')
	go func() { _, _ = io.Copy(os.Stderr, notes) }()
	_, text, _ := strings.Cut(strings.TrimSpace(line), "http://")
	address, err := loopback(text)
	if err != nil {
		return nil, fmt.Errorf("the gateway did not start: %q", line)
	}
	return newGoJudge(nameGateway, address, b.undo), nil
}
