package store

import (
	"errors"
	"io/fs"
	"time"

	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/sandboxd/internal/owner"
	"github.com/sandboxd/sandboxd/sandboxd/internal/state/disk"
)

// claimsDir has a directory for each owner, with an empty file for each of its claims.
const claimsDir = "claims"

func claimDir(who owner.ID) string { return claimsDir + "/" + string(who) }

// Claim records that who has a copy of a stored file, having uploaded or produced
// it. Like Put, it does not wait for the disk. For owner.Everyone it does nothing.
func (s *Store) Claim(who owner.ID, id api.FileID) error {
	if who == owner.Everyone {
		return nil
	}
	return s.locked("claim", id, func(e *entry) error {
		if _, err := s.use(id, e); err != nil {
			return err
		}
		if err := s.root.MkdirAll(claimDir(who), 0o700); err != nil {
			return err
		}
		return s.root.WriteFile(pathOf(claimDir(who), id), nil, 0o600)
	})
}

// CheckClaim fails with ErrNotFound unless viewer has claimed the file or is
// owner.Everyone. It does not look at the file or take its lock, so neither its
// answer nor its timing tells whether somebody else has stored it.
func (s *Store) CheckClaim(viewer owner.ID, id api.FileID) error {
	if viewer == owner.Everyone {
		return nil
	}
	if !ValidID(id) {
		return ErrInvalidID
	}
	_, err := s.root.Lstat(pathOf(claimDir(viewer), id))
	if errors.Is(err, fs.ErrNotExist) {
		return ErrNotFound
	}
	return err
}

// CheckClaims refuses a request that names a file which viewer has not claimed, just
// as one that names a missing file is refused. Malformed ids are left to validation.
func (s *Store) CheckClaims(viewer owner.ID, request interface{ StoredFiles() api.FileRefs }) error {
	if viewer == owner.Everyone {
		return nil
	}
	for _, ref := range request.StoredFiles() {
		if err := s.CheckClaim(viewer, ref.ID); err != nil && !errors.Is(err, ErrInvalidID) {
			return FieldError(ref.Field, ref.ID, err)
		}
	}
	return nil
}

// Unclaim withdraws a claim, or fails with ErrNotFound. The content stays, since
// others may need it. After the last claim it counts as long unused, so that the
// next sweep removes it if nothing does.
func (s *Store) Unclaim(who owner.ID, id api.FileID) error {
	return s.locked("unclaim", id, func(*entry) error {
		if err := s.root.Remove(pathOf(claimDir(who), id)); errors.Is(err, fs.ErrNotExist) {
			return ErrNotFound
		} else if err != nil {
			return err
		}
		// A failure from here on only keeps the content until its usual age.
		if loc, err := s.locate(id); err == nil && !s.Claimed(id) {
			known, _ := s.hashCache.get(id)
			if s.root.Chtimes(pathOf(loc.dir, id), time.Unix(0, 0), time.Time{}) == nil && known == (hashResult{loc.stamp, true}) {
				s.restamp(id, loc.dir, loc.stamp)
			}
		}
		return nil
	})
}

// Claimed reports whether anybody has claimed the file, or may have.
func (s *Store) Claimed(id api.FileID) bool { return s.checkUnclaimed(id) != nil }

// checkUnclaimed fails with ErrClaimed if anybody has claimed the file.
func (s *Store) checkUnclaimed(id api.FileID) error {
	return s.eachClaimDir(func(dir string) error {
		switch _, err := s.root.Lstat(pathOf(dir, id)); {
		case err == nil:
			return ErrClaimed
		case errors.Is(err, fs.ErrNotExist):
			return nil
		default:
			return err
		}
	})
}

// dropClaims comes before a file's removal. A claim that outlived its file would
// show its owner that somebody has stored the content again.
func (s *Store) dropClaims(id api.FileID) error {
	return s.eachClaimDir(func(dir string) error { return s.remove(pathOf(dir, id)) })
}

func (s *Store) eachClaimDir(fn func(dir string) error) error {
	err := disk.EachName(s.root.Open, claimsDir, func(name string) error { return fn(claimDir(owner.ID(name))) })
	if errors.Is(err, fs.ErrNotExist) {
		return nil // The first claim makes it.
	}
	return err
}
