package server

import (
	"encoding/binary"
	"errors"
	"io"
	"net"
	"sync"

	"golang.org/x/sys/unix"

	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/sandboxd/internal/refuse"
)

// maxSignal is SIGRTMAX.
const maxSignal = 64

// inputTarget is a command, or a viewer of a lasting terminal.
type inputTarget interface {
	Stdin() io.WriteCloser
	Signal(unix.Signal) error
	Resize(api.TerminalSize) error
}

// commandInput takes a client's frames. receive never waits for the command or for
// the client to read, so it sees a signal or a hang-up at once; feed does the waiting.
type commandInput struct {
	program  inputTarget
	out      *frameSender
	terminal bool
	// wake tells feed that there is news, and is closed by receive.
	wake chan struct{}

	mu      sync.Mutex
	waiting []byte
	// untaken counts waiting and what feed is writing.
	untaken int
	ended   bool
}

func newCommandInput(program inputTarget, out *frameSender, terminal bool) *commandInput {
	return &commandInput{program: program, out: out, terminal: terminal, wake: make(chan struct{}, 1)}
}

// receive returns errHungUp, or an *api.Error if the client breaks the protocol.
func (in *commandInput) receive(from io.Reader) error {
	defer close(in.wake)
	for {
		frame, err := api.ReadFrame(from)
		if _, broken := errors.AsType[net.Error](err); broken || errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
			return errHungUp
		} else if err != nil {
			return refuse.Request(api.CodeTooLarge, "%v", err)
		}
		if err := in.handle(frame); err != nil {
			return err
		}
	}
}

// handle ignores it when a signal or a resize fails: the command has just ended.
func (in *commandInput) handle(frame api.Frame) error {
	size, resizes := frame.TerminalSize()
	switch data := frame.Data; {
	case frame.Kind == api.FrameInput:
		return in.add(data, false)
	case frame.Kind == api.FrameInputEnd && len(data) == 0:
		return in.add(nil, !in.terminal)
	case frame.Kind == api.FrameSignal && len(data) == 1:
		if data[0] == 0 || data[0] > maxSignal {
			return refuse.Request(api.CodeInvalidRequest, "%d is not a signal", data[0])
		}
		_ = in.program.Signal(unix.Signal(data[0]))
	case resizes:
		if !in.terminal {
			return refuse.Request(api.CodeInvalidRequest, "the command has no terminal to resize")
		}
		_ = in.program.Resize(size)
	default:
		return refuse.Request(api.CodeInvalidRequest, "a client cannot send a frame of kind %q with %d bytes", rune(frame.Kind), len(data))
	}
	return nil
}

func (in *commandInput) add(data []byte, end bool) error {
	in.mu.Lock()
	defer in.mu.Unlock()
	switch {
	case in.ended && len(data) > 0:
		return refuse.Request(api.CodeInvalidRequest, "input came after its end")
	case in.untaken+len(data) > api.InputWindowBytes:
		return refuse.Request(api.CodeTooLarge, "more than %d bytes of input were sent and not yet taken", api.InputWindowBytes)
	}
	in.waiting, in.untaken, in.ended = append(in.waiting, data...), in.untaken+len(data), in.ended || end
	select {
	case in.wake <- struct{}{}:
	default:
	}
	return nil
}

// feed writes to the command's standard input. Once the command has closed it, input is dropped.
func (in *commandInput) feed() {
	for range in.wake {
		in.mu.Lock()
		data, ended := in.waiting, in.ended
		in.waiting = nil
		in.mu.Unlock()
		if len(data) > 0 {
			_, _ = in.program.Stdin().Write(data)
		}
		if ended {
			_ = in.program.Stdin().Close()
		}
		if len(data) > 0 {
			in.mu.Lock()
			in.untaken -= len(data)
			in.mu.Unlock()
			_ = in.out.send(api.Frame{Kind: api.FrameTaken, Data: binary.BigEndian.AppendUint32(nil, uint32(len(data)))}) // A failure hangs up.
		}
		if ended {
			return
		}
	}
}
