package piston

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"path"
	"strings"
	"time"

	"github.com/sandboxd/sandboxd/client/api"
)

const (
	// defaultRunTime is Piston's, for both the wall and the CPU time.
	defaultRunTime = api.Duration(3 * time.Second)
	// maxOutput bounds a program's two streams together, since a reply holds them whole.
	maxOutput = api.MiB
)

// request is the body of an execution. Piston's messages name the field whose
// type is wrong, so each is decoded by itself.
type request struct {
	Language       json.RawMessage `json:"language"`
	Version        json.RawMessage `json:"version"`
	Files          json.RawMessage `json:"files"`
	Stdin          json.RawMessage `json:"stdin"`
	Args           json.RawMessage `json:"args"`
	CompileMemory  json.RawMessage `json:"compile_memory_limit"`
	CompileTimeout json.RawMessage `json:"compile_timeout"`
	CompileCPU     json.RawMessage `json:"compile_cpu_time"`
	RunMemory      json.RawMessage `json:"run_memory_limit"`
	RunTimeout     json.RawMessage `json:"run_timeout"`
	RunCPU         json.RawMessage `json:"run_cpu_time"`
}

type file struct {
	Name     string          `json:"name"`
	Content  json.RawMessage `json:"content"`
	Encoding string          `json:"encoding"`
}

// optional decodes a field, which is zero if it is absent or null.
func optional[T any](raw json.RawMessage) (value T, ok bool) {
	ok = raw == nil || json.Unmarshal(raw, &value) == nil
	return value, ok
}

// list decodes an array, and gives up at the first item past the most.
func list[T any](field string, raw json.RawMessage, most int, shape string) ([]T, error) {
	if raw == nil || string(raw) == "null" {
		return nil, nil
	}
	decoder := json.NewDecoder(bytes.NewReader(raw))
	if token, _ := decoder.Token(); token != json.Delim('[') {
		return nil, fmt.Errorf("%s must be an array", field)
	}
	var items []T
	for decoder.More() {
		if len(items) == most {
			return nil, fmt.Errorf("%s cannot have more than %d items", field, most)
		}
		var item T
		if decoder.Decode(&item) != nil {
			return nil, fmt.Errorf("%s[%d] must be %s", field, len(items), shape)
		}
		items = append(items, item)
	}
	return items, nil
}

// translate reads a request. Each error is the caller's fault, and is worded for it.
func translate(body io.Reader, offered offer, most api.Limits) (runtime, api.Submission, error) {
	var req request
	if err := json.NewDecoder(body).Decode(&req); err != nil {
		if _, wrong := errors.AsType[*json.UnmarshalTypeError](err); wrong {
			return runtime{}, api.Submission{}, errors.New("the body must be a JSON object")
		}
		return runtime{}, api.Submission{}, fmt.Errorf("the body is not valid JSON: %w", err)
	}
	rt, err := req.runtime(offered)
	e := api.Submission{Language: rt.id, Image: rt.image, Run: &api.SingleRun{}}
	if err == nil {
		err = req.program(&e, rt.extension)
	}
	if err == nil {
		err = req.input(e.Run)
	}
	if err == nil {
		err = req.limits(e.Run, most)
	}
	return rt, e, err
}

func (req *request) runtime(offered offer) (runtime, error) {
	name, _ := optional[string](req.Language)
	selector, _ := optional[string](req.Version)
	switch {
	case name == "":
		return runtime{}, errors.New("language is required as a string")
	case selector == "":
		return runtime{}, errors.New("version is required as a string")
	case !bytes.HasPrefix(req.Files, []byte("[")):
		return runtime{}, errors.New("files is required as an array")
	}
	rt, found := offered.choose(name, selector)
	if !found {
		return rt, fmt.Errorf("%.256s-%.256s runtime is unknown", name, selector)
	}
	return rt, nil
}

// program sets the files. As in Piston, encoded ones are data: the first that
// is plain text is the main one.
func (req *request) program(e *api.Submission, extension string) error {
	files, err := list[file]("files", req.Files, api.MaxFiles, "an object whose name and encoding are strings")
	if err != nil {
		return err
	}
	if len(files) == 0 {
		return errors.New("files must include at least one utf8 encoded file")
	}
	main := 0
	for i, f := range files {
		if f.isText() {
			main = i
			break
		}
	}
	e.Files = make(map[string]api.Source, len(files))
	for i, f := range files {
		content, err := f.decode()
		if err != nil {
			return fmt.Errorf("files[%d].%w", i, err)
		}
		name := path.Clean(f.Name)
		if f.Name == "" {
			name = fmt.Sprintf("file%d.code", i)
			if i == main || f.isText() {
				name = fmt.Sprintf("file%d%s", i, extension)
			}
		}
		if _, taken := e.Files[name]; taken {
			return fmt.Errorf("files[%d].name repeats %.256q", i, name)
		}
		e.Files[name] = api.Bytes(content)
		if i == main {
			e.Main = name
		}
	}
	return nil
}

func (f file) isText() bool { return f.Encoding == "" || f.Encoding == "utf8" }

func (f file) decode() (content []byte, err error) {
	text, ok := optional[*string](f.Content)
	switch {
	case !ok || text == nil:
		return nil, errors.New("content is required as a string")
	case f.isText():
		return []byte(*text), nil
	case f.Encoding == "hex":
		content, err = hex.DecodeString(*text)
	case f.Encoding == "base64":
		// Piston takes either alphabet, with or without padding and spaces.
		plain := strings.NewReplacer("-", "+", "_", "/", " ", "").Replace(strings.TrimRight(*text, "=\r\n "))
		content, err = base64.RawStdEncoding.DecodeString(plain)
	default:
		return nil, errors.New("encoding must be utf8, base64 or hex")
	}
	if err != nil {
		return nil, fmt.Errorf("content is not valid %s", f.Encoding)
	}
	return content, nil
}

func (req *request) input(e *api.SingleRun) (err error) {
	stdin, ok := optional[string](req.Stdin)
	if !ok {
		return errors.New("stdin must be a string")
	}
	// Piston ends every input with a newline, even an empty one.
	if !strings.HasSuffix(stdin, "\n") {
		stdin += "\n"
	}
	e.Stdin = api.Text(stdin)
	e.Args, err = list[string]("args", req.Args, api.MaxArgs, "a string")
	return err
}

func (req *request) limits(e *api.SingleRun, most api.Limits) error {
	const ms = api.Duration(time.Millisecond)
	run, build := &e.Limits, &e.CompileLimits
	// The daemon holds a build to the operator's limits, so here any size will do.
	const endless = 1 << 62
	if err := cmp.Or(
		limit(&build.Memory, "compile_memory_limit", req.CompileMemory, 1, endless),
		limit(&run.Memory, "run_memory_limit", req.RunMemory, 1, most.Memory),
		limit(&build.Wall, "compile_timeout", req.CompileTimeout, ms, endless),
		limit(&run.Wall, "run_timeout", req.RunTimeout, ms, most.Wall),
		limit(&build.CPU, "compile_cpu_time", req.CompileCPU, ms, endless),
		limit(&run.CPU, "run_cpu_time", req.RunCPU, ms, most.CPU),
	); err != nil {
		return err
	}
	// A caller who raises one time does not expect the other's default to cut it short.
	otherwise := max(defaultRunTime, run.Wall, run.CPU)
	run.Wall = cmp.Or(run.Wall, min(otherwise, most.Wall))
	run.CPU = cmp.Or(run.CPU, min(otherwise, most.CPU))
	run.Output = min(maxOutput, most.Output)
	return nil
}

// limit reads a number of units, and leaves zero where the default is wanted.
func limit[T ~int64](to *T, field string, raw json.RawMessage, unit, most T) error {
	n, ok := optional[float64](raw)
	switch {
	case !ok:
		return fmt.Errorf("If specified, %s must be a number", field) //nolint:staticcheck // Piston's callers may compare it.
	case n == -1:
		return nil
	case n < 0:
		return fmt.Errorf("%s must be non-negative", field)
	case n > float64(most/unit):
		return fmt.Errorf("%s cannot exceed the configured limit of %d", field, int64(most/unit))
	}
	*to = T(math.Ceil(n)) * unit
	return nil
}
