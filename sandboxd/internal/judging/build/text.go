package build

import (
	"bytes"
	"maps"
	"slices"

	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/client/sourcetext"
	"github.com/sandboxd/sandboxd/sandboxd/internal/refuse"
)

// cleanText gives the plan's sources and headers their one form. The request, and
// so the record, keeps the bytes as sent. A stored file that needs no change stays
// in the store.
func (b *Builder) cleanText(field string, p *plan) *api.Error {
	size := p.size
	for _, name := range slices.Sorted(maps.Keys(p.files)) {
		if _, isSource := slices.BinarySearch(p.layout.Sources, name); !isSource && !p.lang.IsHeader(name) {
			continue
		}
		source := p.files[name]
		sent, err := b.read(source, int(api.MaxSourceBytes))
		if err != nil {
			return refuse.Field(api.CodeInternal, field, "read %.80q: %v", p.layout.Files[name], err)
		}
		if text := sourcetext.Clean(sent); !bytes.Equal(text, sent) {
			source.ID, source.Text, source.Base64 = "", nil, text
			if len(text) == 0 {
				source.Text, source.Base64 = new(""), nil
			}
			p.files[name] = source
			size += api.Size(len(text) - len(sent))
		}
	}
	if size > api.MaxSourceBytes {
		return refuse.TooLarge(field, "have %d bytes together once decoded; the most is %d", size, api.MaxSourceBytes)
	}
	return nil
}

// mayOutgrow reports whether cleanText could take the files past their bound.
func (p *plan) mayOutgrow() bool {
	return api.Size(sourcetext.MaxSize(int64(p.size)))+api.Size(len(p.files)) > api.MaxSourceBytes
}
