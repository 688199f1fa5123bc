package config

import (
	"cmp"
	"reflect"
	"strings"
	"unicode"
)

// Changes lists the dotted keys whose values differ between two configurations.
// A table of the operator's own names, such as seccomp.profiles, counts as one key.
func Changes(before, after Config) []string {
	var keys []string
	walk("", reflect.ValueOf(before), reflect.ValueOf(after), func(key string, a, b reflect.Value) {
		if !reflect.DeepEqual(a.Interface(), b.Interface()) {
			keys = append(keys, key)
		}
	})
	return keys
}

// walk goes by reflection, so that no new key can change unnoticed.
func walk(key string, a, b reflect.Value, visit func(key string, a, b reflect.Value)) {
	if a.Kind() != reflect.Struct {
		visit(key, a, b)
		return
	}
	if key != "" && !strings.HasSuffix(key, "_") {
		key += "."
	}
	for i := range a.NumField() {
		walk(key+keyOf(a.Type().Field(i)), a.Field(i), b.Field(i), visit)
	}
}

// keyOf returns a field's key or toml tag, or else its name in snake case. A key
// that ends in an underscore is a prefix of its struct's keys, and not a table.
func keyOf(field reflect.StructField) string {
	if tag := cmp.Or(field.Tag.Get("key"), field.Tag.Get("toml")); tag != "" {
		return tag
	}
	var key strings.Builder
	for i, c := range field.Name {
		if i > 0 && unicode.IsUpper(c) && unicode.IsLower(rune(field.Name[i-1])) {
			key.WriteByte('_')
		}
		key.WriteRune(unicode.ToLower(c))
	}
	return key.String()
}
