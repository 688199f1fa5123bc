package store

import (
	"strconv"
	"testing"

	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/sandboxd/internal/state/disk"
)

func boot(t *testing.T, dir, id string) *Store {
	t.Helper()
	s, err := open(dir, Options{}, id)
	check(t, err)
	t.Cleanup(func() { _ = s.Close() })
	return s
}

// tear does what a power cut can: the name and the size survive, the data does not.
func tear(t *testing.T, s *Store, id api.FileID) {
	t.Helper()
	loc, err := s.locate(id)
	check(t, err)
	check(t, s.root.Chmod(pathOf(loc.dir, id), 0o600))
	check(t, s.root.WriteFile(pathOf(loc.dir, id), make([]byte, loc.size), 0))
}

func TestTornFileIsNeverServedAfterAReboot(t *testing.T) {
	dir := t.TempDir()
	s := boot(t, dir, "first")
	whole, torn, again := put(t, s, "whole"), put(t, s, "torn"), put(t, s, "again")
	tear(t, s, torn)
	tear(t, s, again)
	check(t, s.Close())
	// A restart before their first use must not make them trusted.
	check(t, boot(t, dir, "second").Close())

	s = boot(t, dir, "second")
	_, err := s.Get(torn)
	wantErr(t, err, ErrNotFound)
	wantContent(t, get(t, s, whole), "whole")
	wantContent(t, get(t, s, put(t, s, "again")), "again")
	wantFiles(t, s, 2)
}

func TestOnlyUnsyncedFilesOfAnEarlierBootNeedHashing(t *testing.T) {
	dir := t.TempDir()
	s := boot(t, dir, "first")
	synced, plain := put(t, s, "synced"), put(t, s, "plain")
	check(t, s.Sync(synced, synced))
	for _, c := range []struct{ boot, plainIn string }{{"first", unsyncedDir}, {"second", unverifiedDir}} {
		check(t, s.Close())
		s = boot(t, dir, c.boot)
		for id, want := range map[api.FileID]string{synced: syncedDir, plain: c.plainIn} {
			if loc, err := s.locate(id); err != nil || loc.dir != want {
				t.Errorf("boot %s: in %q, %v, want %q", c.boot, loc.dir, err, want)
			}
		}
	}
}

func TestRebootMissesNoFileOfALargeStore(t *testing.T) {
	dir := t.TempDir()
	s := boot(t, dir, "first")
	for i := range 1100 {
		put(t, s, strconv.Itoa(i))
	}
	check(t, s.Close())
	check(t, disk.EachName(boot(t, dir, "second").root.Open, unsyncedDir, func(name string) error {
		t.Errorf("%s is still trusted", name)
		return nil
	}))
}
