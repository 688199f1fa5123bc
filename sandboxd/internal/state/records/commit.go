package records

import (
	"errors"
	"fmt"
	"runtime/debug"
	"strings"

	bolt "go.etcd.io/bbolt"
	"golang.org/x/sys/unix"
)

// dropPagesEvery is how many transactions pass between two calls of madvise.
const dropPagesEvery = 16

// write is a change that waits for a commit.
type write struct {
	change func(tables) error
	done   chan error
}

// update returns once change is on disk. Alone, it is committed at once; there is
// no timer as in bbolt's Batch. change may be called twice.
func (db *DB) update(op string, change func(tables) error) error {
	w := &write{change: change, done: make(chan error, 1)}
	db.mu.Lock()
	db.pending = append(db.pending, w)
	if !db.committing {
		db.committing = true
		go db.commitPending()
	}
	db.mu.Unlock()
	return db.failure(op, <-w.done)
}

func (db *DB) commitPending() {
	for {
		db.mu.Lock()
		group := db.pending
		db.pending, db.committing = nil, len(group) > 0
		db.mu.Unlock()
		if len(group) == 0 {
			return
		}
		err := db.commit(group...)
		for _, w := range group {
			if err != nil && len(group) > 1 {
				// One write's fault, or its size, must not fail the others.
				w.done <- db.commit(w)
			} else {
				w.done <- err
			}
		}
	}
}

func (db *DB) commit(group ...*write) error {
	db.visible.Lock()
	defer db.visible.Unlock()
	return guard(func() error {
		return db.bolt.Update(func(tx *bolt.Tx) error {
			defer db.dropPages(tx)
			for _, w := range group {
				if err := w.change(tables{tx}); err != nil {
					return err
				}
			}
			return nil
		})
	})
}

// view holds up commits, so read must be brief.
func (db *DB) view(op string, read func(tables) error) error {
	db.visible.RLock()
	defer db.visible.RUnlock()
	return db.failure(op, guard(func() error {
		return db.bolt.View(func(tx *bolt.Tx) error {
			defer db.dropPages(tx)
			return read(tables{tx})
		})
	}))
}

// dropPages takes the file's pages out of the daemon's resident memory now and then,
// which would otherwise grow with the database. They stay in the page cache. The
// mapping is read-only, and cannot move while tx is open.
func (db *DB) dropPages(tx *bolt.Tx) {
	if db.uses.Add(1)%dropPagesEvery == 0 {
		_, _, _ = unix.Syscall(unix.SYS_MADVISE, db.bolt.Info().Data, uintptr(tx.Size()), unix.MADV_DONTNEED)
	}
}

// guard turns bbolt's answer to a bad page, a panic or a fault, into an error.
func guard(use func() error) (err error) {
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		if cause := recover(); cause != nil {
			err = damaged(cause)
		}
	}()
	return use()
}

func damaged(cause any) error { return fmt.Errorf("%w (%v)", ErrDamaged, cause) }

func (db *DB) failure(op string, err error) error {
	if err == nil {
		return nil
	}
	for _, full := range []unix.Errno{unix.ENOSPC, unix.EDQUOT} {
		// bbolt keeps only the text of an error from growing the file.
		if errors.Is(err, full) || strings.HasSuffix(err.Error(), full.Error()) {
			err = ErrDiskFull
		}
	}
	return fmt.Errorf("%s %s: %w", op, db.path, err)
}
