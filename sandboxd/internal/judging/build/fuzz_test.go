package build

import (
	"bytes"
	"slices"
	"testing"
)

func FuzzClassFilesYieldOnlyWhatTheyHold(f *testing.F) {
	const head = "\xca\xfe\xba\xbe\x00\x00\x00\x45"
	const pool = "\x00\x07\x01\x00\x03p/A\x07\x00\x01\x01\x00\x0aSourceFile\x01\x00\x06A.java\x01\x00\x04main\x01\x00\x16([Ljava/lang/String;)V"
	const members = "\x00\x21\x00\x02\x00\x00\x00\x00\x00\x00\x00\x01\x00\x09\x00\x05\x00\x06\x00\x00"
	f.Add([]byte(head + pool + members + "\x00\x01\x00\x03\x00\x00\x00\x02\x00\x04"))
	f.Add([]byte(head + pool + members + "\xff\xff\x00\x03\xff\xff\xff\xff"))
	f.Add([]byte(head + "\xff\xff\x05"))
	f.Fuzz(func(t *testing.T, data []byte) {
		c, ok := parseClass(data)
		if !ok {
			return
		}
		holds := func(text string) bool { return bytes.Contains(data, []byte(text)) }
		if !holds(c.name) || !holds(c.source) || (c.classicMain || c.otherMain) && !holds("main") {
			t.Errorf("the file does not hold %+v", c)
		}
		if longer, ok := parseClass(append(slices.Clone(data), 0xff)); !ok || longer != c {
			t.Errorf("a byte past the end turns %+v into %+v", c, longer)
		}
	})
}
