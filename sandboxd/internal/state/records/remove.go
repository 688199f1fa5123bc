package records

import (
	"bytes"
	"errors"
	"time"

	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/sandboxd/internal/owner"
)

const (
	// indexBytes is about what a record's head and index entries take, and fileBytes what each of its files adds.
	indexBytes = 1536
	fileBytes  = 256
	// timeToRead is how long a single run's result is as safe as any other, so that its caller can fetch it.
	timeToRead = 15 * time.Minute
)

// Erasure is what the erased records named. Other records may name the same
// files and builds.
type Erasure struct {
	Submissions int
	Files       []api.FileID
	Builds      []string
}

// Size returns the bytes of the file that are in use, or zero after Close. The
// file never shrinks; new records take the place of removed ones.
func (db *DB) Size() api.Size {
	var size int64
	_ = db.view("measure", func(t tables) error {
		stats := db.bolt.Stats()
		size = t.tx.Size() - int64(stats.FreePageN+stats.PendingPageN)*int64(db.bolt.Info().PageSize)
		return nil
	})
	return api.Size(size)
}

// Files yields every stored file that a record names, finished or not, until
// yield returns false. A file may come more than once. Records that are added
// meanwhile may be missed. yield may use the DB.
func (db *DB) Files(yield func(api.FileID) bool) error {
	enough := errors.New("enough")
	visit := func(files []api.FileID) error {
		for _, id := range files {
			if !yield(id) {
				return enough
			}
		}
		return nil
	}
	err := scan(db, headBucket, func(t tables, seq []byte) ([]api.FileID, error) {
		head, err := t.head(seq)
		return head.Files, err
	}, visit)
	if err == nil {
		err = scan(db, fileBucket, func(t tables, hash []byte) ([]api.FileID, error) {
			return t.problemFiles(api.Digest(hash))
		}, visit)
	}
	if errors.Is(err, enough) {
		return nil
	}
	return err
}

// Use says that a record of this owner names a stored file.
type Use struct {
	Owner owner.ID
	File  api.FileID
}

// Uses is Files for those of a tenant's records that viewer sees, and says whose each file is.
func (db *DB) Uses(viewer owner.ID, tenant string, visit func(Use)) error {
	type problemUse struct {
		owner   owner.ID
		problem api.Digest
	}
	seen := map[problemUse]bool{}
	return scanPrefix(db, byTenantBucket, tenantKey(tenant), func(t tables, key []byte) (Head, error) {
		head, err := t.head(seqOf(key))
		if err != nil || !viewer.Sees(head.Owner()) {
			return Head{}, err
		}
		if use := (problemUse{head.Owner(), head.ProblemHash}); !seen[use] {
			var files []api.FileID
			files, err = t.problemFiles(head.ProblemHash)
			head.Files, seen[use] = append(head.Files, files...), true
		}
		return head, err
	}, func(head Head) error {
		for _, id := range head.Files {
			visit(Use{head.Owner(), id})
		}
		return nil
	})
}

// Expire removes the records that finished before a time, and then more, oldest
// first, until Size is at most maxBytes. Zero turns either bound off. It never
// removes an unfinished one, and returns the count.
//
// Single runs make room first, so that a busy gateway does not push out a contest's records.
func (db *DB) Expire(before time.Time, maxBytes api.Size) (int, error) {
	read := time.Now().Add(-timeToRead)
	singles, err := db.expire(time.Time{}, maxBytes, func(head *Head) bool { return head.SingleRun && head.FinishedAt.Before(read) })
	if err != nil {
		return singles, err
	}
	others, err := db.expire(before, maxBytes, func(*Head) bool { return true })
	return singles + others, err
}

func (db *DB) expire(before time.Time, maxBytes api.Size, eligible func(*Head) bool) (int, error) {
	total := 0
	for from := []byte{}; from != nil; {
		var excess api.Size
		if maxBytes > 0 {
			excess = db.Size() - maxBytes
		}
		var toRemove [][]byte
		err := db.view("expire records in", func(t tables) error {
			cursor := t.in(timeBucket).Cursor()
			key, _ := cursor.Seek(from)
			for n := 0; key != nil && n < scanBatch; n++ {
				seq := seqOf(key)
				head, err := t.head(seq)
				if err != nil {
					return err
				}
				if excess <= 0 && !head.SubmittedAt.Before(before) {
					if len(toRemove) == 0 {
						key = nil
					}
					break // Otherwise measure again, once those are gone.
				}
				if head.State == api.StateDone && eligible(&head) && (excess > 0 || head.FinishedAt.Before(before)) {
					toRemove = append(toRemove, seq)
					excess -= db.estimateSize(t, seq, &head)
				}
				key, _ = cursor.Next()
			}
			from = bytes.Clone(key)
			return nil
		})
		if err != nil {
			return total, err
		}
		gone, err := db.remove(toRemove)
		if total += gone.Submissions; err != nil {
			return total, err
		}
	}
	return total, nil
}

// estimateSize overestimates what removing a record frees, so that a batch never takes
// more records than it must.
func (db *DB) estimateSize(t tables, seq []byte, head *Head) api.Size {
	size := indexBytes + fileBytes*len(head.Files)
	for _, blob := range [][]byte{t.blob(requestBucket, seq), t.blob(outcomeBucket, seq), t.blob(problemBucket, []byte(head.ProblemHash))} {
		size += len(blob) + db.bolt.Info().PageSize
	}
	return api.Size(size)
}

// Erase removes those of a tenant's finished records that viewer sees, and overwrites
// the space that removed records had. After an error it still returns what is gone.
func (db *DB) Erase(viewer owner.ID, tenant string) (Erasure, error) {
	var all Erasure
	prefix := tenantKey(tenant)
	for from := prefix; from != nil; {
		var toRemove [][]byte
		err := db.view("erase records in", func(t tables) error {
			cursor := t.in(byTenantBucket).Cursor()
			key, _ := cursor.Seek(from)
			for n := 0; bytes.HasPrefix(key, prefix) && n < scanBatch; n++ {
				if head, err := t.head(seqOf(key)); err != nil {
					return err
				} else if viewer.Sees(head.Owner()) {
					toRemove = append(toRemove, seqOf(key))
				}
				key, _ = cursor.Next()
			}
			if from = nil; bytes.HasPrefix(key, prefix) {
				from = bytes.Clone(key)
			}
			return nil
		})
		if err != nil {
			return all, err
		}
		gone, err := db.remove(toRemove)
		if err != nil {
			return all, err
		}
		all.Submissions += gone.Submissions
		all.Files, all.Builds = distinct(append(all.Files, gone.Files...)), distinct(append(all.Builds, gone.Builds...))
	}
	return all, db.failure("overwrite erased records in", db.scrub())
}

// Remove removes one finished record, as expiry would.
func (db *DB) Remove(id string) error {
	var seq []byte
	err := db.view("find a record in", func(t tables) error {
		found, _, err := t.find(idBucket, []byte(id))
		seq = bytes.Clone(found)
		return err
	})
	if err == nil {
		_, err = db.remove([][]byte{seq})
	}
	return err
}

// remove passes over records that are unfinished or already gone.
func (db *DB) remove(seqs [][]byte) (gone Erasure, err error) {
	if len(seqs) == 0 {
		return gone, nil
	}
	err = db.update("remove records from", func(t tables) error {
		gone = Erasure{}
		for _, seq := range seqs {
			if t.in(outcomeBucket).Bucket(seq) == nil {
				continue
			}
			if err := t.remove(seq, &gone); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return Erasure{}, err
	}
	return gone, nil
}

func (t tables) remove(seq []byte, gone *Erasure) error {
	head, err := t.head(seq)
	if err != nil {
		return err
	}
	files, err := t.problemFiles(head.ProblemHash)
	gone.Submissions++
	gone.Files, gone.Builds = append(append(gone.Files, files...), head.Files...), append(gone.Builds, head.Builds...)

	errs := []error{
		err, t.removeNeeds(seq, &head), t.in(headBucket).Delete(seq), t.in(requestBucket).DeleteBucket(seq), t.in(outcomeBucket).DeleteBucket(seq),
	}
	for _, e := range head.index(seq) {
		errs = append(errs, t.in(e.bucket).Delete(e.key))
	}
	problem := []byte(head.ProblemHash)
	if use, _ := t.in(useBucket).Cursor().Seek(problem); !bytes.HasPrefix(use, problem) {
		errs = append(errs, t.in(problemBucket).DeleteBucket(problem), t.in(fileBucket).DeleteBucket(problem))
	}
	return errors.Join(errs...)
}
