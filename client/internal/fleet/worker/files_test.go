package worker

import (
	"errors"
	"reflect"
	"slices"
	"testing"

	"github.com/sandboxd/sandboxd/client"
	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/client/internal/fleet/contract"
)

// plant names a file by its path in every api.Source that v can hold.
func plant(v reflect.Value, path string) (ids []api.FileID) {
	if v.Type() == reflect.TypeFor[api.Source]() {
		v.Set(reflect.ValueOf(api.Stored(api.FileID(path))))
		return []api.FileID{api.FileID(path)}
	}
	switch v.Kind() {
	case reflect.Struct:
		for i := range v.NumField() {
			if field := v.Type().Field(i); field.IsExported() {
				ids = append(ids, plant(v.Field(i), path+"."+field.Name)...)
			}
		}
	case reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		return plant(v.Elem(), path)
	case reflect.Slice:
		v.Set(reflect.MakeSlice(v.Type(), 2, 2))
		return append(plant(v.Index(0), path+"[0]"), plant(v.Index(1), path+"[1]")...)
	case reflect.Map:
		element := reflect.New(v.Type().Elem()).Elem()
		ids = plant(element, path+"[]")
		v.Set(reflect.MakeMap(v.Type()))
		v.SetMapIndex(reflect.Zero(v.Type().Key()), element)
	}
	return ids
}

// A source that is added to a request and not listed would never reach a host.
func TestEverySourceOfARequestIsListed(t *testing.T) {
	var s api.Submission
	var e api.Execution
	for request, list := range map[any]func() []api.FileID{
		&s: func() []api.FileID { return contract.SubmissionFiles(&s) },
		&e: func() []api.FileID { return contract.ExecutionFiles(&e) },
	} {
		if got := list(); len(got) > 0 {
			t.Errorf("an empty %T has the files %q", request, got)
		}
		want, got := plant(reflect.ValueOf(request).Elem(), ""), list()
		slices.Sort(want)
		if slices.Sort(got); len(want) < 2 || !slices.Equal(got, want) {
			t.Errorf("%T:\n got %q\nwant %q", request, got, want)
		}
	}
}

func TestTheFieldOfANewerClientIsRefused(t *testing.T) {
	err := decodeStrictly([]byte(`{"language": "c", "problem": {"novelty": true}}`), new(api.Submission))
	if !errors.Is(err, client.ErrInvalidRequest) || !isRefusal(err) {
		t.Errorf("got %v", err)
	}
}
