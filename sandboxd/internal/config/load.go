package config

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"reflect"
	"strings"

	"github.com/pelletier/go-toml/v2"
)

const maxFileBytes = 1 << 20

// Load reads the file at path over the defaults. A missing file is an error
// only if it is required. Faults in the file read "path:line: key: reason".
func Load(path string, required bool) (Config, error) {
	f, err := os.Open(path)
	if !required && errors.Is(err, fs.ErrNotExist) {
		return Default(), nil
	}
	if err != nil {
		return Config{}, fmt.Errorf("read the configuration: %w", err)
	}
	defer func() { _ = f.Close() }()
	data, err := io.ReadAll(io.LimitReader(f, maxFileBytes+1))
	if err != nil {
		return Config{}, fmt.Errorf("read the configuration: %w", err)
	}
	if len(data) > maxFileBytes {
		return Config{}, fmt.Errorf("read the configuration: %s is larger than 1MiB", path)
	}
	return parse(path, data)
}

// reasonOf leaves out the Go types that the decoder names.
func reasonOf(err *toml.DecodeError) string {
	reason := strings.TrimPrefix(err.Error(), "toml: ")
	if mismatch, ok := strings.CutPrefix(reason, "cannot decode "); ok {
		kind, _, _ := strings.Cut(mismatch, " into ")
		return "this key does not take a " + kind
	}
	return reason
}

// Decode reads TOML into target and refuses unknown keys. The caller adds the
// faults that it finds in the values to the result.
func Decode(path string, data []byte, target any) (*Faults, error) {
	r := newFaults(path, data)
	err := toml.NewDecoder(bytes.NewReader(data)).DisallowUnknownFields().Decode(target)
	if unknown, ok := errors.AsType[*toml.StrictMissingError](err); ok {
		for _, e := range unknown.Errors {
			line, _ := e.Position()
			r.addAt(line, strings.Join(e.Key(), "."), "unknown key")
		}
	} else if bad, ok := errors.AsType[*toml.DecodeError](err); ok {
		line, column := bad.Position()
		r.addAt(line, r.keyAt(line, column), reasonOf(bad))
	} else if err != nil {
		return r, fmt.Errorf("%s: %w", path, err)
	}
	return r, r.Err()
}

func parse(path string, data []byte) (Config, error) {
	document := reflect.New(documentType(reflect.TypeFor[Config]()))
	r, err := Decode(path, data, document.Interface())
	if err != nil {
		return Config{}, err
	}
	cfg := r.config(document.Elem())
	// A value that did not parse would be reported again as out of range.
	if r.Err() == nil {
		cfg.check(r)
	}
	if err := r.Err(); err != nil {
		return Config{}, err
	}
	return cfg, nil
}
