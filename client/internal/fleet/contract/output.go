package contract

import (
	"bytes"
	"fmt"
	"io"

	"github.com/sandboxd/sandboxd/client/api"
)

// OpenInline reads an output that has no ID.
func OpenInline(out api.Output) (io.ReadCloser, error) {
	inline := out.Bytes()
	if api.Size(len(inline)) < out.Size {
		return nil, fmt.Errorf("open output: %d of its %d bytes came inline and the rest was not stored", len(inline), out.Size)
	}
	return io.NopCloser(bytes.NewReader(inline)), nil
}
