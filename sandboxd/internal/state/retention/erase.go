package retention

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/sandboxd/internal/judging/build"
	"github.com/sandboxd/sandboxd/sandboxd/internal/state/store"
)

// Erase cancels a tenant's submissions, and removes its records, its builds, and
// the files of both that nothing else needs. After an error or a crash, a repeat
// finishes the work. ctx bounds only the wait for the cancellations.
func (k *Keeper) Erase(ctx context.Context, tenant string) (api.Erased, error) {
	if err := k.cfg.Cancel(ctx, tenant); err != nil {
		return api.Erased{}, fmt.Errorf("cancel the tenant's submissions: %w", err)
	}
	k.work.Lock()
	defer k.work.Unlock()

	// Only the records know the tenant's files, so the journal must come first. It
	// lists everybody's: whichever lose their last record are the tenant's.
	k.writeJournal(k.cfg.Records.Files)
	gone, recordsErr := k.cfg.Records.Erase(tenant)
	k.owe(gone.Files)
	erased := api.Erased{Submissions: gone.Submissions}
	var buildsErr, filesErr error
	erased.Builds, buildsErr = k.eraseBuilds(tenant, gone.Builds)
	erased.Files, filesErr = k.settle(time.Time{})
	if err := errors.Join(recordsErr, buildsErr, filesErr); err != nil {
		return erased, fmt.Errorf("the erase is incomplete, and can be repeated: %w", err)
	}
	k.cfg.Log.Info("erased a tenant", "tenant", tenant, "submissions", erased.Submissions,
		"builds", erased.Builds, "files", erased.Files, "files_in_use", len(k.owed))
	return erased, nil
}

func (k *Keeper) owe(files []api.FileID) {
	for _, id := range files {
		k.owed[id] = true
	}
}

// eraseBuilds forgets the builds that the tenant asked for first, or that keys names.
func (k *Keeper) eraseBuilds(tenant string, keys []string) (int, error) {
	slices.Sort(keys)
	var doomed []string
	err := k.cfg.Builds.Walk(func(b build.Cached) error {
		if _, named := slices.BinarySearch(keys, b.Key); named || b.Tenant == tenant {
			doomed = append(doomed, b.Key)
			k.owe(b.Files)
		}
		return nil
	})
	if err != nil || len(doomed) == 0 {
		return 0, err
	}
	k.writeJournal(nil)
	for i, key := range doomed {
		if err := k.cfg.Builds.Forget(key); err != nil {
			return i, err
		}
	}
	return len(doomed), k.cfg.Builds.SyncForgotten()
}

// settle deletes the owed files that no record or build needs, and counts them.
// Those in use, or used after a non-zero idleSince, stay owed.
func (k *Keeper) settle(idleSince time.Time) (deleted int, err error) {
	files := k.cfg.Store.Collect()
	defer files.Close()
	if len(k.owed) > 0 {
		if err := k.forgiveNeeded(); err != nil {
			return 0, err
		}
	}
	var failed error
	for id := range k.owed {
		switch _, err := files.Delete(id, idleSince); {
		case err == nil:
			deleted++
			delete(k.owed, id)
		case errors.Is(err, store.ErrNotFound), errors.Is(err, store.ErrInvalidID):
			delete(k.owed, id)
		case !errors.Is(err, store.ErrInUse):
			failed = err
		}
	}
	// The journal may forget a file only once its deletion is on the disk.
	if err := k.cfg.Store.SyncDeletions(); err != nil {
		return deleted, err
	}
	k.writeJournal(nil)
	return deleted, failed
}

func (k *Keeper) forgiveNeeded() error {
	err := k.cfg.Records.Files(func(id api.FileID) bool {
		delete(k.owed, id)
		return true
	})
	return errors.Join(err, k.cfg.Builds.Walk(func(b build.Cached) error {
		for _, id := range b.Files {
			delete(k.owed, id)
		}
		return nil
	}))
}
