package disk

import (
	"context"
	"errors"
	"fmt"
	"strings"
)

// Fork makes a disk with the files of another. If that one is in use or cannot be frozen,
// the files of its top layer are copied, and must fit in caps.
func (s *Store) Fork(ctx context.Context, name, from string, caps Caps) error {
	if name == from {
		return errors.New("a disk cannot be its own fork")
	}
	unlock, err := s.lock(from)
	if err != nil {
		return err
	}
	defer unlock()
	return s.make(name, func() error {
		source := s.inUse(from)
		if source == nil {
			if err := s.freeze(from); err != nil {
				return err
			}
		}
		paths, err := s.frozen(from)
		for _, path := range paths {
			err = errors.Join(err, s.root.Link(path, name+strings.Replace(path[len(from):], ownLayer, sharedLayer, 1)))
		}
		if err != nil {
			return err
		} else if source != nil {
			return s.copyTop(ctx, name, source.top, caps)
		}
		if found, err := s.exists(from + "/" + topLayer); !found {
			return err
		}
		top, err := s.openLayer(from+"/"+topLayer, true)
		if err != nil {
			return err
		}
		defer top.close()
		return s.copyTop(ctx, name, top, caps)
	})
}

// freeze makes the top layer of a disk that is not in use a frozen one, if it may.
func (s *Store) freeze(name string) error {
	if err := s.finishMerge(name); err != nil {
		return err
	}
	paths, err := s.frozen(name)
	if err != nil || len(paths) >= maxFrozen {
		return err
	}
	if found, err := s.exists(name + "/" + unmappedMark); found || err != nil {
		return err
	}
	if found, err := s.exists(name + "/" + topLayer); !found {
		return err
	}
	return errors.Join(s.root.Rename(name+"/"+topLayer, fmt.Sprintf("%s/%02d%s", name, len(paths), ownLayer)), s.sync(name))
}

func (s *Store) copyTop(ctx context.Context, name string, from *layer, caps Caps) error {
	if from.firstID() != 0 {
		if err := s.markUnmapped(name); err != nil {
			return err
		}
	}
	top, err := s.newLayer(ctx, name+"/"+topLayer, caps, func(l *layer) error { return l.merge(ctx, []*layer{from}, from.firstID(), caps) })
	if err == nil {
		top.close()
	}
	return err
}
