//go:build linux

// Package natstest runs real nats-server processes on loopback, for tests and benchmarks.
package natstest

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"github.com/nats-io/nats.go"
)

// BinEnv names the nats-server to run. The Makefile builds it from its Go module.
const BinEnv = "SANDBOXD_TEST_NATS"

// Server is one nats-server with JetStream. It keeps its port and its data over a Restart.
type Server struct {
	dir, address string
	process      *exec.Cmd
}

// Start runs a server that keeps its files below dir. config adds lines to its configuration.
func Start(ctx context.Context, dir, config string) (*Server, error) {
	addresses, err := freeAddresses(1)
	if err != nil {
		return nil, err
	}
	return start(ctx, dir, addresses[0], config)
}

// StartCluster runs three servers, and returns once they can make streams.
func StartCluster(ctx context.Context, dir, config string) (servers []*Server, err error) {
	const size = 3
	addresses, err := freeAddresses(2 * size)
	if err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			for _, s := range servers {
				s.Kill()
			}
		}
	}()
	routes := `"nats://` + strings.Join(addresses[size:], `", "nats://`) + `"`
	for i := range size {
		s, err := start(ctx, dir, addresses[i],
			fmt.Sprintf("server_name: n%d\ncluster { name: test, listen: %q, routes: [%s] }\n%s", i, addresses[size+i], routes, config))
		if err != nil {
			return servers, err
		}
		servers = append(servers, s)
	}
	return servers, await(ctx, func() error { return makeReplicatedStream(URLs(servers...)) })
}

func makeReplicatedStream(url string) error {
	conn, err := nats.Connect(url)
	if err != nil {
		return err
	}
	defer conn.Close()
	js, err := conn.JetStream(nats.MaxWait(500 * time.Millisecond))
	if err == nil {
		_, err = js.AddStream(&nats.StreamConfig{Name: "probe", Replicas: 3})
	}
	if err == nil {
		err = js.DeleteStream("probe")
	}
	return err
}

func start(ctx context.Context, dir, address, config string) (_ *Server, err error) {
	s := &Server{address: address}
	if s.dir, err = os.MkdirTemp(dir, "nats-"); err != nil {
		return nil, err
	}
	text := fmt.Sprintf("listen: %q\nlog_file: %q\n%s\n", address, s.LogPath(), config)
	if err := os.WriteFile(filepath.Join(s.dir, "config"), []byte(text), 0o600); err != nil {
		return nil, err
	}
	return s, s.Restart(ctx)
}

// freeAddresses holds all the ports at once, so that they differ.
func freeAddresses(count int) (addresses []string, _ error) {
	for range count {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			return nil, err
		}
		defer func() { _ = listener.Close() }()
		addresses = append(addresses, listener.Addr().String())
	}
	return addresses, nil
}

// URLs lists servers for a client.
func URLs(servers ...*Server) string {
	var urls []string
	for _, s := range servers {
		urls = append(urls, "nats://"+s.address)
	}
	return strings.Join(urls, ",")
}

// LogPath is the server's log.
func (s *Server) LogPath() string { return filepath.Join(s.dir, "log") }

// PID is that of a server that runs.
func (s *Server) PID() int { return s.process.Process.Pid }

// Kill ends the server with SIGKILL, if it runs.
func (s *Server) Kill() {
	if s.process != nil {
		_, _ = s.process.Process.Kill(), s.process.Wait()
		s.process = nil
	}
}

// Restart kills the server if it runs, and returns once the new one accepts connections.
func (s *Server) Restart(ctx context.Context) error {
	s.Kill()
	binary := os.Getenv(BinEnv)
	if binary == "" {
		return errors.New(BinEnv + " names no nats-server: run make test-fleet or make bench")
	}
	process := exec.Command(binary, "--jetstream", "--store_dir", s.dir, "--config", filepath.Join(s.dir, "config"))
	process.Stderr, process.SysProcAttr = os.Stderr, &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	if err := process.Start(); err != nil {
		return err
	}
	s.process = process
	err := await(ctx, func() error {
		conn, err := net.Dial("tcp", s.address)
		if err != nil {
			return err
		}
		return conn.Close()
	})
	if err != nil {
		s.Kill()
	}
	return err
}

func await(ctx context.Context, ready func() error) error {
	for deadline := time.Now().Add(30 * time.Second); ; time.Sleep(10 * time.Millisecond) {
		if err := ready(); err == nil {
			return nil
		} else if ctx.Err() != nil || time.Now().After(deadline) {
			return fmt.Errorf("wait for nats-server: %w", errors.Join(ctx.Err(), err))
		}
	}
}
