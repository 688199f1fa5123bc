package config

import (
	"cmp"
	"log/slog"
	"reflect"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/sandboxd/sandboxd/client/api"
)

const (
	day = 24 * time.Hour
	// maxDays is a century, well within a time.Duration.
	maxDays = 36500
)

// text is a value as it was written, quoted or not, to be parsed once its key is known.
type text struct {
	value string
	set   bool
}

// UnmarshalText keeps the value.
func (t *text) UnmarshalText(b []byte) error {
	*t = text{value: string(b), set: true}
	return nil
}

// documentType returns the type that the file is decoded into, given that of Config. So
// a new field of Config is a new key, with no second struct to keep in step. In the
// result, an absent key is zero, and a quantity is text because it is written with a unit.
func documentType(t reflect.Type) reflect.Type {
	switch reflect.Zero(t).Interface().(type) {
	case api.Size, api.Duration, time.Duration, slog.Level:
		return reflect.TypeFor[text]()
	case map[string]Network:
		return reflect.TypeFor[map[string]networkTable]()
	}
	switch t.Kind() {
	case reflect.Map, reflect.Slice:
		return t
	case reflect.Struct:
		var fields []reflect.StructField
		for f := range t.Fields() {
			tag := reflect.StructTag("toml:" + strconv.Quote(keyOf(f)))
			fields = append(fields, reflect.StructField{Name: f.Name, Type: documentType(f.Type), Tag: tag})
		}
		return reflect.StructOf(fields)
	}
	return reflect.PointerTo(t)
}

// keyOf returns a field's toml tag, or else its name in snake case.
func keyOf(field reflect.StructField) string {
	var key strings.Builder
	for i, c := range field.Name {
		if i > 0 && unicode.IsUpper(c) && (unicode.IsLower(rune(field.Name[i-1])) || field.Name[:i] == "CPU") {
			key.WriteByte('_')
		}
		key.WriteRune(unicode.ToLower(c))
	}
	return cmp.Or(field.Tag.Get("toml"), key.String())
}

// walk visits each key below a table, with its value in a and in b. b is a Config
// like a, or a document.
func walk(key string, a, b reflect.Value, visit func(key string, a, b reflect.Value)) {
	if a.Kind() != reflect.Struct {
		visit(key, a, b)
		return
	}
	for i := range a.NumField() {
		walk(strings.TrimPrefix(key+"."+keyOf(a.Type().Field(i)), "."), a.Field(i), b.Field(i), visit)
	}
}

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

// config lays a decoded document over the defaults.
func (r *Faults) config(document reflect.Value) Config {
	c, base := Default(), Default()
	c.Workspaces.Default = api.WorkspaceLimits{}
	walk("", reflect.ValueOf(&c).Elem(), document, r.set)
	if r.Err() != nil {
		return c
	}
	// Lowering a maximum also lowers a default that the operator did not set.
	c.Limits.Default = Clamp(base.Limits.Default, c.Limits.Max)
	walk("limits.default", reflect.ValueOf(&c.Limits.Default).Elem(), document.FieldByName("Limits").FieldByName("Default"), r.set)
	base.Workspaces.Max = c.Workspaces.Max
	c.Workspaces.Default = base.Workspaces.complete(c.Workspaces.Default, api.WorkspaceLimits{})
	return c
}

// set parses one key's value into its field, if the document has the key.
func (r *Faults) set(key string, field, written reflect.Value) {
	t, _ := written.Interface().(text)
	empty := (written.Kind() == reflect.Map || written.Kind() == reflect.Slice) && written.Len() == 0
	if written.IsZero() || empty || t.value == "auto" && mayBeAuto(key) {
		return
	}
	switch to := field.Addr().Interface().(type) {
	case *api.Size:
		*to = t.size(r, key, *to)
	case *api.Duration:
		*to = api.Duration(t.duration(r, key, to.Std()))
	case *time.Duration:
		*to = t.duration(r, key, *to)
	case *slog.Level:
		if to.UnmarshalText([]byte(t.value)) != nil {
			r.Add(key, "%.40q is not debug, info, warn or error", t.value)
		}
	case *map[string]Network:
		*to = networks(r, written.Interface().(map[string]networkTable))
	default:
		field.Set(reflect.Indirect(written))
		if field.CanInt() && !mayBeZero(key) {
			checkPositive(r, key, field.Int(), nil)
		}
	}
}

// mayBeAuto reports whether a quantity can be left to follow from others.
func mayBeAuto(key string) bool {
	switch key {
	case "limits.default.wall", "limits.default.stack", "queue.memory", "workspaces.memory", "workspaces.tenant_memory",
		"workspaces.default.stop_after", "workspaces.max.stop_after":
		return true
	}
	return false
}

// mayBeZero reports whether a count of zero has a meaning. Config.check has the ranges of those.
func mayBeZero(key string) bool {
	return strings.HasPrefix(key, "boxes.") || key == "queue.max_waiting" || key == "workspaces.max_count" || key == "isolate.max_boxes" ||
		strings.HasSuffix(key, ".cpu_percent")
}

// duration also takes a whole number of days, as in "30d", for the keys of retention.
func (t text) duration(r *Faults, key string, unset time.Duration) time.Duration {
	if !t.set {
		return unset
	}
	if number, inDays := strings.CutSuffix(t.value, "d"); inDays && strings.HasPrefix(key, "retention.") {
		days, err := strconv.Atoi(number)
		if err != nil || days < 1 || days > maxDays {
			r.Add(key, "%.40q is not a whole number of days from 1d to %dd", t.value, maxDays)
		}
		return time.Duration(days) * day
	}
	d, err := api.ParseDuration(t.value)
	checkPositive(r, key, int64(d), err)
	return d.Std()
}

func (t text) size(r *Faults, key string, unset api.Size) api.Size {
	if !t.set {
		return unset
	}
	size, err := api.ParseSize(t.value)
	checkPositive(r, key, int64(size), err)
	return size
}

func count(r *Faults, key string, n *int, unset int) int {
	if n == nil {
		return unset
	}
	checkPositive(r, key, int64(*n), nil)
	return *n
}

func checkPositive(r *Faults, key string, value int64, parseErr error) {
	if parseErr != nil {
		r.Add(key, "%v", parseErr)
	} else if value <= 0 {
		r.Add(key, "must be more than zero")
	}
}
