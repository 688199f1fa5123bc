package imagebuild

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"maps"
	"runtime"
	"slices"

	"github.com/pelletier/go-toml/v2"

	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/client/internal/tomlfile"
)

const lockFormat = 1

// Lock is what a recipe came to. It names no mirror, so it serves on any host.
type Lock struct {
	Format int             `toml:"format"`
	Digest api.ImageDigest `toml:"digest"`
	Inputs Inputs          `toml:"recipe"`
	Versions
	Files Files `toml:"files"`
}

// Inputs is the part of a recipe, and of the host, that decides what an image holds.
type Inputs struct {
	Architecture string   `toml:"architecture"`
	Languages    []string `toml:"languages"`
	Suite        string   `toml:"suite"`
	Debian       []string `toml:"debian"`
	Conda        []string `toml:"conda"`
}

// Versions has every installed package by name, dependencies included.
type Versions struct {
	Debian map[string]string `toml:"debian"`
	// Conda's values are "VERSION BUILD SHA256".
	Conda map[string]string `toml:"conda"`
}

var (
	debianPin = whole(debianName + ` ` + debianVersion)
	condaPin  = whole(condaName + ` ` + condaWord + ` ` + condaWord + ` [0-9a-f]{64}`)
	digest    = whole(`sha256:[0-9a-f]{64}`)
)

func (r *Recipe) inputs() Inputs {
	return Inputs{runtime.GOARCH, r.Languages, r.Debian.Suite, r.Debian.Packages, r.Conda.Packages}
}

// NewLock records a build of r.
func NewLock(r *Recipe, versions Versions, image api.ImageDigest, files Files) *Lock {
	return &Lock{Format: lockFormat, Digest: image, Inputs: r.inputs(), Versions: versions, Files: files}
}

// ParseLock reads a lock, and refuses one that was made from another recipe than r.
func ParseLock(data []byte, r *Recipe) (*Lock, error) {
	l := &Lock{}
	err := tomlfile.Decode(data, l)
	switch {
	case l.Format > lockFormat:
		return nil, fmt.Errorf("it has format %d, which needs a later sandboxctl", l.Format)
	case err != nil:
		return nil, err
	case l.Format != lockFormat || !digest.MatchString(string(l.Digest)) || len(l.Debian) == 0 || len(l.Files) == 0 ||
		(len(l.Conda) == 0) != (len(l.Inputs.Conda) == 0):
		return nil, fmt.Errorf("it is not a whole lock of format %d", lockFormat)
	}
	was, now := l.Inputs, r.inputs()
	return l, cmp.Or(
		l.check(),
		unchanged("architecture", []string{was.Architecture}, []string{now.Architecture}),
		unchanged("languages", was.Languages, now.Languages),
		unchanged("debian.suite", []string{was.Suite}, []string{now.Suite}),
		unchanged("debian.packages", was.Debian, now.Debian),
		unchanged("conda.packages", was.Conda, now.Conda),
	)
}

func unchanged(key string, was, now []string) error {
	if slices.Equal(was, now) {
		return nil
	}
	return fmt.Errorf("it was made for %s %q, and not %q", key, was, now)
}

// check keeps the text of a lock, or of a mirror, from becoming an option of apt's or conda's.
func (v Versions) check() error {
	pins := func(versions map[string]string) (all []string) {
		for _, name := range slices.Sorted(maps.Keys(versions)) {
			all = append(all, name+" "+versions[name])
		}
		return all
	}
	return cmp.Or(
		checkAll("debian", debianPin, "a name and a version", pins(v.Debian)...),
		checkAll("conda", condaPin, "a name, a version, a build and a SHA-256", pins(v.Conda)...),
	)
}

// Write writes the lock as TOML.
func (l *Lock) Write(w io.Writer) error {
	text := bytes.NewBufferString("# Written by sandboxctl image build. Keep it beside the recipe; --update writes it anew.\n")
	if err := toml.NewEncoder(text).Encode(l); err != nil {
		return err
	}
	_, err := text.WriteTo(w)
	return err
}
