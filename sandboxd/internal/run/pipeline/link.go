package pipeline

import (
	"errors"
	"fmt"
	"io"
	"os"
	"strconv"
	"sync"

	"golang.org/x/sys/unix"

	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/sandboxd/internal/run/boxes"
	"github.com/sandboxd/sandboxd/sandboxd/internal/run/runner"
)

// bufferBytes is what a pipe holds unless a program enlarges it.
const bufferBytes = 64 << 10

// pipe has the daemon's copies of both ends of one pipe.
type pipe struct {
	r, w *os.File
	// name is what a descriptor of it links to in /proc.
	name string
}

func openPipe(monitor *boxes.Monitor) (*pipe, error) {
	r, w, err := monitor.Pipe()
	if err != nil {
		return nil, err
	}
	p := &pipe{r: r, w: w}
	if p.name, err = os.Readlink(ownPath(r)); err != nil {
		p.close()
		return nil, err
	}
	return p, nil
}

func ownPath(f *os.File) string { return "/proc/self/fd/" + strconv.Itoa(int(f.Fd())) }

// reopen returns an end for the daemon's own use. A program shares the flags of
// r or w but not of this one, so it cannot make the daemon block.
func (p *pipe) reopen(mode int) (*os.File, error) {
	return os.OpenFile(ownPath(p.r), mode|unix.O_NONBLOCK, 0)
}

// pending counts the bytes in the pipe.
func (p *pipe) pending() (int, error) {
	n, err := unix.IoctlGetUint32(int(p.r.Fd()), unix.TIOCINQ) // FIONREAD
	return int(n), os.NewSyscallError("ioctl", err)
}

func (p *pipe) empty() bool {
	n, err := p.pending()
	return err == nil && n == 0
}

func (p *pipe) close() { _, _ = p.r.Close(), p.w.Close() }

// link is a Link while it is in use.
type link struct {
	writer, reader *member
	// The writer has source and the reader has sink. Without a relay they are one.
	source, sink      *pipe
	relay             *relay
	eofPassed         bool
	writeEnd, readEnd watchedEnd
	// drained is opened only when it is needed: while the runtime polls a pipe,
	// every write to it wakes the daemon.
	drained  *os.File
	draining sync.WaitGroup
}

func openLink(writer, reader *member, tap io.Writer) (*link, error) {
	source, err := openPipe(writer.Job.Monitor())
	if err != nil {
		return nil, err
	}
	l := &link{writer: writer, reader: reader, source: source, sink: source}
	if tap == nil {
		return l, nil
	}
	if l.sink, err = openPipe(reader.Job.Monitor()); err != nil {
		source.close()
		return nil, err
	}
	if l.relay, err = startRelay(l.source, l.sink, tap); err != nil {
		l.close()
		return nil, err
	}
	return l, nil
}

// passEOF lets the reader see the end, after what is still on its way.
func (l *link) passEOF() {
	l.eofPassed = true
	_ = l.source.w.Close() // It fails only the second time.
}

// drain discards what the writer sends from now on, and ends it once that is
// more than its output limit.
func (l *link) drain() error {
	if l.drained != nil {
		return nil
	}
	// What is there already is not counted, since the reader may have put it there.
	free, err := l.sink.pending()
	if err != nil {
		return err
	}
	if l.drained, err = l.sink.reopen(os.O_RDONLY); err != nil {
		return err
	}
	limit := l.writer.Job.Limits().Output
	l.draining.Go(func() {
		buffer := make([]byte, bufferBytes)
		for {
			n, err := l.drained.Read(buffer)
			if errors.Is(err, io.EOF) || errors.Is(err, os.ErrClosed) {
				return
			} else if err != nil {
				l.writer.cancel(&runner.Verdict{Status: api.StatusInternalError, Message: "drain a pipe: " + err.Error()})
				return
			}
			counted := max(n-free, 0)
			free -= n - counted
			if l.writer.unread.Add(int64(counted)) > int64(limit) {
				l.writer.cancel(&runner.Verdict{
					Status:  api.StatusOutputLimit,
					Message: fmt.Sprintf("wrote more than %d bytes to a program that was no longer reading", int64(limit)),
				})
				return
			}
		}
	})
	return nil
}

// close is called once every member has ended.
func (l *link) close() {
	l.passEOF()
	if l.relay != nil {
		l.relay.finish()
	}
	if l.drained != nil {
		_ = l.drained.Close()
		l.draining.Wait()
	}
	l.source.close()
	l.sink.close()
}
