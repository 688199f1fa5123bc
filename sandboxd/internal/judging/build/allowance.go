package build

import "github.com/sandboxd/sandboxd/client/api"

// ExtraMemory is what a request's program gets above its memory limit.
func (b *Builder) ExtraMemory(r Request) api.Size {
	if l, refusal := b.language("", r); refusal == nil {
		return l.Run.ExtraMemory.Value
	}
	return 0
}
