package conf

import (
	"fmt"
	"strings"
	"testing"
)

func aliasBomb() string {
	s := "a0: &a0 [x, x]\n"
	for i := 1; i < 14; i++ {
		s += fmt.Sprintf("a%d: &a%[1]d [%s]\n", i, strings.Repeat(fmt.Sprintf("*a%d,", i-1), 9))
	}
	return s
}

func walk(v Value) {
	switch {
	case v.IsMap():
		for _, child := range v.Pairs() {
			walk(child)
		}
	case v.IsList():
		for _, item := range v.Items() {
			walk(item)
		}
	case v.node != nil:
		v.Words()
	}
}

func TestBadFilesAreRefused(t *testing.T) {
	for data, want := range map[string]string{
		aliasBomb():          "aliases expanded",
		"a: &a [*a]":         "aliases expanded",
		"a: 1\n---\nb: 2":    "more than one YAML document",
		"a: 1\nb:\n\tc: 2":   "line 3 is indented with a tab",
		"a:\u00a01\nb: 2":    "line 1 has a no-break space",
		"```yaml\na: 1":      "line 1 is a Markdown fence",
		"a:\n  b: 1\n  b: 2": "f:3: b: given twice",
		"? [a]\n: 1":         "expected a single value",
		strings.Repeat("[", 40) + strings.Repeat("]", 40): "32 levels",
	} {
		doc := Parse("f", []byte(data))
		walk(doc)
		if err := doc.Err(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.30q: got %v, want %q", data, err, want)
		}
	}
}

func TestAliasesAreFollowed(t *testing.T) {
	doc := Parse("f", []byte("---\na: &x 7\nb: *x\nc:\n---\n"))
	sum := 0
	for _, v := range doc.Pairs() {
		sum += v.Int(0, 9)
	}
	if sum != 14 || doc.Err() != nil {
		t.Errorf("got %d, %v", sum, doc.Err())
	}
}

func FuzzErrorsNameTheFile(f *testing.F) {
	for _, seed := range []string{"", "a: [1, {b: c}]", "a: &a [*a]", aliasBomb()} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		doc := Parse("name", data)
		walk(doc)
		if err := doc.Err(); err != nil && !strings.HasPrefix(err.Error(), "name:") {
			t.Error(err)
		}
	})
}
