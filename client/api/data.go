package api

import "unicode/utf8"

// FileID names stored content: "sha256:" and 64 lower-case hexadecimal digits.
type FileID string

// File describes content in the daemon's store.
type File struct {
	ID   FileID `json:"id"`
	Size Size   `json:"size"`
}

// Source is content on its way into a box. Exactly one of Text, Base64 and ID
// is set; the functions Text, Bytes and Stored see to that.
type Source struct {
	Text   *string `json:"text,omitzero"`
	Base64 []byte  `json:"base64,omitzero"`
	ID     FileID  `json:"id,omitzero"`
	// Executable lets the box execute the file.
	Executable bool `json:"executable,omitzero"`
	// Writable gives the box its own copy of a stored file, which is otherwise
	// shared and read-only. Inline content is always writable.
	Writable bool `json:"writable,omitzero"`
}

// Text returns a source that holds s. What is not UTF-8 travels as base64,
// because a JSON string would silently change it.
func Text(s string) Source {
	if !utf8.ValidString(s) {
		return Source{Base64: []byte(s)}
	}
	return Source{Text: &s}
}

// Bytes returns a source that holds a copy of b.
func Bytes(b []byte) Source { return Text(string(b)) }

// Stored returns a source that refers to content in the daemon's store.
func Stored(id FileID) Source { return Source{ID: id} }

// AsExecutable returns s marked as executable.
func (s Source) AsExecutable() Source {
	s.Executable = true
	return s
}

// IsZero reports whether s is unset.
func (s Source) IsZero() bool {
	return s.Text == nil && s.Base64 == nil && s.ID == "" && !s.Executable && !s.Writable
}

// Inline returns the content that s carries, or nil for a stored file.
func (s Source) Inline() []byte { return inline(s.Text, s.Base64) }

// Output is what a program wrote to one stream.
type Output struct {
	// Text holds the first InlineOutputBytes of the stream if they are UTF-8;
	// Base64 holds them otherwise.
	Text   *string `json:"text,omitzero"`
	Base64 []byte  `json:"base64,omitzero"`
	// Size counts the bytes that were accepted, which the output limit caps.
	Size Size `json:"size"`
	// Truncated says that the program wrote more than Text or Base64 holds.
	Truncated bool `json:"truncated"`
	// ID names all Size bytes in the store. It is set when they do not fit inline.
	ID FileID `json:"id,omitzero"`
}

// Bytes returns the part of the output that came inline.
func (o Output) Bytes() []byte { return inline(o.Text, o.Base64) }

// String returns the part of the output that came inline.
func (o Output) String() string { return string(o.Bytes()) }

func inline(text *string, raw []byte) []byte {
	if text != nil {
		return []byte(*text)
	}
	return raw
}
