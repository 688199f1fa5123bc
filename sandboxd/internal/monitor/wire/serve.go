package wire

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"reflect"
	"sync"

	"github.com/sandboxd/sandboxd/isolate/helper"
)

// maxPending bounds the requests that are being answered.
const maxPending = 1 << 16

// Returns is embedded in a request to name the type of its reply.
type Returns[R any] struct{}

func (Returns[R]) reply(R) {}

// Request is a struct that embeds Returns.
type Request[R any] interface{ reply(R) }

// None is the reply that says only that a request was done.
type None struct{}

// Error is the failure of a request. It has a Code, one of the API's, if it refuses
// what a user asked for.
type Error struct {
	Code, Field, Message string
	// Cancelled says that the caller's cancellation caused it.
	Cancelled bool
}

func (e *Error) Error() string { return e.Message }

// Handler answers the requests of one type.
type Handler struct {
	// Name is that of the type, and begins each such request. An empty name cancels a request.
	Name   string
	answer func(context.Context, message) (any, error)
}

// Handle makes a Handler. The request's files are closed when answer returns, and those of
// the reply once it is sent. The context ends when the caller cancels, or goes away.
func Handle[Q Request[R], R any](answer func(context.Context, Q) (R, error)) Handler {
	return Handler{reflect.TypeFor[Q]().Name(), func(ctx context.Context, m message) (any, error) {
		var request Q
		if err := m.decode(&request); err != nil {
			return nil, err
		}
		return answer(ctx, request)
	}}
}

type server struct {
	socket   Socket
	handlers map[string]Handler
	writing  sync.Mutex

	mu      sync.Mutex
	pending map[uint64]context.CancelFunc
}

// Serve answers requests side by side until either end closes the socket, or the peer
// breaks the framing. It then closes the socket, cancels them and waits for them.
func Serve(socket Socket, table ...Handler) error {
	s := &server{socket: socket, handlers: map[string]Handler{}, pending: map[uint64]context.CancelFunc{}}
	for _, h := range table {
		s.handlers[h.Name] = h
	}
	var answering sync.WaitGroup
	idle := make(chan func())
	life, end := context.WithCancel(context.Background())
	defer func() {
		_ = socket.Close()
		end()
		close(idle)
		answering.Wait()
	}()
	for {
		m, err := read(socket, maxRequestBytes)
		if errors.Is(err, io.EOF) || errors.Is(err, net.ErrClosed) {
			return nil
		} else if err != nil {
			return err
		}
		var name string
		named := m.get(reflect.ValueOf(&name).Elem())
		s.mu.Lock()
		switch cancel, busy := s.pending[m.id]; {
		case !named || name != "" && (busy || len(s.pending) == maxPending):
			err = errors.New("a request has no name or no id of its own, or is one too many")
		case name != "":
			var ctx context.Context
			ctx, s.pending[m.id] = context.WithCancel(life)
			request := m
			dispatch(&answering, idle, func() { s.answer(ctx, name, request) })
			m.files = nil
		case busy:
			cancel()
		}
		s.mu.Unlock()
		if helper.CloseAll(m.files...); err != nil {
			return err
		}
	}
}

// dispatch prefers an idle goroutine to a new one, whose stack would have to grow again.
func dispatch(workers *sync.WaitGroup, idle chan func(), work func()) {
	select {
	case idle <- work:
	default:
		workers.Go(func() {
			for open := true; open; work, open = <-idle {
				work()
			}
		})
	}
}

// answer sends a reply, which is false and a value, or true and an Error.
func (s *server) answer(ctx context.Context, name string, m message) {
	var value any
	var err error
	if h, known := s.handlers[name]; known {
		value, err = h.answer(ctx, m)
	} else {
		err = fmt.Errorf("there is no request %.40q", name)
	}
	helper.CloseAll(m.files...)
	s.mu.Lock()
	s.pending[m.id]()
	delete(s.pending, m.id)
	s.mu.Unlock()

	s.writing.Lock()
	defer s.writing.Unlock()
	if err == nil {
		reply := encode(m.id, false, value)
		err = reply.write(s.socket, maxReplyBytes)
		helper.CloseAll(reply.files...)
	}
	if err != nil {
		failure := Error{Message: err.Error(), Cancelled: errors.Is(err, context.Canceled)}
		if refusal, ok := errors.AsType[*Error](err); ok {
			failure = *refusal
		}
		_ = encode(m.id, true, failure).write(s.socket, maxReplyBytes) // Or the peer is gone.
	}
}
