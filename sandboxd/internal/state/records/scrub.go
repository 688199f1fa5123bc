package records

import (
	"bytes"
	"errors"
	"os"

	bolt "go.etcd.io/bbolt"
)

// scrubBatch is how many pages scrub looks at while it holds up commits.
const scrubBatch = 4096

// scrub zeroes the free pages, where bbolt leaves removed data until it needs the room.
func (db *DB) scrub() error {
	file, err := os.OpenFile(db.path, os.O_RDWR, 0)
	if err != nil {
		return err
	}
	for first, more := 0, true; more && err == nil; first += scrubBatch {
		more, err = db.scrubFrom(file, first)
	}
	return errors.Join(err, file.Sync(), file.Close())
}

// scrubFrom relies on there being no other transaction: no reader can then need
// a page that the last commit freed.
func (db *DB) scrubFrom(file *os.File, first int) (more bool, err error) {
	db.visible.Lock()
	defer db.visible.Unlock()
	size := db.bolt.Info().PageSize
	zeros, content := make([]byte, size), make([]byte, size)
	err = guard(func() error {
		return db.bolt.View(func(tx *bolt.Tx) error {
			defer db.dropPages(tx)
			for id := first; id < first+scrubBatch; id++ {
				page, err := tx.Page(id)
				if page == nil || err != nil {
					return err
				}
				if page.Type != "free" {
					continue
				}
				offset := int64(id) * int64(size)
				if _, err = file.ReadAt(content, offset); err == nil && !bytes.Equal(content, zeros) {
					_, err = file.WriteAt(zeros, offset)
				}
				if err != nil {
					return err
				}
			}
			more = true
			return nil
		})
	})
	return more, err
}
