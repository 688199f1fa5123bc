// Package imagebuild makes a root file system from a recipe, with mmdebstrap and micromamba.
//
//	recipe, err := imagebuild.ParseRecipe(text)
//	lock, err := imagebuild.ParseLock(lockText, recipe) // or nil, for the newest versions
//	root, versions, err := imagebuild.Build(ctx, recipe, lock, progress)
//	defer root.Close() // a tar, fit for an import
//	checked, err := imagebuild.Check(ctx, daemon, recipe, digest, progress)
//
// Neither tool runs as the host's root, and a package's scripts run only inside the new root.
package imagebuild

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path"
	"syscall"

	"github.com/pelletier/go-toml/v2"

	"github.com/sandboxd/sandboxd/client/internal/cli/imagesource"
)

// stage is the folder, in the work folder, that is laid over Debian's root.
const stage = "stage"

// Progress is told how a build advances.
type Progress interface {
	// Step says that a part of the work begins.
	Step(text string)
	// Detail is a line of a tool's output, which nobody has escaped.
	Detail(line string)
}

// build is the state of one call of Build.
type build struct {
	*workplace
	recipe *Recipe
	// locked is empty where the newest versions are wanted.
	locked Versions
}

// Build returns a tar in a file that has no name. With a lock, it installs exactly the locked versions.
func Build(ctx context.Context, r *Recipe, lock *Lock, progress Progress) (*os.File, Versions, error) {
	if err := findTools(r); err != nil {
		return nil, Versions{}, err
	}
	// The caller's mask would otherwise decide which files a box may read.
	defer syscall.Umask(syscall.Umask(0o022))
	place, err := newWorkplace(progress)
	if err != nil {
		return nil, Versions{}, err
	}
	defer place.remove()
	b := &build{workplace: place, recipe: r}
	if lock != nil {
		b.locked = lock.Versions
	}
	root, err := place.unnamedFile()
	if err != nil {
		return nil, Versions{}, err
	}
	versions, err := b.make(ctx, root)
	if err != nil {
		return nil, Versions{}, errors.Join(cmp.Or(ctx.Err(), err), root.Close())
	}
	return root, versions, nil
}

func (b *build) make(ctx context.Context, root *os.File) (v Versions, err error) {
	if err := b.mkdir(stage); err != nil {
		return v, err
	}
	if len(b.recipe.Conda.Packages) > 0 {
		if v.Conda, err = b.installConda(ctx); err != nil {
			return v, err
		}
	}
	staged, err := b.unnamedFile()
	if err != nil {
		return v, err
	}
	defer func() { _ = staged.Close() }()
	if err := b.packStage(ctx, staged); err != nil {
		return v, err
	}
	if v.Debian, err = b.bootstrap(ctx, staged, root); err != nil {
		return v, err
	}
	_, err = root.Seek(0, io.SeekStart)
	return v, cmp.Or(err, v.check())
}

// findTools fails before anything is downloaded.
func findTools(r *Recipe) error {
	var faults []error
	need := func(tool, install string) {
		if _, err := exec.LookPath(tool); err != nil {
			faults = append(faults, fmt.Errorf("%s is missing: %s", tool, install))
		}
	}
	need("mmdebstrap", "install it with apt-get install mmdebstrap")
	if len(r.Conda.Packages) > 0 {
		need("micromamba", "put its one file on PATH, as https://mamba.readthedocs.io describes")
	}
	if os.Geteuid() != 0 {
		need("newuidmap", "install it with apt-get install uidmap")
	}
	if _, err := os.Stat(keyring); err != nil {
		faults = append(faults, errors.New("the keys of Debian's archive are missing: install them with apt-get install debian-archive-keyring"))
	}
	return errors.Join(faults...)
}

// packStage adds what the daemon reads of an image, and packs the stage for mmdebstrap. It comes
// before any package's script has run, so nothing can change the folder while root reads it.
func (b *build) packStage(ctx context.Context, to *os.File) error {
	settings := map[string][]string{"languages": b.recipe.Languages}
	if len(b.recipe.Conda.Packages) > 0 {
		settings["tool_dirs"] = []string{path.Join(condaPrefix, "bin")}
	}
	text, err := toml.Marshal(settings)
	if err != nil {
		return err
	}
	if err := b.write(stage+"/etc/sandboxd/image.toml", text, 0o644); err != nil {
		return err
	}
	folder, err := imagesource.Open(ctx, b.path(stage), imagesource.Options{})
	if err != nil {
		return err
	}
	defer folder.Close()
	if _, err := io.Copy(to, folder); err != nil {
		return err
	}
	_, err = to.Seek(0, io.SeekStart)
	return cmp.Or(err, b.files.RemoveAll(stage))
}
