package pipeline

import (
	"io"
	"os"
	"sync/atomic"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// flushTimeout bounds the wait for a relay's last bytes. It runs out only if a
// fault of ours has left a writer alive.
const flushTimeout = 10 * time.Second

// relay copies one pipe to another, past a tap.
type relay struct {
	in, out *os.File
	// busy is set from before bytes are taken until they have been passed on.
	busy atomic.Bool
	done chan struct{}
}

func startRelay(source, sink *pipe, tap io.Writer) (*relay, error) {
	in, err := source.reopen(os.O_RDONLY)
	if err != nil {
		return nil, err
	}
	raw, err := in.SyscallConn()
	if err != nil {
		_ = in.Close()
		return nil, err
	}
	out, err := sink.reopen(os.O_WRONLY)
	if err != nil {
		_ = in.Close()
		return nil, err
	}
	_ = sink.w.Close() // The reader sees no EOF yet, since the relay has a write end of its own.
	r := &relay{in: in, out: out, done: make(chan struct{})}
	go r.copy(raw, tap)
	return r, nil
}

func (r *relay) copy(in syscall.RawConn, tap io.Writer) {
	defer close(r.done)
	defer func() { _ = r.out.Close() }()
	buffer := make([]byte, bufferBytes)
	// The function returns false to wait for more.
	_ = in.Read(func(fd uintptr) bool {
		r.busy.Store(true)
		defer r.busy.Store(false)
		for {
			n, err := unix.Read(int(fd), buffer)
			if err == unix.EINTR {
				continue
			} else if n <= 0 {
				return err != unix.EAGAIN
			}
			_, _ = tap.Write(buffer[:n])
			// This fails only after finish, when the tap alone wants the rest.
			_, _ = r.out.Write(buffer[:n])
		}
	})
}

func (r *relay) finished() bool {
	select {
	case <-r.done:
		return true
	default:
		return false
	}
}

// finish gives the tap what the writer left behind.
func (r *relay) finish() {
	_ = r.out.Close()
	_ = r.in.SetReadDeadline(time.Now().Add(flushTimeout))
	<-r.done
	_ = r.in.Close()
}
