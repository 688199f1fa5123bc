package build

import "github.com/sandboxd/sandboxd/client/api"

// ExtraMemory is what a language's programs get above their memory limit.
func (b *Builder) ExtraMemory(language string) api.Size {
	if l, known := b.cfg.Catalog.Find(language); known {
		return l.Run.ExtraMemory.Value
	}
	return 0
}
