package language

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"slices"
	"strings"
	"syscall"

	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/sandboxd/internal/state/image"
)

const (
	// imageDropIns is where an image has its own definitions.
	imageDropIns = "/etc/sandboxd/languages.d"
	// maxLinks is the kernel's bound on the links in one path.
	maxLinks = 40
)

// Image is an unpacked image, which never changes.
type Image struct {
	Digest api.ImageDigest
	// Open opens an entry below the top, "." itself included. It follows no link, and opens
	// one that the name ends in with O_PATH.
	Open func(name string) (*os.File, error)
}

// Load returns the built-in definitions and the image's own over them, with their
// toolchains located in the image.
func (i Image) Load() (*Catalog, error) {
	dropIns, err := fs.Sub(imageFS(i.Open), imageDropIns[1:])
	if err != nil {
		return nil, err
	}
	c, err := load(dropIns, imageDropIns)
	if err != nil {
		return nil, err
	}
	settings, err := i.settings()
	if err != nil {
		return nil, err
	}
	for _, l := range c.all {
		if l.Image != "" {
			l.faults.Add("image", "a definition inside an image cannot name one")
			return nil, l.faults.Err()
		}
		if settings.offers(c, l) {
			i.locate(l, settings)
		} else {
			l.In, l.Missing, l.Install = i.Digest, "the image does not offer it", "add it to the languages of the image's recipe"
		}
	}
	return c, nil
}

// Adopt returns one of the host's definitions with its toolchain located in the image.
func (i Image) Adopt(l *Language) *Language {
	adopted := &Language{Definition: l.Definition, ID: l.ID, digest: l.digest, binaries: new(hashCache)}
	adopted.In, adopted.adopted = i.Digest, true
	if settings, err := i.settings(); err != nil {
		adopted.Missing = err.Error()
	} else {
		i.locate(adopted, settings)
	}
	return adopted
}

// locate needs no mounts and no checks of ownership: a box sees all of an image,
// and nobody can change it.
func (i Image) locate(l *Language, settings imageSettings) {
	root := imageFS(i.Open)
	l.In, l.tools = i.Digest, map[string]tool{}
	for _, name := range slices.Sorted(maps.Keys(l.Tools)) {
		t, err := findTool(settings.candidates(l.Tools[name]), "/root", root.glob, root.inspect, " in the image")
		if err != nil {
			l.Missing = err.Error()
			return
		}
		l.tools[name] = t
	}
}

// imageFS is a directory as a process sees it whose root it is.
type imageFS func(name string) (*os.File, error)

func (root imageFS) glob(pattern string) ([]string, error) {
	names, err := fs.Glob(root, cmp.Or(path.Clean(pattern)[1:], "."))
	for i := range names {
		names[i] = "/" + names[i]
	}
	return names, err
}

func (root imageFS) inspect(name string) (tool, error) {
	resolved, info, err := root.resolve(name)
	switch {
	case err != nil:
		return tool{}, err
	case !info.Mode().IsRegular() || info.Mode()&0o001 == 0:
		return tool{}, fmt.Errorf("%q is not a file that everyone may execute", resolved)
	}
	// The link is kept, since some programs go by the name that they were called by.
	return tool{path: name, home: installOf(resolved)}, nil
}

// resolve follows links a part at a time, so that the kernel never follows one.
func (root imageFS) resolve(name string) (string, fs.FileInfo, error) {
	fail := func(err error) (string, fs.FileInfo, error) {
		// The cause alone, without the place on the host.
		return "", nil, &fs.PathError{Op: "resolve", Path: name, Err: cmp.Or(errors.Unwrap(err), err)}
	}
	at, links := "/", 0
	for parts := strings.Split(name, "/"); ; {
		next := path.Join(at, parts[0])
		info, target, err := root.lstat(next)
		switch parts = parts[1:]; {
		case err != nil:
			return fail(err)
		case target == "" && len(parts) == 0:
			return next, info, nil
		case target == "":
			at = next
			continue
		case links == maxLinks:
			return fail(syscall.ELOOP)
		case path.IsAbs(target):
			at = "/"
		}
		parts, links = append(strings.Split(target, "/"), parts...), links+1
	}
}

// lstat also returns a link's target. name is clean and absolute.
func (root imageFS) lstat(name string) (info fs.FileInfo, target string, err error) {
	file, err := root(cmp.Or(name[1:], "."))
	if err != nil {
		return nil, "", err
	}
	defer func() { _ = file.Close() }()
	if info, err = file.Stat(); err == nil && info.Mode().Type() == fs.ModeSymlink {
		target, err = image.Readlink(file)
	}
	return info, target, err
}

// Stat implements fs.StatFS.
func (root imageFS) Stat(name string) (fs.FileInfo, error) {
	_, info, err := root.resolve(name)
	return info, err
}

// Open implements fs.FS.
func (root imageFS) Open(name string) (fs.File, error) {
	resolved, info, err := root.resolve(name)
	if err != nil {
		return nil, err
	}
	if !info.IsDir() && !info.Mode().IsRegular() {
		return nil, &fs.PathError{Op: "open", Path: name, Err: errors.New("not a regular file")}
	}
	return root(cmp.Or(resolved[1:], "."))
}
