package wire

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"io"
	"net"
	"os"
	"reflect"
	"slices"
	"testing"

	"golang.org/x/sys/unix"
)

type inner struct {
	Small int8
	File  *os.File
}

type echo struct {
	Returns[echo]
	Flag    bool
	Signed  int64
	Count   uint16
	Text    string
	Data    []byte
	Words   []string
	Inners  []inner
	Pointer *inner
}

type hang struct{ Returns[None] }

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// serve returns the other end of a server's socket, and what Serve returns.
func serve(t testing.TB, table ...Handler) (*net.UnixConn, <-chan error) {
	ours, file, err := Pair(unix.SOCK_STREAM)
	must(t, err)
	theirs, err := Open(file)
	must(t, err)
	served := make(chan error, 1)
	go func() { served <- Serve(theirs, table...) }()
	t.Cleanup(func() { _ = ours.Close() })
	return ours, served
}

// These are for the tests that use package rpc, which imports this one.
type (
	Echo  = echo
	Hang  = hang
	Inner = inner
)

const MaxRequestBytes = maxRequestBytes

var Must, StartServing = must, serve

func FuzzDecoder(f *testing.F) {
	f.Add(encode(0, echo{Flag: true, Signed: -1, Text: "a", Words: []string{"b"}, Inners: []inner{{File: os.Stdin}}}).body[headerBytes:], uint8(1))
	f.Add(binary.AppendUvarint(make([]byte, 5), 1<<62), uint8(0))
	f.Add([]byte{2, 0, 0xff, 0xff, 0x7f}, uint8(2))
	f.Fuzz(func(t *testing.T, body []byte, files uint8) {
		var first, second echo
		if (message{body: body, files: slices.Repeat([]*os.File{os.Stdin}, int(files))}).decode(&first) != nil {
			return
		}
		again := encode(0, first)
		again.body = again.body[headerBytes:]
		if err := again.decode(&second); err != nil || !reflect.DeepEqual(first, second) || len(again.body) > len(body) || len(again.files) != int(files) {
			t.Errorf("%+v came back as %+v, %v", first, second, err)
		}
	})
}

func FuzzServerEndsOnAnyBytes(f *testing.F) {
	frame := func(id uint64, values ...any) []byte {
		body := encode(id, values...).body
		binary.NativeEndian.PutUint64(body, id)
		binary.NativeEndian.PutUint32(body[8:], uint32(len(body)-headerBytes))
		return body
	}
	f.Add(frame(1, "echo", echo{Text: "a"}))
	f.Add(slices.Concat(frame(1, "hang", hang{}), frame(1, "hang", hang{})))
	f.Add(slices.Concat(frame(1, "hang", hang{}), frame(1, ""), frame(2, "")))
	f.Add(bytes.Repeat([]byte{0xff}, headerBytes))
	f.Fuzz(func(t *testing.T, data []byte) {
		socket, served := serve(t,
			Handle(func(_ context.Context, q echo) (echo, error) { return q, nil }),
			Handle(func(ctx context.Context, _ hang) (None, error) {
				<-ctx.Done()
				return None{}, nil
			}))
		_, _ = socket.Write(data) // The server may hang up first.
		_ = socket.CloseWrite()
		if _, err := io.Copy(io.Discard, socket); err != nil && !errors.Is(err, unix.ECONNRESET) {
			t.Error(err)
		}
		t.Log("the server ended with", <-served)
	})
}
