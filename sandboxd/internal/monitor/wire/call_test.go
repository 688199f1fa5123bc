package wire_test

import (
	"bytes"
	"context"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/sandboxd/sandboxd/isolate/boxapi"
	"github.com/sandboxd/sandboxd/isolate/helper"
	"github.com/sandboxd/sandboxd/sandboxd/internal/monitor/wire"
	"github.com/sandboxd/sandboxd/sandboxd/internal/run/rpc"
)

func TestValuesArriveAsTheyWereSent(t *testing.T) {
	socket, _ := wire.StartServing(t, wire.Handle(func(_ context.Context, q wire.Echo) (wire.Echo, error) { return q, nil }))
	client := rpc.NewClient(socket, func() {})
	for _, want := range []wire.Echo{{}, {
		Flag: true, Signed: math.MinInt64, Count: math.MaxUint16, Text: "\xff\x00", Data: bytes.Repeat([]byte{1}, 1<<20),
		Words: []string{"", "b"}, Inners: []wire.Inner{{Small: -1}}, Pointer: &wire.Inner{},
	}} {
		if got, err := rpc.Call(t.Context(), client, want); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("got %.200v, %v", got, err)
		}
	}
	if _, err := rpc.Call(t.Context(), client, wire.Echo{Data: make([]byte, wire.MaxRequestBytes)}); err == nil || !strings.Contains(err.Error(), "too large") {
		t.Errorf("got %v", err)
	}
	if _, err := rpc.Call(t.Context(), client, wire.Hang{}); err == nil || !strings.Contains(err.Error(), `no request "hang"`) {
		t.Errorf("got %v", err)
	}
}

func TestMoreFilesThanFitInOneMessageKeepTheirOrder(t *testing.T) {
	socket, _ := wire.StartServing(t, wire.Handle(func(_ context.Context, q wire.Echo) (reply wire.Echo, err error) {
		for _, in := range q.Inners {
			info, err := in.File.Stat()
			if err != nil {
				return reply, err
			}
			reply.Words = append(reply.Words, strconv.FormatInt(info.Size(), 10))
		}
		return reply, nil
	}))
	var request wire.Echo
	var want []string
	for size := range 2*helper.MaxDescriptors + 1 {
		file, err := boxapi.MemoryFile(make([]byte, size))
		wire.Must(t, err)
		defer helper.CloseAll(file)
		request.Inners, want = append(request.Inners, wire.Inner{File: file}), append(want, strconv.Itoa(size))
	}
	if got, err := rpc.Call(t.Context(), rpc.NewClient(socket, func() {}), request); err != nil || !slices.Equal(got.Words, want) {
		t.Errorf("got %v, %v", got.Words, err)
	}
}

func TestARequestEndsWithItsCallerOrItsSocket(t *testing.T) {
	arrived := make(chan struct{})
	socket, served := wire.StartServing(t, wire.Handle(func(ctx context.Context, _ wire.Hang) (wire.None, error) {
		arrived <- struct{}{}
		<-ctx.Done()
		return wire.None{}, ctx.Err()
	}))
	var told atomic.Bool
	client := rpc.NewClient(socket, func() { told.Store(true) })
	ctx, cancel := context.WithCancel(t.Context())
	go func() {
		<-arrived
		cancel()
		<-arrived
		_ = socket.Close()
	}()
	if _, err := rpc.Call(ctx, client, wire.Hang{}); err != context.Canceled {
		t.Errorf("got %v", err)
	}
	if _, err := rpc.Call(t.Context(), client, wire.Hang{}); err != rpc.ErrGone || !told.Load() {
		t.Errorf("got %v", err)
	}
	wire.Must(t, <-served)
}
