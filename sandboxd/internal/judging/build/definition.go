package build

import (
	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/sandboxd/internal/refuse"
)

// Definition returns the file that defines a language on the host, or with imageRef, for a
// problem in that image. An *api.Error says that there is no such language or image.
func (b *Builder) Definition(name, imageRef string) (api.LanguageDefinition, error) {
	if l, known := b.cfg.Catalog.Find(name); imageRef == "" && known {
		return l.File(), nil
	}
	request := Request{Language: name, ProblemImage: true}
	if imageRef != "" {
		image, err := b.cfg.Runner.Acquire("image", imageRef)
		if err != nil {
			return api.LanguageDefinition{}, err
		}
		defer image.Release()
		request.Image = image
	}
	l, refusal := b.language("", request)
	switch {
	case refusal == nil:
		return l.File(), nil
	case refusal.Field == "language":
		return api.LanguageDefinition{}, refuse.Request(api.CodeNotFound, "%s", refuse.Reason(refusal))
	}
	return api.LanguageDefinition{}, refuse.Move("image", refusal)
}
