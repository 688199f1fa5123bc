package build

import (
	"context"
	"errors"
	"maps"
	"os"
	"strings"
	"sync"

	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/sandboxd/internal/judging/hostfault"
	"github.com/sandboxd/sandboxd/sandboxd/internal/judging/language"
	"github.com/sandboxd/sandboxd/sandboxd/internal/refuse"
	"github.com/sandboxd/sandboxd/sandboxd/internal/run/runner"
)

// imageLanguages is what has been read from one image.
type imageLanguages struct {
	// shortage is a passing fault that the holder of mu has met. It makes files seem missing, so nothing is kept then.
	shortage error
	mu       sync.Mutex
	catalog  *language.Catalog
	// adopted has the host's definitions that have been located in it, by Identity.
	adopted map[string]*language.Language
}

// DefaultImage returns the tag or digest that the host's definition of a language
// names, if it names one.
func (b *Builder) DefaultImage(name string) string {
	if l, known := b.cfg.Catalog.Find(name); known {
		return l.Image
	}
	return ""
}

// IsLanguage reports whether name, to the host, is the language with this id.
func (b *Builder) IsLanguage(name, id string) bool {
	l, known := b.cfg.Catalog.Find(name)
	return strings.EqualFold(name, id) || known && l.ID == id
}

// language finds the definition that a request is built by.
func (b *Builder) language(field string, r Request) (*language.Language, *api.Error) {
	own, known := b.cfg.Catalog.Find(r.Language)
	if r.Image == nil {
		if !known {
			return nil, unknown(field, r.Language, "", b.cfg.Catalog)
		}
		return own, nil
	}
	adoptable, source := known && own.Image != "", b.earlierSource(r)
	if known && source == api.DefinitionHost || adoptable && !r.ProblemImage && source != api.DefinitionImage {
		return b.locateIn(r.Image, own), nil
	}
	imageField := refuse.Join(field, "image")
	if r.ProblemImage {
		imageField = "problem.image"
	}
	catalog, refusal := b.catalog(imageField, r.Image)
	if refusal != nil {
		return nil, refusal
	}
	if l, ok := catalog.Find(r.Language); ok {
		return l, nil
	} else if adoptable {
		return b.locateIn(r.Image, own), nil
	}
	return nil, unknown(field, r.Language, " in the image", catalog)
}

// earlierSource says whose definition built r.Earlier, if that is known and applies to r.
func (b *Builder) earlierSource(r Request) api.DefinitionSource {
	was, sameLanguage := r.Earlier, b.IsLanguage(r.Language, r.Earlier.Language)
	if was.Image != r.Image.Digest() {
		return ""
	} else if was.Definition == api.DefinitionHost && sameLanguage {
		return api.DefinitionHost
	}
	catalog, refusal := b.catalog("", r.Image)
	if refusal != nil {
		return ""
	}
	l, ok := catalog.Find(r.Language)
	if !ok && sameLanguage {
		return api.DefinitionHost
	} else if !ok {
		return ""
	}
	// An older record does not say, but its identity covers the definition. In an image, that cannot fail.
	now, _ := l.Toolchain(l.Identity())
	if l.ID == was.Language && was.Definition == api.DefinitionImage || now.Identity == was.Identity {
		return api.DefinitionImage
	}
	return ""
}

func unknown(field, name, where string, catalog *language.Catalog) *api.Error {
	var ids []string
	for _, l := range catalog.All() {
		ids = append(ids, l.ID)
	}
	return refuse.Invalid(refuse.Join(field, "language"),
		"there is no language %.40q%s; choose from %s", name, where, strings.Join(ids, ", "))
}

// lockImage returns the image's entry, locked.
func (b *Builder) lockImage(image runner.Image) (*imageLanguages, language.Image) {
	b.mu.Lock()
	read := b.images[image.Digest()]
	if read == nil {
		read = &imageLanguages{adopted: map[string]*language.Language{}}
		b.images[image.Digest()] = read
	}
	b.mu.Unlock()
	read.mu.Lock()
	read.shortage = nil
	return read, language.Image{Digest: image.Digest(), Open: func(name string) (*os.File, error) {
		file, err := image.Open(name)
		if hostfault.Passing(err) {
			read.shortage = err
		}
		return file, err
	}}
}

func (b *Builder) catalog(field string, image runner.Image) (*language.Catalog, *api.Error) {
	read, files := b.lockImage(image)
	defer read.mu.Unlock()
	catalog, err := read.catalog, error(nil)
	if catalog == nil {
		if catalog, err = files.Load(); read.shortage != nil {
			return nil, refuse.Field(api.CodeInternal, field, "read image %s: %v", image.Digest(), read.shortage)
		}
	}
	if err == nil {
		// Checked each time, since a reload can remove a profile.
		read.catalog, err = catalog, CheckPolicies(catalog, b.cfg.Runner.Policies)
	}
	if err != nil {
		return nil, refuse.Invalid(field, "the languages of image %s cannot be used: %.2000s", image.Digest(), err.Error())
	}
	return catalog, nil
}

func (b *Builder) locateIn(image runner.Image, l *language.Language) *language.Language {
	read, files := b.lockImage(image)
	defer read.mu.Unlock()
	key := l.Identity()
	if read.adopted[key] == nil {
		adopted := files.Adopt(l)
		if read.shortage != nil {
			adopted.Missing = read.shortage.Error()
			return adopted
		}
		read.adopted[key] = adopted
	}
	return read.adopted[key]
}

// ImageLanguages is Languages for an image. An *api.Error says that there is no
// such image, or that its definitions are broken.
func (b *Builder) ImageLanguages(ctx context.Context, ref string) ([]api.Language, error) {
	image, err := b.cfg.Runner.Acquire("image", ref)
	if err != nil {
		return nil, err
	}
	defer image.Release()
	catalog, refusal := b.catalog("image", image)
	if refusal != nil {
		return nil, refusal
	}
	return b.list(ctx, catalog), nil
}

// ForgetImage drops what is in memory of a removed image. PruneToolchains removes what is on disk.
func (b *Builder) ForgetImage(digest api.ImageDigest) {
	b.mu.Lock()
	defer b.mu.Unlock()
	delete(b.images, digest)
	maps.DeleteFunc(b.probes, func(_ string, p probe) bool { return language.ImageOf(p.identity) == digest })
}

// knowsImage is false once ForgetImage has been called. Unlike hasImage it does not pin the image.
func (b *Builder) knowsImage(digest api.ImageDigest) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.images[digest] != nil
}

// hasImage says yes when it cannot tell, so that an image's caches are not removed by mistake.
func (b *Builder) hasImage(digest api.ImageDigest) bool {
	image, err := b.cfg.Runner.Acquire("image", string(digest))
	if err == nil {
		image.Release()
	}
	_, refused := errors.AsType[*api.Error](err)
	return !refused
}

// ExtraMemory is what a request's program gets above its memory limit.
func (b *Builder) ExtraMemory(r Request) api.Size {
	if l, refusal := b.language("", r); refusal == nil {
		return l.Run.ExtraMemory.Value
	}
	return 0
}
