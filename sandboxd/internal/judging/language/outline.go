package language

import "bytes"

// outline returns the top level of a source in the C family: the text without
// comments, literals, and whatever is in braces or parentheses.
func outline(source []byte) []byte {
	var out []byte
	depth := 0
	for len(source) > 0 {
		c, size := byte(' '), 1
		switch {
		case bytes.HasPrefix(source, []byte("//")):
			size = skip(source, 2, "\n", false)
		case bytes.HasPrefix(source, []byte("/*")):
			size = skip(source, 2, "*/", false)
		case bytes.HasPrefix(source, []byte(`"""`)):
			size = skip(source, 3, `"""`, true)
		case source[0] == '"' || source[0] == '\'':
			size = skip(source, 1, string(source[:1]), true)
		case source[0] == '{' || source[0] == '(':
			depth++
		case source[0] == '}' || source[0] == ')':
			depth = max(depth-1, 0)
		default:
			c = source[0]
		}
		if depth == 0 {
			out = append(out, c)
		}
		source = source[size:]
	}
	return out
}

// skip returns the offset after the first end at or past from.
func skip(text []byte, from int, end string, escapes bool) int {
	for i := from; i < len(text); i++ {
		if escapes && text[i] == '\\' {
			i++
		} else if bytes.HasPrefix(text[i:], []byte(end)) {
			return i + len(end)
		}
	}
	return len(text)
}
