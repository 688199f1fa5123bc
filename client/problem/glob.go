package problem

import (
	"fmt"
	"path"
	"regexp"
	"strings"
)

const maxGlobBytes = 1024

// glob is a pattern of submissions.yaml: * within a name, and {a,b}.
type glob struct {
	text string
	re   *regexp.Regexp
}

func parseGlob(text string) (*glob, error) {
	if len(text) > maxGlobBytes {
		return nil, fmt.Errorf("a pattern has at most %d bytes", maxGlobBytes)
	}
	if strings.Contains(text, "**") || strings.Contains(text, "[") {
		return nil, fmt.Errorf("pattern %q: the format has neither ** nor [...]", text)
	}
	var re strings.Builder
	depth := 0
	for _, c := range strings.TrimSuffix(text, "/") {
		switch {
		case c == '*':
			re.WriteString("[^/]*")
		case c == '{':
			depth++
			re.WriteString("(?:")
		case c == '}' && depth > 0:
			depth--
			re.WriteString(")")
		case c == ',' && depth > 0:
			re.WriteString("|")
		default:
			re.WriteString(regexp.QuoteMeta(string(c)))
		}
	}
	compiled, err := regexp.Compile("^" + re.String() + "$")
	if err != nil {
		return nil, fmt.Errorf("pattern %q: a brace is not closed", text)
	}
	return &glob{text, compiled}, nil
}

func (g *glob) matches(name string) bool { return g.re.MatchString(name) }

// covers reports whether g matches name or a folder above it.
func (g *glob) covers(name string) bool {
	for ; name != "." && name != "/"; name = path.Dir(name) {
		if g.matches(name) {
			return true
		}
	}
	return false
}
