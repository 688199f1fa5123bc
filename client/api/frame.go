package api

import (
	"encoding/binary"
	"fmt"
	"io"
)

// CommandProtocol is what a POST of a Command upgrades its connection to, so as to
// stream. Both sides then send frames: a kind, the length of the data in four bytes,
// most significant first, and the data. The daemon's last frame is FrameResult or
// FrameError. A client that hangs up before sends the command SIGHUP, and SIGKILL
// a second later. The viewers of a lasting terminal speak it too, but leave it running.
const CommandProtocol = "sandboxd-command"

const (
	// MaxFrameBytes bounds the data of one frame.
	MaxFrameBytes = 256 << 10
	// InputWindowBytes is how much input a client may have sent that FrameTaken has not
	// covered yet. So input that nobody reads never holds up a signal behind it.
	InputWindowBytes = 256 << 10
)

// FrameKind says what a Frame carries.
type FrameKind byte

// The frames that a client sends.
const (
	// FrameInput is bytes for standard input, and FrameInputEnd, which is empty, closes it.
	// A terminal ignores the latter.
	FrameInput    FrameKind = 'i'
	FrameInputEnd FrameKind = 'c'
	// FrameResize is rows and then columns, each in two bytes, most significant first.
	// The daemon sends it too, to tell a viewer the size of a lasting terminal.
	FrameResize FrameKind = 'w'
	// FrameSignal is one byte: a signal for the command's process group.
	FrameSignal FrameKind = 's'
)

// The frames that the daemon sends. Ignore those that you do not know.
const (
	FrameStdout FrameKind = '1'
	FrameStderr FrameKind = '2'
	// FrameTerminal is a Terminal in JSON, and the first frame that a viewer gets.
	FrameTerminal FrameKind = 'a'
	// FrameTaken counts input that the daemon is done with, in four bytes, most significant first.
	FrameTaken FrameKind = 't'
	// FrameResult is a CommandResult and FrameError an Error, in JSON.
	FrameResult FrameKind = 'r'
	FrameError  FrameKind = 'e'
)

// Frame is one message of CommandProtocol.
type Frame struct {
	Kind FrameKind
	Data []byte
}

// ResizeFrame returns the FrameResize for size.
func ResizeFrame(size TerminalSize) Frame {
	return Frame{Kind: FrameResize, Data: binary.BigEndian.AppendUint16(binary.BigEndian.AppendUint16(nil, size.Rows), size.Columns)}
}

// TerminalSize returns what f carries, if it is a well-formed FrameResize.
func (f Frame) TerminalSize() (_ TerminalSize, ok bool) {
	if f.Kind != FrameResize || len(f.Data) != 4 {
		return TerminalSize{}, false
	}
	return TerminalSize{Rows: binary.BigEndian.Uint16(f.Data), Columns: binary.BigEndian.Uint16(f.Data[2:])}, true
}

const frameHeaderBytes = 5

// WriteFrame sends f in one call of Write.
func WriteFrame(w io.Writer, f Frame) error {
	if len(f.Data) > MaxFrameBytes {
		return frameTooLarge(uint64(len(f.Data)))
	}
	message := append(make([]byte, 0, frameHeaderBytes+len(f.Data)), byte(f.Kind))
	message = binary.BigEndian.AppendUint32(message, uint32(len(f.Data)))
	_, err := w.Write(append(message, f.Data...))
	return err
}

// ReadFrame returns io.EOF only if r ends between two frames.
func ReadFrame(r io.Reader) (Frame, error) {
	var header [frameHeaderBytes]byte
	if _, err := io.ReadFull(r, header[:]); err != nil {
		return Frame{}, err
	}
	size := binary.BigEndian.Uint32(header[1:])
	if size > MaxFrameBytes {
		return Frame{}, frameTooLarge(uint64(size))
	}
	f := Frame{Kind: FrameKind(header[0]), Data: make([]byte, size)}
	_, err := io.ReadFull(r, f.Data)
	if err == io.EOF {
		err = io.ErrUnexpectedEOF
	}
	return f, err
}

func frameTooLarge(size uint64) error {
	return fmt.Errorf("a frame of %d bytes is larger than the limit of %d", size, MaxFrameBytes)
}
