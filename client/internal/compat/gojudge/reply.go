package gojudge

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"io"
	"maps"
	"net/http"
	"slices"
	"unicode/utf8"
)

const textChunkBytes = 32 << 10

// writeResults streams the reply, so that its memory does not grow with the files.
func (s *service) writeResults(ctx context.Context, w http.ResponseWriter, results []*result) {
	w.Header().Set("Content-Type", "application/json; charset=utf-8")
	out := &replyWriter{w: w}
	separator := "["
	for _, res := range results {
		head := out.marshal(res)
		out.write(separator, head[:len(head)-1]) // The object stays open for its files.
		separator = ","
		before := `,"files":{`
		for _, name := range slices.Sorted(maps.Keys(res.files)) {
			out.write(before, out.marshal(name), `:"`)
			out.err = errors.Join(out.err, s.writeText(ctx, out, res.files[name]))
			before = `",`
		}
		if len(res.files) > 0 {
			out.write(`"}`)
		}
		out.write("}")
	}
	if out.write("]\n"); out.err != nil {
		s.abort(ctx, out.err)
	}
}

// abort drops the connection, so that a reply that was cut short cannot pass for a whole one.
func (s *service) abort(ctx context.Context, err error) {
	if ctx.Err() == nil {
		s.core.Config.Log.Warn("a reply was cut short", "error", err)
	}
	panic(http.ErrAbortHandler)
}

func (s *service) writeText(ctx context.Context, out *replyWriter, c content) error {
	if out.err != nil {
		return nil
	}
	r, err := c.open(ctx, s.daemon)
	if err != nil {
		return err
	}
	defer func() { _ = r.Close() }()
	chunks := bufio.NewScanner(r)
	chunks.Buffer(make([]byte, min(int(c.size)+utf8.UTFMax, textChunkBytes)), textChunkBytes)
	chunks.Split(wholeRunes)
	for out.err == nil && chunks.Scan() {
		quoted := out.marshal(chunks.Text())
		out.write(quoted[1 : len(quoted)-1])
	}
	return chunks.Err()
}

// wholeRunes is a bufio.SplitFunc that never cuts a character in two.
func wholeRunes(data []byte, atEOF bool) (advance int, token []byte, _ error) {
	advance = len(data)
	for i := len(data) - 1; !atEOF && i >= max(len(data)-utf8.UTFMax+1, 0); i-- {
		if !utf8.FullRune(data[i:]) {
			advance = i
		}
	}
	if advance == 0 {
		return 0, nil, nil
	}
	return advance, data[:advance], nil
}

// replyWriter writes nothing after its first error.
type replyWriter struct {
	w   io.Writer
	err error
}

func (r *replyWriter) write(parts ...string) {
	for _, part := range parts {
		if r.err == nil {
			_, r.err = io.WriteString(r.w, part)
		}
	}
}

func (r *replyWriter) marshal(v any) string {
	data, err := json.Marshal(v)
	if err != nil {
		r.err = err
		return "{}"
	}
	return string(data)
}
