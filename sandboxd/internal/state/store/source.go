package store

import (
	"bytes"
	"io"
	"strings"

	"github.com/sandboxd/sandboxd/client/api"
)

// OpenSource returns content that came inline or by id, and a function that releases
// it. The reader can seek. The zero source is empty.
func (s *Store) OpenSource(source api.Source) (content io.Reader, release func(), err error) {
	switch {
	case source.Text != nil:
		return strings.NewReader(*source.Text), func() {}, nil
	case source.ID == "":
		return bytes.NewReader(source.Base64), func() {}, nil
	}
	handle, err := s.Get(source.ID)
	if err != nil {
		return nil, nil, err
	}
	return handle.File(), func() { _ = handle.Close() }, nil
}

// SizeOf returns the length of a source. It is zero for a stored file that is gone,
// which opening it will report.
func (s *Store) SizeOf(source api.Source) api.Size {
	if source.ID == "" {
		return InlineSize(source)
	}
	info, _ := s.Peek(source.ID)
	return info.Size
}

// InlineSize is the length of what a source carries, which is zero for a stored file.
func InlineSize(source api.Source) api.Size {
	if source.Text != nil {
		return api.Size(len(*source.Text))
	}
	return api.Size(len(source.Base64))
}
