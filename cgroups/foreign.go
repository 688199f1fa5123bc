package cgroups

import (
	"context"
	"errors"
	"path/filepath"
)

// Foreign is a subtree whose cgroups another library makes and limits. Like a Tree, it is
// held by a lock, and can be swept up after its owner has died.
type Foreign struct {
	dirs []file
	kill killFunc
}

func (v Version) killer() killFunc {
	if v == V2 {
		return killV2
	}
	return killV1
}

// SweepForeign removes the subtrees of dead processes from parents.
func SweepForeign(ctx context.Context, version Version, parents []string) (err error) {
	for _, parent := range parents {
		err = errors.Join(err, sweep(ctx, parent, version.killer()))
	}
	return err
}

// OpenForeign makes a cgroup of one new name in each of parents: one for each hierarchy.
// On v2 the parent is that of an open Tree, which must be closed last.
func OpenForeign(ctx context.Context, version Version, parents []string) (*Foreign, error) {
	dirs, err := claim(ctx, parents...)
	if err != nil {
		return nil, err
	}
	return &Foreign{dirs: dirs, kill: version.killer()}, nil
}

// Name is the subtree's name in each parent.
func (f *Foreign) Name() string { return filepath.Base(f.dirs[0].path) }

// Remove kills all that is in and below the named cgroup of the subtree, and deletes it.
func (f *Foreign) Remove(name string) error {
	for _, dir := range f.dirs {
		if err := destroy(context.Background(), filepath.Join(dir.path, name), f.kill); err != nil {
			return err
		}
	}
	return nil
}

// Close is Remove for the whole subtree.
func (f *Foreign) Close() error { return release(f.dirs, f.kill) }
