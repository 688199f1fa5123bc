//go:build linux

// Package privatetest gives tests the project's real executables.
//
//	d, err := privatetest.Start(ctx, private.Options{})
//	...
//	ctl, err := privatetest.Binary("sandboxctl")
package privatetest

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"

	"github.com/sandboxd/sandboxd/client"
	"github.com/sandboxd/sandboxd/client/private"
)

// BinEnv names a folder of executables that were built beforehand, for tests
// that run where Go is not at hand: under sudo, or in a virtual machine.
const BinEnv = "SANDBOXD_TEST_BIN"

// Binary returns the absolute path of "sandboxd" or "sandboxctl": the one in
// $SANDBOXD_TEST_BIN, or else one that it builds into .cache/testbin in the
// module's root. Several processes may call it at once.
func Binary(name string) (string, error) {
	path, err := locate(name)
	if err != nil {
		return "", fmt.Errorf("get the test binary %s: %w", name, err)
	}
	return path, nil
}

// Start is private.Start with the daemon that Binary returns.
func Start(ctx context.Context, opts private.Options) (_ *private.Daemon, err error) {
	if os.Geteuid() != 0 {
		return nil, errors.New("these tests start a daemon, which needs root: run make test")
	}
	if opts.Binary, err = Binary("sandboxd"); err != nil {
		return nil, err
	}
	return private.Start(ctx, opts)
}

// Main is for TestMain. It calls run, which is m.Run, with a daemon that
// client.New("") and child processes find.
func Main(run func() int) {
	daemon, err := Start(context.Background(), private.Options{})
	if err != nil {
		log.Fatal(err)
	}
	if err = os.Setenv(client.SocketEnv, daemon.Socket()); err == nil {
		run()
	}
	if err := errors.Join(err, daemon.Stop()); err != nil {
		log.Fatal(err)
	}
}

func locate(name string) (string, error) {
	if dir := os.Getenv(BinEnv); dir != "" {
		path, err := filepath.Abs(filepath.Join(dir, name))
		if err != nil {
			return "", err
		}
		return exec.LookPath(path)
	}
	switch name {
	case "sandboxd":
		return build(name, "./sandboxd")
	case "sandboxctl":
		return build(name, "./client/cmd/sandboxctl")
	default:
		return "", errors.New("only sandboxd and sandboxctl can be built")
	}
}

func build(name, pkg string) (string, error) {
	root, err := moduleRoot()
	if err != nil {
		return "", err
	}
	dir := filepath.Join(root, ".cache", "testbin")
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return "", err
	}
	lock, err := os.Create(filepath.Join(dir, name+".lock"))
	if err != nil {
		return "", err
	}
	defer func() { _ = lock.Close() }()
	if err := syscall.Flock(int(lock.Fd()), syscall.LOCK_EX); err != nil {
		return "", fmt.Errorf("lock %s: %w", lock.Name(), err)
	}

	// go build may copy into its target, which another test could be about to
	// execute. So it builds under a second name, which it leaves alone when that
	// is up to date and unlinks otherwise, and a rename publishes the result.
	path := filepath.Join(dir, name)
	built, link := path+".built", path+".link"
	cmd := exec.Command("go", "build", "-buildvcs=false", "-o", built, pkg)
	cmd.Dir = root
	if out, err := cmd.CombinedOutput(); err != nil {
		return "", fmt.Errorf("go build %s: %w\n%s", pkg, err, out)
	}
	_ = os.Remove(link) // a rename onto the same file leaves it behind
	if err := os.Link(built, link); err != nil {
		return "", err
	}
	return path, os.Rename(link, path)
}

func moduleRoot() (string, error) {
	dir, err := os.Getwd()
	if err != nil {
		return "", err
	}
	for ; dir != "/"; dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "go.mod")); err == nil {
			return dir, nil
		}
	}
	return "", fmt.Errorf("no go.mod above the working directory: set %s", BinEnv)
}
