package monitor

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"sync"

	"golang.org/x/sys/unix"

	"github.com/sandboxd/sandboxd/isolate"
	"github.com/sandboxd/sandboxd/isolate/helper"
	"github.com/sandboxd/sandboxd/sandboxd/internal/monitor/inspect"
	"github.com/sandboxd/sandboxd/sandboxd/internal/monitor/protocol"
)

const maxListed = 1 << 16

type user struct{ *isolate.User }

func (u user) Release() error {
	u.User.Release()
	return nil
}

func (m *Monitor) leaseUser(context.Context, protocol.LeaseUser) (protocol.Handle, error) {
	leased, err := m.UIDs.Lease()
	if err != nil {
		return 0, err
	}
	return m.Handles.Add(user{leased})
}

// box makes the requests for one box take turns, whatever order the server sends them in.
type box struct {
	inner *isolate.Box
	// first is the process that becomes the program.
	first int

	mu       sync.Mutex
	released bool
}

func (b *box) use(do func() error) error {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.released {
		return errors.New("the box has been released")
	}
	return do()
}

func (b *box) Release() error {
	return b.use(func() error {
		b.released = true
		b.inner.Close()
		return nil
	})
}

func (b *box) Network() (namespace *os.File, err error) {
	err = b.use(func() error {
		namespace, err = b.inner.Network()
		return err
	})
	return namespace, err
}

// fill takes a box, and returns it with the user and the files that belong in it.
func (m *Monitor) fill(ctx context.Context, q protocol.Take) (_ *box, owner user, files []isolate.File, err error) {
	if q.User != 0 {
		owner, err = Find[user](&m.Handles, q.User)
	}
	for i := 0; i < len(q.Files) && err == nil; i++ {
		f := q.Files[i]
		file := isolate.File{Name: f.Name, Executable: f.Executable}
		if f.Shared {
			file.Shared, err = f.From, m.checkFile(f.From, unix.S_IFDIR)
		} else if f.From == nil {
			file.Content = bytes.NewReader(f.Data)
		} else if file.Content, err = f.From, m.checkFile(f.From, unix.S_IFREG); err == nil {
			_, err = f.From.Seek(0, io.SeekStart)
		}
		files = append(files, file)
	}
	if err != nil {
		return nil, owner, nil, err
	}
	b := new(box)
	err = m.withKind(q.Kind, func(_ *Setup, kind isolate.Kind) (err error) {
		if b.inner, err = m.Pool.Take(ctx, kind); err != nil {
			return fmt.Errorf("take a box: %w", err)
		}
		return nil
	})
	return b, owner, files, err
}

func (m *Monitor) take(ctx context.Context, q protocol.Take) (protocol.Handle, error) {
	b, owner, files, err := m.fill(ctx, q)
	if err != nil {
		return 0, err
	}
	if err := b.inner.Place(owner.User, files); err != nil {
		return 0, errors.Join(err, b.Release())
	}
	if threads := b.threads(); len(threads) > 0 {
		b.first = threads[0]
	}
	return m.Handles.Add(b)
}

// collect separates what is the program's doing from our own failures.
func (m *Monitor) collect(handle protocol.Handle, do func(*isolate.Box, *protocol.Collected) error) (c protocol.Collected, err error) {
	b, err := Find[*box](&m.Handles, handle)
	if err == nil {
		err = b.use(func() error { return do(b.inner, &c) })
	}
	if errors.As(err, &c.Fault) {
		return c, nil
	}
	return c, err
}

func (m *Monitor) openFile(_ context.Context, q protocol.Open) (protocol.Collected, error) {
	return m.collect(q.Box, func(b *isolate.Box, c *protocol.Collected) (err error) {
		c.File, err = b.Open(q.Name)
		return err
	})
}

func (m *Monitor) listFiles(_ context.Context, q protocol.List) (protocol.Collected, error) {
	return m.collect(q.Box, func(b *isolate.Box, c *protocol.Collected) (err error) {
		c.Names, err = b.List(q.Dir, min(max(q.Limit, 0), maxListed))
		return err
	})
}

// listen binds as root, since a forwarded port may be a low one.
func (m *Monitor) listen(_ context.Context, q protocol.Listen) (*os.File, error) {
	in, err := Find[networked](&m.Handles, q.In)
	if err != nil {
		return nil, err
	}
	namespace, err := in.Network()
	if err != nil {
		return nil, err
	}
	defer helper.CloseAll(namespace)
	fd, err := isolate.SocketIn(namespace)
	if err != nil {
		return nil, err
	}
	if err := unix.Bind(fd, &unix.SockaddrInet4{Addr: [4]byte{127, 0, 0, 1}, Port: int(q.Port)}); err != nil {
		return nil, errors.Join(os.NewSyscallError("bind", err), unix.Close(fd))
	}
	return os.NewFile(uintptr(fd), "listener"), nil
}

// threads needs no turn. With none, nothing can be proved about the box.
func (b *box) threads() []int {
	ids, _ := b.inner.Threads()
	return ids
}

func look[R any](m *Monitor, handle protocol.Handle, at func(*box) R) (seen R, err error) {
	b, err := Find[*box](&m.Handles, handle)
	if err == nil {
		seen = at(b)
	}
	return seen, err
}

func (m *Monitor) sleepers(_ context.Context, q protocol.Sleepers) ([]protocol.Sleeper, error) {
	return look(m, q.Box, func(b *box) []protocol.Sleeper { return inspect.Sleepers(b.threads()) })
}

func (m *Monitor) waits(_ context.Context, q protocol.Waits) ([]protocol.Wait, error) {
	return look(m, q.Box, func(b *box) []protocol.Wait { return inspect.Waits(b.threads(), b.first, q.Timers) })
}

func (m *Monitor) holds(_ context.Context, q protocol.Holds) (protocol.Hold, error) {
	return look(m, q.Box, func(b *box) protocol.Hold { return inspect.Holds(b.threads, q) })
}
