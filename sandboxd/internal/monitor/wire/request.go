package wire

import (
	"reflect"

	"github.com/sandboxd/sandboxd/isolate/helper"
)

// WriteRequest sends a request to Serve under an id of the caller's choice. Nil cancels that id.
func WriteRequest(socket Socket, id uint64, request any) error {
	if request == nil {
		return encode(id, "").write(socket, maxRequestBytes)
	}
	return encode(id, reflect.TypeOf(request).Name(), request).write(socket, maxRequestBytes)
}

// ReadReply reads Serve's next reply. decode fills in its value, or returns the request's *Error.
func ReadReply(socket Socket) (id uint64, decode func(value any) error, err error) {
	m, err := read(socket, maxReplyBytes)
	return m.id, func(value any) (err error) {
		var failed bool
		var failure Error
		if m.get(reflect.ValueOf(&failed).Elem()); !failed {
			err = m.decode(value)
		} else if err = m.decode(&failure); err == nil {
			err = &failure
		}
		if err != nil {
			helper.CloseAll(m.files...)
		}
		return err
	}, err
}
