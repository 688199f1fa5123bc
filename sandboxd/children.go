package main

import (
	"net"
	"os"

	"golang.org/x/sys/unix"

	"github.com/sandboxd/sandboxd/sandboxd/internal/loader"
	"github.com/sandboxd/sandboxd/sandboxd/internal/monitor/protocol"
	"github.com/sandboxd/sandboxd/sandboxd/internal/monitor/wire"
	"github.com/sandboxd/sandboxd/sandboxd/internal/run/rpc"
	"github.com/sandboxd/sandboxd/sandboxd/internal/server/confine"
	"github.com/sandboxd/sandboxd/sandboxd/internal/server/daemon"
)

// load is the loader process.
func load(opts options) error {
	plan, err := loader.Load(opts.Flags)
	if err != nil {
		plan = protocol.Plan{Failure: err.Error()}
	}
	return wire.Write(os.Stdout, plan)
}

// serve is the server process. It never closes its socket: to the monitor, that means that it has exited.
func serve() error {
	_ = os.WriteFile("/proc/self/comm", []byte(protocol.ServerName), 0) // Or ps shows "exe".
	socket, err := net.FileConn(os.Stdout)
	if err != nil {
		return err
	}
	// A stray print must not reach the monitor.
	if err := unix.Dup3(unix.Stderr, unix.Stdout, 0); err != nil {
		return os.NewSyscallError("dup3", err)
	}
	// Work that fails for want of the monitor must not be recorded as failed. The next daemon does it again.
	client := rpc.NewClient(socket.(*net.UnixConn), func() { exitOn(rpc.ErrGone) })
	return daemon.Run(client, confine.Process, buildVersion())
}
