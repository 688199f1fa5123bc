package config

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/pelletier/go-toml/v2/unstable"
)

// Faults collects what is wrong with one TOML file, as "path:line: key: reason". It finds
// the line of each key itself, since the decoder gives one only for its own errors.
type Faults struct {
	path   string
	spans  []span // in the order of the file, so outer keys come first
	faults []error
}

// span is the place of a key and its value.
type span struct {
	key        string
	start, end unstable.Position
}

func newFaults(path string, data []byte) *Faults {
	r := &Faults{path: path}
	var p unstable.Parser
	p.Reset(data)
	table := ""
	// A syntax error ends the loop early; the decoder reports it.
	for p.NextExpression() {
		if node := p.Expression(); node.Kind == unstable.KeyValue {
			r.index(&p, table, node)
		} else {
			table = r.index(&p, "", node) + "."
		}
	}
	return r
}

// index records a table header or a key-value pair, and returns its full key.
func (r *Faults) index(p *unstable.Parser, prefix string, node *unstable.Node) string {
	var parts []string
	place := node.Raw
	for it := node.Key(); it.Next(); {
		parts = append(parts, string(it.Node().Data))
		if place.Length == 0 {
			place = it.Node().Raw
		}
	}
	key, shape := prefix+strings.Join(parts, "."), p.Shape(place)
	r.spans = append(r.spans, span{key, shape.Start, shape.End})
	if node.Kind == unstable.KeyValue && node.Value().Kind == unstable.InlineTable {
		for it := node.Value().Children(); it.Next(); {
			r.index(p, key+".", it.Node())
		}
	}
	return key
}

// keyAt returns the innermost key that covers a position, or "".
func (r *Faults) keyAt(line, column int) string {
	for _, s := range slices.Backward(r.spans) {
		if (s.start.Line < line || s.start.Line == line && s.start.Column <= column) && line <= s.end.Line {
			return s.key
		}
	}
	return ""
}

// lineOf returns the line that sets key, or 0. Like the decoder, it prefers an
// exact match and otherwise ignores case.
func (r *Faults) lineOf(key string) int {
	line := 0
	for _, s := range r.spans {
		if s.key == key {
			return s.start.Line
		}
		if strings.EqualFold(s.key, key) {
			line = s.start.Line
		}
	}
	return line
}

// Add records a fault at the line of key, which is dotted.
func (r *Faults) Add(key, format string, args ...any) {
	r.addAt(r.lineOf(key), key, fmt.Sprintf(format, args...))
}

func (r *Faults) addAt(line int, key, reason string) {
	if key != "" {
		reason = key + ": " + reason
	}
	// A quoted key can hold anything, and the message goes to a terminal.
	if strings.ContainsFunc(reason, func(c rune) bool { return !strconv.IsPrint(c) }) {
		reason = strconv.Quote(reason)
	}
	if line == 0 { // The key is missing.
		r.faults = append(r.faults, fmt.Errorf("%s: %s", r.path, reason))
		return
	}
	r.faults = append(r.faults, fmt.Errorf("%s:%d: %s", r.path, line, reason))
}

// Err joins the faults, and is nil if there are none.
func (r *Faults) Err() error { return errors.Join(r.faults...) }
