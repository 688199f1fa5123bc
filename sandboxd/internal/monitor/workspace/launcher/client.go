package launcher

import (
	"context"
	"errors"
	"io"
	"os"

	"golang.org/x/sys/unix"

	"github.com/sandboxd/sandboxd/isolate/helper"
	"github.com/sandboxd/sandboxd/sandboxd/internal/monitor/wire"
)

// Spawner is the daemon's side of the spawner process. It is safe for concurrent use, and
// its Close waits for every workspace.
type Spawner struct{ helper.Process }

// NewSpawner takes the file whose locks lease the UIDs.
func NewSpawner(claims *os.File) *Spawner {
	return &Spawner{helper.Process{
		Name: spawnerName, Env: []string{oneThread}, SocketType: unix.SOCK_STREAM,
		Claims: claims, Stderr: os.Stderr, Binary: helper.SealedSelf,
	}}
}

// spawn asks for a launcher. Without CPUs it gets the daemon's.
type spawn struct {
	Socket *os.File
	CPUs   []int
}

// order is the only message to a launcher. With a Blank it asks for a file system in that.
type order struct {
	Plan    Plan
	Files   Files
	Blank   *os.File
	Options []string
}

// reply is a launcher's only message.
type reply struct {
	Launched Launched
	Failure  string
	Errno    unix.Errno
}

func (r *reply) Error() string { return r.Failure }
func (r *reply) Unwrap() error { return r.Errno }

// Launch returns once init has been executed. If it fails, the caller must kill what the cgroup holds.
func (s *Spawner) Launch(ctx context.Context, plan Plan, files Files) (Launched, error) {
	return s.ask(ctx, order{Plan: plan, Files: files})
}

// Mkfs is a disk.Mkfs.
func (s *Spawner) Mkfs(ctx context.Context, file *os.File, options []string) error {
	_, err := s.ask(ctx, order{Blank: file, Options: options})
	return err
}

// ask does not give up on a launcher that has started, which would go on making cgroups and holding the disk.
func (s *Spawner) ask(ctx context.Context, o order) (Launched, error) {
	if err := ctx.Err(); err != nil {
		return Launched{}, err
	}
	conn, theirs, err := wire.Pair(unix.SOCK_STREAM)
	if err != nil {
		return Launched{}, err
	}
	defer func() { _ = conn.Close() }()
	err = s.Send(func(spawner *os.File) error { return wire.Write(spawner, spawn{theirs, o.Plan.CPUs}) })
	if helper.CloseAll(theirs); err != nil {
		return Launched{}, err
	}
	writeErr := wire.Write(conn, o)
	r, err := wire.Read[reply](conn)
	if err != nil {
		return Launched{}, errors.Join(errors.New("the workspace's launcher died"), writeErr, err)
	}
	// The spawner holds the other end until it has reaped the launcher, whose mounts have gone by then.
	if _, err = wire.Read[wire.None](conn); r.Failure != "" {
		return Launched{}, &r
	} else if err != io.EOF {
		helper.CloseAll(r.Launched.Init)
		return Launched{}, errors.Join(errors.New("the workspace's launcher did not end"), err)
	}
	return r.Launched, nil
}
