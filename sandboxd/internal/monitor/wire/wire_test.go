package wire

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"io"
	"math"
	"net"
	"os"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/sandboxd/sandboxd/isolate/boxapi"
	"github.com/sandboxd/sandboxd/isolate/helper"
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

func TestValuesArriveAsTheyWereSent(t *testing.T) {
	socket, _ := serve(t, Handle(func(_ context.Context, q echo) (echo, error) { return q, nil }))
	client := NewClient(socket, func() {})
	for _, want := range []echo{{}, {
		Flag: true, Signed: math.MinInt64, Count: math.MaxUint16, Text: "\xff\x00", Data: bytes.Repeat([]byte{1}, 1<<20),
		Words: []string{"", "b"}, Inners: []inner{{Small: -1}}, Pointer: &inner{},
	}} {
		if got, err := Call(t.Context(), client, want); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("got %.200v, %v", got, err)
		}
	}
	if _, err := Call(t.Context(), client, echo{Data: make([]byte, maxRequestBytes)}); err == nil || !strings.Contains(err.Error(), "too large") {
		t.Errorf("got %v", err)
	}
	if _, err := Call(t.Context(), client, hang{}); err == nil || !strings.Contains(err.Error(), `no request "hang"`) {
		t.Errorf("got %v", err)
	}
}

func TestMoreFilesThanFitInOneMessageKeepTheirOrder(t *testing.T) {
	socket, _ := serve(t, Handle(func(_ context.Context, q echo) (reply echo, err error) {
		for _, in := range q.Inners {
			info, err := in.File.Stat()
			if err != nil {
				return reply, err
			}
			reply.Words = append(reply.Words, strconv.FormatInt(info.Size(), 10))
		}
		return reply, nil
	}))
	var request echo
	var want []string
	for size := range 2*helper.MaxDescriptors + 1 {
		file, err := boxapi.MemoryFile(make([]byte, size))
		must(t, err)
		defer helper.CloseAll(file)
		request.Inners, want = append(request.Inners, inner{File: file}), append(want, strconv.Itoa(size))
	}
	if got, err := Call(t.Context(), NewClient(socket, func() {}), request); err != nil || !slices.Equal(got.Words, want) {
		t.Errorf("got %v, %v", got.Words, err)
	}
}

func TestARequestEndsWithItsCallerOrItsSocket(t *testing.T) {
	arrived := make(chan struct{})
	socket, served := serve(t, Handle(func(ctx context.Context, _ hang) (None, error) {
		arrived <- struct{}{}
		<-ctx.Done()
		return None{}, ctx.Err()
	}))
	var told atomic.Bool
	client := NewClient(socket, func() { told.Store(true) })
	ctx, cancel := context.WithCancel(t.Context())
	go func() {
		<-arrived
		cancel()
		<-arrived
		_ = socket.Close()
	}()
	if _, err := Call(ctx, client, hang{}); err != context.Canceled {
		t.Errorf("got %v", err)
	}
	if _, err := Call(t.Context(), client, hang{}); err != ErrGone || !told.Load() {
		t.Errorf("got %v", err)
	}
	must(t, <-served)
}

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
