// Package read holds what the readers of all formats share.
//
//	doc := read.YAML(root.Child("task.yaml"))
//	for key, v := range doc.Pairs() {
//		if key == "time_limit" {
//			limit = read.Seconds(v.Number(read.MinSeconds, read.MaxSeconds))
//		}
//	}
//	return doc.Err()
package read

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"io"
	"math"
	"slices"
	"time"

	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/client/problem/internal/conf"
	"github.com/sandboxd/sandboxd/client/problem/internal/model"
	"github.com/sandboxd/sandboxd/client/problem/internal/text"
	"github.com/sandboxd/sandboxd/client/problem/internal/tree"
	"github.com/sandboxd/sandboxd/client/sourcetext"
)

// Bounds on numbers in a package, far above what a daemon grants.
const (
	MinSeconds = 0.001
	MaxSeconds = 86400
	// MaxUnits is for a count of KiB or MiB.
	MaxUnits  = 1 << 20
	MaxPoints = 1e15
)

// Seconds returns a time, to the microsecond.
func Seconds(s float64) time.Duration { return time.Duration(math.Round(s*1e6)) * time.Microsecond }

// Text returns a small file in clean form.
func Text(n *tree.Node) ([]byte, error) {
	data, err := n.Read(conf.MaxBytes)
	if err != nil {
		return nil, err
	}
	if data, err = text.Clean(data); err != nil {
		return nil, fmt.Errorf("%s: %w", n.Path, err)
	}
	return data, nil
}

// YAML parses n, which is empty if it is nil.
func YAML(n *tree.Node) conf.Value {
	if n == nil {
		return conf.Failed(nil)
	}
	data, err := Text(n)
	if err != nil {
		return conf.Failed(err)
	}
	return conf.Parse(n.Path, data)
}

// Unsupported refuses what v asks for, by name.
func Unsupported(v conf.Value, format string, args ...any) {
	v.Failf("%s: %w", fmt.Sprintf(format, args...), model.ErrUnsupported)
}

// Shebang returns a source's #! line, if it has one.
func Shebang(data []byte) string {
	if data = sourcetext.Clean(data); !bytes.HasPrefix(data, []byte("#!")) {
		return ""
	}
	line, _, _ := bytes.Cut(data, []byte("\n"))
	return string(line)
}

// Cleaned returns a way to open a file of any size in the one form that text has.
func Cleaned(n *tree.Node) (func() (io.ReadCloser, error), error) {
	r, err := n.Open()
	if err != nil {
		return nil, err
	}
	defer func() { _ = r.Close() }()
	form, err := text.Inspect(r)
	return func() (io.ReadCloser, error) {
		r, err := n.Open()
		if err != nil {
			return nil, err
		}
		return struct {
			io.Reader
			io.Closer
		}{form.Clean(r), r}, nil
	}, err
}

// SameText refuses two answers to one test that differ.
func SameText(a, b *tree.Node) error {
	var sums [2]string
	for i, n := range []*tree.Node{a, b} {
		var err error
		if sums[i], err = textSum(n); err != nil {
			return fmt.Errorf("%s: %w", n.Path, err)
		}
	}
	if sums[0] != sums[1] {
		return fmt.Errorf("%s and %s differ: keep the one that is the answer", a.Path, b.Path)
	}
	return nil
}

func textSum(n *tree.Node) (string, error) {
	open, err := Cleaned(n)
	if err != nil {
		return "", err
	}
	r, err := open()
	if err != nil {
		return "", err
	}
	defer func() { _ = r.Close() }()
	hash := sha256.New()
	_, err = io.Copy(hash, r)
	return string(hash.Sum(nil)), err
}

// Network returns one that a problem can have.
func Network(v conf.Value) api.Network {
	name := api.Network(v.Text())
	if !slices.Contains([]api.Network{api.NetworkNone, api.NetworkUnix, api.NetworkLoopback}, name) {
		v.Failf("the network is %q, not none, unix or loopback", name)
	}
	return name
}
