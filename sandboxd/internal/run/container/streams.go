package container

import (
	"errors"
	"io"
	"os"
	"sync"
	"time"

	"golang.org/x/sys/unix"
	"golang.org/x/time/rate"

	"github.com/sandboxd/sandboxd/client/api"
)

const (
	// chunkBytes empties a pipe of the usual size in one read.
	chunkBytes = 64 << 10
	dropBytes  = 32 << 10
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
	input    *endpoint
	outputs  []*endpoint
	terminal bool
	pace     *pace
	delivery sync.WaitGroup
	ended    chan struct{}
}

// newStreams takes over the files of a protocol.Command. The result must be closed after an error.
func newStreams(files []*os.File, pace *pace) (s *streams, err error) {
	s = &streams{terminal: len(files) == 1, pace: pace, ended: make(chan struct{})}
	if s.terminal {
		files = append(files, files[0])
	}
	ends := make([]*endpoint, len(files))
	for i, file := range files {
		var failure error
		ends[i], failure = newEndpoint(file)
		err = errors.Join(err, failure)
	}
	s.input, s.outputs = ends[0], ends[1:]
	return s, err
}

func (s *streams) close() {
	_ = s.input.Close()
	for _, output := range s.outputs {
		_ = output.Close()
	}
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
	return withDescriptor(s.input.file, func(fd int) error {
		return unix.IoctlSetWinsize(fd, unix.TIOCSWINSZ, &unix.Winsize{Row: size.Rows, Col: size.Columns})
	})
}

func (s *streams) start(writers ...io.Writer) {
	for i, output := range s.outputs {
		s.delivery.Go(func() { s.deliver(output, writers[i]) })
	}
}

// finish follows the end of the main process, all of whose output is in the kernel by now.
func (s *streams) finish() {
	for _, output := range s.outputs {
		output.interrupt()
	}
	close(s.ended)
	s.delivery.Wait()
	// For a terminal this is the hang-up. It must not come sooner, since a
	// program may close all its descriptors and go on.
	_ = s.input.Close()
	if s.terminal {
		s.close()
	}
}

func (s *streams) deliver(output *endpoint, to io.Writer) {
	buf := make([]byte, chunkBytes)
	write := func(n int) {
		if n > 0 && to != nil {
			if _, err := to.Write(buf[:n]); err != nil {
				to = nil
			}
		}
	}
	for {
		throttle(s.pace.deliveries)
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
	output.resume()
	n, err := 0, error(nil)
	for total := 0; total < flushBytes && err == nil; total += n {
		n, err = output.readNow(buf)
		write(n)
	}
	if !s.terminal {
		s.linger(output, err == io.EOF)
	}
}

// linger discards what background processes write. Closing the pipe would kill them with SIGPIPE.
func (s *streams) linger(output *endpoint, ended bool) {
	if ended {
		_ = output.Close()
		return
	}
	select {
	case s.pace.lingering <- struct{}{}:
	default:
		_ = output.Close()
		return
	}
	go func() {
		for buf := make([]byte, dropBytes); ; time.Sleep(lingerPause) {
			throttle(s.pace.drops)
			if _, err := output.Read(buf); err != nil {
				break
			}
		}
		_ = output.Close()
		<-s.pace.lingering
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

// No limit of a container covers the daemon's work on its output, so the reads are paced.
// A command that writes faster waits, and its small writes are read together.
const (
	deliveriesPerSecond = 2000
	dropsPerSecond      = 500
)

// pace is shared by all the streams of a container.
type pace struct {
	// Background processes have a limiter of their own, so that they hold up no terminal.
	deliveries, drops *rate.Limiter
	// lingering has an entry for each pipe that is drained after its command has ended.
	lingering chan struct{}
}

func newPace() *pace {
	return &pace{
		deliveries: rate.NewLimiter(deliveriesPerSecond, deliveriesPerSecond),
		drops:      rate.NewLimiter(dropsPerSecond, dropsPerSecond),
		lingering:  make(chan struct{}, maxLingering),
	}
}

// throttle waits until the limiter allows a read. Few readers share it, so the wait is short
// and needs no way to be cancelled.
func throttle(reads *rate.Limiter) { time.Sleep(reads.Reserve().Delay()) }
