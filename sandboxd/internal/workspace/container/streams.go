package container

import (
	"errors"
	"io"
	"net"
	"os"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/sandboxd/internal/workspace/message"
)

const (
	chunkBytes = 32 << 10
	// flushBytes is the most that a pipe can hold without a capability, by default.
	flushBytes = 1 << 20
	// maxLingering bounds the pipes of a container that are drained for background
	// processes. Those that come later get SIGPIPE when they write.
	maxLingering = 256
	// lingerPause keeps a process that writes without end from keeping the daemon busy.
	lingerPause = 20 * time.Millisecond
)

// streams are the daemon's ends of a command's pipes, or of its terminal.
type streams struct {
	input     *os.File
	outputs   []*os.File
	terminal  bool
	lingering chan struct{}
	delivery  sync.WaitGroup
	ended     chan struct{}
}

// openStreams also returns the command's ends, which belong to its user so
// that it can open them again as /dev/stdout.
func (c *Container) openStreams(terminal *api.TerminalSize) (s *streams, theirs [3]*os.File, err error) {
	c.files.RLock()
	defer c.files.RUnlock()
	if c.destroyed {
		return nil, theirs, net.ErrClosed
	}
	s = &streams{terminal: terminal != nil, lingering: c.lingering, ended: make(chan struct{})}
	if terminal != nil {
		s.input, theirs[0], err = openTerminal(c.handles.Terminals, *terminal)
		s.outputs, theirs[1], theirs[2] = []*os.File{s.input}, theirs[0], theirs[0]
	} else {
		var errs [3]error
		s.outputs = make([]*os.File, 2)
		theirs[0], s.input, errs[0] = os.Pipe()
		s.outputs[0], theirs[1], errs[1] = os.Pipe()
		s.outputs[1], theirs[2], errs[2] = os.Pipe()
		err = errors.Join(errs[:]...)
	}
	for _, f := range theirs {
		if err == nil {
			err = errors.Join(f.Chown(int(c.ids().Host(c.userID())), -1), unix.SetNonblock(int(f.Fd()), false))
		}
	}
	if err != nil {
		s.close()
		message.CloseAll(theirs[:]...)
		return nil, [3]*os.File{}, err
	}
	return s, theirs, nil
}

func (s *streams) close() {
	message.CloseAll(s.input)
	message.CloseAll(s.outputs...)
}

type keepOpen struct{ io.Writer }

func (keepOpen) Close() error { return nil }

func (s *streams) stdin() io.WriteCloser {
	if s.terminal {
		return keepOpen{s.input}
	}
	return s.input
}

func (s *streams) resize(size api.TerminalSize) error {
	if !s.terminal {
		return nil
	}
	return resizeTerminal(s.input, size)
}

func (s *streams) start(writers ...io.Writer) {
	for i, output := range s.outputs {
		s.delivery.Go(func() { s.deliver(output, writers[i]) })
	}
}

// finish follows the end of the main process, all of whose output is in the kernel by now.
func (s *streams) finish() {
	for _, output := range s.outputs {
		_ = output.SetReadDeadline(time.Now()) // fails if it has been closed at its end
	}
	close(s.ended)
	s.delivery.Wait()
	// For a terminal this is the hang-up. It must not come sooner, since a
	// program may close all its descriptors and go on.
	message.CloseAll(s.input)
}

func (s *streams) deliver(output *os.File, to io.Writer) {
	buf := make([]byte, chunkBytes)
	write := func(n int) {
		if n > 0 && to != nil {
			if _, err := to.Write(buf[:n]); err != nil {
				to = nil
			}
		}
	}
	for {
		n, err := output.Read(buf)
		write(n)
		if s.terminal && errors.Is(err, unix.EIO) {
			// Nobody has it open, but /dev/tty can open it again.
			select {
			case <-s.ended:
			case <-time.After(lingerPause):
			}
		} else if err != nil {
			break
		}
	}
	_ = output.SetReadDeadline(time.Time{})
	n, err := 0, error(nil)
	for total := 0; total < flushBytes && err == nil; total += n {
		n, err = readNow(output, buf)
		write(n)
	}
	if !s.terminal {
		s.linger(output, err == io.EOF)
	}
}

// readNow does not wait for data.
func readNow(f *os.File, buf []byte) (n int, err error) {
	err = withDescriptor(f, func(fd int) (err error) {
		n, err = unix.Read(fd, buf)
		return err
	})
	if n == 0 && err == nil {
		err = io.EOF
	}
	return max(n, 0), err
}

// linger drops what background processes write, which closing the pipe would kill.
func (s *streams) linger(output *os.File, ended bool) {
	if ended {
		message.CloseAll(output)
		return
	}
	select {
	case s.lingering <- struct{}{}:
	default:
		message.CloseAll(output)
		return
	}
	go func() {
		for buf := make([]byte, chunkBytes); ; time.Sleep(lingerPause) {
			if _, err := output.Read(buf); err != nil {
				break
			}
		}
		message.CloseAll(output)
		<-s.lingering
	}()
}

// withDescriptor keeps f from being closed while use has its number.
func withDescriptor(f *os.File, use func(fd int) error) error {
	raw, err := f.SyscallConn()
	if err != nil {
		return err
	}
	if closed := raw.Control(func(fd uintptr) { err = use(int(fd)) }); closed != nil {
		return closed
	}
	return err
}
