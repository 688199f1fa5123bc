package wire

import (
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"reflect"
)

// The encoding has no names or tags, since both ends are the same program. An integer is
// a varint. A string or a slice is its length and its elements, and a struct its fields
// in order. A pointer is 0, or 1 and its value; the value of a file is the next
// descriptor of the message. The standard encodings do not do: gob is not meant for
// hostile input, and JSON changes text that is not UTF-8.

var errMalformed = errors.New("a message is malformed, or the open-file limit cost it a descriptor")

func (m *message) put(v reflect.Value) {
	switch kind := v.Kind(); {
	case kind == reflect.Bool && v.Bool():
		m.body = append(m.body, 1)
	case kind == reflect.Bool || kind == reflect.Pointer && v.IsNil():
		m.body = append(m.body, 0)
	case v.CanInt():
		m.body = binary.AppendUvarint(m.body, uint64(v.Int()))
	case v.CanUint():
		m.body = binary.AppendUvarint(m.body, v.Uint())
	case kind == reflect.String:
		m.body = append(binary.AppendUvarint(m.body, uint64(v.Len())), v.String()...)
	case v.Type() == reflect.TypeFor[[]byte]():
		m.body = append(binary.AppendUvarint(m.body, uint64(v.Len())), v.Bytes()...)
	case v.Type() == reflect.TypeFor[*os.File]():
		m.body, m.files = append(m.body, 1), append(m.files, v.Interface().(*os.File))
	case kind == reflect.Pointer:
		m.body = append(m.body, 1)
		m.put(v.Elem())
	case kind == reflect.Slice:
		m.body = binary.AppendUvarint(m.body, uint64(v.Len()))
		for i := range v.Len() {
			m.put(v.Index(i))
		}
	case kind == reflect.Struct:
		for i := range v.NumField() {
			m.put(v.Field(i))
		}
	default:
		panic(fmt.Sprintf("wire: %v cannot be sent", v.Type()))
	}
}

// decode fills *value from all that is left of the message.
func (m message) decode(value any) error {
	if !m.get(reflect.ValueOf(value).Elem()) || len(m.body)+len(m.files) > 0 {
		return errMalformed
	}
	return nil
}

// get takes a value off the front of the message. No type contains itself, so the
// sender cannot choose how deep this goes.
func (m *message) get(v reflect.Value) bool {
	kind := v.Kind()
	if kind == reflect.Struct {
		for i := range v.NumField() {
			if !m.get(v.Field(i)) {
				return false
			}
		}
		return true
	}
	n, size := binary.Uvarint(m.body)
	if size <= 0 {
		return false
	}
	switch m.body = m.body[size:]; {
	case n == 0:
	case v.CanInt():
		v.SetInt(int64(n))
		return v.Int() == int64(n)
	case v.CanUint():
		v.SetUint(n)
		return v.Uint() == n
	case kind == reflect.Bool:
		v.SetBool(true)
		return n == 1
	case v.Type() == reflect.TypeFor[*os.File]():
		if n > 1 || len(m.files) == 0 {
			return false
		}
		v.Set(reflect.ValueOf(m.files[0]))
		m.files = m.files[1:]
	case kind == reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		return n == 1 && m.get(v.Elem())
	case n > uint64(len(m.body)):
		return false
	case kind == reflect.String:
		v.SetString(string(m.body[:n]))
		m.body = m.body[n:]
	case v.Type() == reflect.TypeFor[[]byte]():
		v.SetBytes(m.body[:n:n])
		m.body = m.body[n:]
	default:
		// A slice grows as its elements arrive, so a false length allocates nothing.
		for i := range int(n) {
			v.Grow(1)
			if v.SetLen(i + 1); !m.get(v.Index(i)) {
				return false
			}
		}
	}
	return true
}
