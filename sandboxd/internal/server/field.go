package server

import (
	"fmt"
	"reflect"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// fieldPath spells a place in a document of type t as validation does:
// limits.cpu_ms, argv[2], files["a.out"].id. What the client chose is quoted and cut.
func fieldPath(t reflect.Type, pointer jsontext.Pointer) string {
	var path strings.Builder
	for token := range pointer.Tokens() {
		for t != nil && t.Kind() == reflect.Pointer {
			t = t.Elem()
		}
		if t == nil {
			break
		}
		switch t.Kind() {
		case reflect.Struct:
			if path.Len() > 0 {
				path.WriteByte('.')
			}
			path.WriteString(memberName(token))
			t = memberType(t, token)
		case reflect.Map:
			fmt.Fprintf(&path, "[%.80q]", token)
			t = t.Elem()
		case reflect.Slice:
			fmt.Fprintf(&path, "[%s]", memberName(token))
			t = t.Elem()
		default:
			t = nil
		}
	}
	return path.String()
}

func memberName(name string) string {
	const plain = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-"
	if name == "" || len(name) > 80 || strings.Trim(name, plain) != "" {
		return fmt.Sprintf("%.80q", name)
	}
	return name
}

// memberType returns the type of the member of struct t with that JSON name, or nil.
func memberType(t reflect.Type, name string) reflect.Type {
	for _, field := range reflect.VisibleFields(t) {
		if tag, _, _ := strings.Cut(field.Tag.Get("json"), ","); tag == name {
			return field.Type
		}
	}
	return nil
}
