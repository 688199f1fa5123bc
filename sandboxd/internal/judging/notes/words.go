package notes

import (
	"bytes"
	"index/suffixarray"
	"strings"
)

// separators part the items of an output, and of a table or a string in a source.
const separators = " \t\r\n\v\f,;\"'`()[]{}\\"

// appendCode appends source without its comments, where people paste sample outputs,
// and with whitespace escapes as spaces. It knows no language: dropping too much
// only silences the note.
func appendCode(code, source []byte) []byte {
	var quote byte
	for len(source) > 0 {
		c, size := source[0], 1
		switch {
		case len(source) > 1 && (c == '\\' && strings.IndexByte("nrt\"'\\", source[1]) >= 0 ||
			quote != 0 && (c == '%' && source[1] == 'n' || c == '~' && source[1] == '%')):
			c, size = ' ', 2
		case c == quote, c == '\n' && quote != '`':
			quote = 0
		case quote != 0:
		case c == '"', c == '\'', c == '`':
			quote = c
		case bytes.HasPrefix(source, []byte("/*")):
			_, after, _ := bytes.Cut(source[2:], []byte("*/"))
			c, size = ' ', len(source)-len(after)
		case c == '#', bytes.HasPrefix(source, []byte("//")), bytes.HasPrefix(source, []byte("-- ")):
			_, after, _ := bytes.Cut(source, []byte("\n"))
			c, size = ' ', len(source)-len(after)
		}
		code, source = append(code, c), source[size:]
	}
	return append(code, '\n')
}

func isDigit(c byte) bool { return c >= '0' && c <= '9' }

func isLetter(c byte) bool { return c|0x20 >= 'a' && c|0x20 <= 'z' || c == '_' || c >= 0x80 }

// words returns the words, numbers and symbols of text with one space on both sides
// of each, so that a substring search respects their boundaries.
func words(text []byte) []byte {
	out := append(make([]byte, 0, len(text)+2), ' ')
	for i := 0; i < len(text); {
		start, c := i, text[i]
		if i++; strings.IndexByte(separators, c) >= 0 {
			continue
		}
		for (isDigit(c) || isLetter(c)) && i < len(text) && (isDigit(text[i]) || isLetter(text[i]) ||
			text[i] == '.' && isDigit(c) && i+1 < len(text) && isDigit(text[i+1])) {
			i++
		}
		word := text[start:i]
		if isDigit(c) { // 1_000LL is 1000
			word = bytes.ReplaceAll(bytes.TrimRight(word, "uUlLn"), []byte("_"), nil)
		}
		out = append(append(out, word...), ' ')
	}
	return out
}

// haystack answers substring queries. An honest source misses within the first few,
// so the index that bounds the time of many is built late.
type haystack struct {
	text    []byte
	queries int
	index   *suffixarray.Index
}

func (h *haystack) contains(needle []byte) bool {
	if h.queries++; h.queries <= 64 {
		return bytes.Contains(h.text, needle)
	}
	if h.index == nil {
		h.index = suffixarray.New(h.text)
	}
	return len(h.index.Lookup(needle, 1)) > 0
}
