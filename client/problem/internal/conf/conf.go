// Package conf reads small YAML files, with a file and a line in every error.
//
//	doc := conf.Parse("problem.yaml", data)
//	for key, v := range doc.Pairs() {
//		switch key {
//		case "name":
//			name = v.Text()
//		default:
//			v.Unknown()
//		}
//	}
//	return doc.Err()
//
// A value of the wrong kind reads as zero, and Err keeps the first failure.
package conf

import (
	"bytes"
	"fmt"
	"io"
	"iter"
	"math"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
)

// Bounds on a file. Values and text count once more for each alias to them.
const (
	MaxBytes  = 256 << 10
	maxValues = 50_000
	maxText   = 4 * MaxBytes
	maxDepth  = 32
)

// Value is a place in a file. Its node is nil for an empty file.
type Value struct {
	file *file
	key  string
	line int
	node *yaml.Node
}

type file struct {
	path string
	err  error
	// lastWins lets a key replace an earlier one, which is otherwise a failure.
	lastWins bool
}

// Parse returns the top of a file that holds data.
func Parse(path string, data []byte) Value {
	v := Value{file: &file{path: path}, line: 1}
	var doc, second yaml.Node
	decoder := yaml.NewDecoder(bytes.NewReader(data))
	switch err := decoder.Decode(&doc); {
	case err == io.EOF:
	case err != nil:
		return Failed(fmt.Errorf("%s: %s%s", path, strings.TrimPrefix(err.Error(), "yaml: "), syntaxHint(data)))
	case !new(budget).fits(&doc, 0):
		v.Failf("more than %d values, %d levels or %d bytes with its aliases expanded", maxValues, maxDepth, maxText)
	case decoder.Decode(&second) != io.EOF && (len(second.Content) == 0 || !null(second.Content[0])):
		v.Failf("more than one YAML document")
	case len(doc.Content) > 0 && !null(doc.Content[0]):
		v.node = doc.Content[0]
	}
	return v
}

// syntaxHint points at what editors and pasting put in a file that does not parse.
func syntaxHint(data []byte) string {
	for i, line := range strings.Split(string(data), "\n") {
		switch {
		case strings.HasPrefix(strings.TrimLeft(line, " "), "\t"):
			return fmt.Sprintf(" (line %d is indented with a tab)", i+1)
		case strings.Contains(line, "\u00a0"):
			return fmt.Sprintf(" (line %d has a no-break space)", i+1)
		case strings.HasPrefix(line, "```"):
			return fmt.Sprintf(" (line %d is a Markdown fence)", i+1)
		}
	}
	return ""
}

// LastWins reads a key that is given twice as PyYAML does, in all of v's file.
func (v Value) LastWins() Value {
	v.file.lastWins = true
	return v
}

// Failed returns an empty file whose Err is err, which may be nil.
func Failed(err error) Value { return Value{file: &file{err: err}} }

type budget struct{ values, text int }

func (b *budget) fits(n *yaml.Node, depth int) bool {
	b.values++
	b.text += len(n.Value)
	if b.values > maxValues || b.text > maxText || depth > maxDepth {
		return false
	}
	if n.Alias != nil {
		return b.fits(n.Alias, depth+1)
	}
	for _, c := range n.Content {
		if !b.fits(c, depth+1) {
			return false
		}
	}
	return true
}

func null(n *yaml.Node) bool { return n.ShortTag() == "!!null" }

func (v Value) child(key string, line int, n *yaml.Node) Value {
	if n.Alias != nil {
		n = n.Alias
	}
	return Value{v.file, key, line, n}
}

// Err returns the first failure in the file.
func (v Value) Err() error { return v.file.err }

// Where returns the file, the line and the key.
func (v Value) Where() string {
	return strings.TrimSuffix(fmt.Sprintf("%s:%d: %s", v.file.path, v.line, v.key), ": ")
}

// Failf records a failure at v.
func (v Value) Failf(format string, args ...any) {
	if v.file.err == nil {
		v.file.err = fmt.Errorf("%s: %w", v.Where(), fmt.Errorf(format, args...))
	}
}

// Unknown refuses v's key.
func (v Value) Unknown() { v.Failf("unknown key") }

// IsMap reports whether v is a mapping.
func (v Value) IsMap() bool { return v.node != nil && v.node.Kind == yaml.MappingNode }

// IsList reports whether v is a sequence.
func (v Value) IsList() bool { return v.node != nil && v.node.Kind == yaml.SequenceNode }

// IsString reports whether v is text, and not a number or the like.
func (v Value) IsString() bool { return v.node != nil && v.node.ShortTag() == "!!str" }

// IsBlank reports whether a mapping has key with no value, which Pairs leaves out.
func (v Value) IsBlank(key string) bool { return slices.Contains(v.BlankKeys(), key) }

// BlankKeys lists the keys for which IsBlank holds.
func (v Value) BlankKeys() (keys []string) {
	for i := 0; v.IsMap() && i+1 < len(v.node.Content); i += 2 {
		if null(v.node.Content[i+1]) {
			keys = append(keys, v.node.Content[i].Value)
		}
	}
	return keys
}

// Pairs yields a mapping in order, without the keys that have no value. Those that
// it merges in with << come last.
func (v Value) Pairs() iter.Seq2[string, Value] {
	return func(yield func(string, Value) bool) {
		var merged []Value
		if !v.IsMap() {
			if v.node != nil {
				v.Failf("expected keys with values")
			}
			return
		}
		seen, last := map[string]bool{}, map[string]int{}
		for i := 0; v.file.lastWins && i < len(v.node.Content); i += 2 {
			last[v.node.Content[i].Value] = i
		}
		for i := 0; i+1 < len(v.node.Content); i += 2 {
			k := v.node.Content[i]
			if i < last[k.Value] {
				continue
			}
			key := v.child(v.key, k.Line, k).Text()
			value := v.child(key, k.Line, v.node.Content[i+1])
			if seen[key] {
				value.Failf("given twice")
			}
			seen[key] = true
			if k.ShortTag() == "!!merge" {
				merged = value.Items()
			} else if !null(value.node) && !yield(key, value) {
				return
			}
		}
		for _, other := range merged {
			for key, value := range other.Pairs() {
				if !seen[key] && !yield(key, value) {
					return
				}
				seen[key] = true
			}
		}
	}
}

// Items returns a sequence's values, or v alone if it is none.
func (v Value) Items() []Value {
	if !v.IsList() {
		return []Value{v}
	}
	items := make([]Value, len(v.node.Content))
	for i, n := range v.node.Content {
		items[i] = v.child(v.key, n.Line, n)
	}
	return items
}

// Text returns a scalar as it is written.
func (v Value) Text() string {
	if v.node == nil || v.node.Kind != yaml.ScalarNode {
		v.Failf("expected a single value")
		return ""
	}
	return v.node.Value
}

// Any returns v as YAML's own types have it, for a program that takes any value.
func (v Value) Any() (value any) {
	if v.node != nil && v.node.Decode(&value) != nil {
		v.Failf("cannot be read as a value")
	}
	return value
}

// Words returns the scalars of a sequence, or one scalar split at white space.
func (v Value) Words() []string {
	if !v.IsList() {
		return strings.Fields(v.Text())
	}
	var words []string
	for _, item := range v.Items() {
		words = append(words, item.Text())
	}
	return words
}

// Number returns a number from lo to hi.
func (v Value) Number(lo, hi float64) float64 {
	n, err := strconv.ParseFloat(v.Text(), 64)
	if err != nil || math.IsNaN(n) || n < lo || n > hi {
		v.Failf("%q is not a number from %s to %s", v.Text(), strconv.FormatFloat(lo, 'f', -1, 64), strconv.FormatFloat(hi, 'f', -1, 64))
		return lo
	}
	return n
}

// Int returns a whole number from lo to hi.
func (v Value) Int(lo, hi int) int {
	n := v.Number(float64(lo), float64(hi))
	if n != math.Trunc(n) {
		v.Failf("%q is not a whole number", v.Text())
	}
	return int(n)
}

// Bool returns a truth value, in any spelling of YAML 1.1.
func (v Value) Bool() bool {
	var b bool
	if v.Text() == "" || v.node.Decode(&b) != nil {
		v.Failf("expected true or false")
	}
	return b
}
