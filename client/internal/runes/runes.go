// Package runes cuts a stream of UTF-8 only between characters.
package runes

import "unicode/utf8"

// Joiner puts together the characters that a stream has split. The zero value is ready.
type Joiner struct{ held []byte }

// Next returns what p completes, and holds back a character that it leaves unfinished.
func (j *Joiner) Next(p []byte) []byte {
	data := append(j.Rest(), p...)
	whole := len(data) - unfinished(data)
	j.held = append(j.held, data[whole:]...)
	return data[:whole]
}

// Rest gives up what is held back.
func (j *Joiner) Rest() []byte {
	held := j.held
	j.held = nil
	return held
}

// unfinished counts the bytes at the end of data that the next read may
// complete to a character.
func unfinished(data []byte) int {
	for n := 1; n < utf8.UTFMax && n <= len(data); n++ {
		if end := data[len(data)-n:]; utf8.RuneStart(end[0]) && !utf8.FullRune(end) {
			return n
		}
	}
	return 0
}
