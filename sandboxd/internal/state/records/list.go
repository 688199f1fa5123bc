package records

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"slices"
	"time"

	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/sandboxd/internal/owner"
)

// Query selects submissions. Its zero value selects the first page of them all.
type Query struct {
	// Viewer gets only the submissions that it sees.
	Viewer owner.ID
	// Tenant is nil for every tenant. The empty name is a tenant too.
	Tenant *string
	// Since is the first time of acceptance that counts, and Until the first that does not.
	Since, Until time.Time
	Limit        int
	Cursor       string
}

// List returns a page of submissions, oldest first. A cursor is a place in that
// order, so it stays good whatever is added or removed.
func (db *DB) List(q Query) (api.SubmissionList, error) {
	list := api.SubmissionList{Submissions: []api.Summary{}}
	from := timeKey(q.Since)
	if q.Cursor != "" {
		place, err := base64.RawURLEncoding.DecodeString(q.Cursor)
		if err != nil || len(place) != len(from)+seqBytes {
			return list, ErrBadCursor
		}
		if bytes.Compare(place, from) > 0 {
			from = place
		}
	}
	bucket, prefix := timeBucket, []byte(nil)
	if q.Tenant != nil {
		bucket, prefix = byTenantBucket, tenantKey(*q.Tenant)
	}
	// A viewer's submissions can lie far apart, and a long transaction would hold up commits.
	for from != nil {
		err := db.view("list", func(t tables) error {
			cursor := t.in(bucket).Cursor()
			key, _ := cursor.Seek(slices.Concat(prefix, from))
			from = nil
			for read := 0; key != nil && bytes.HasPrefix(key, prefix); key, _ = cursor.Next() {
				place := key[len(prefix):]
				if !q.Until.IsZero() && bytes.Compare(place, timeKey(q.Until)) >= 0 {
					break
				}
				if read++; read > api.MaxListLimit {
					from = bytes.Clone(place)
					break
				}
				head, err := t.head(seqOf(key))
				switch {
				case err != nil:
					return err
				case !q.Viewer.Sees(head.Owner()):
				case len(list.Submissions) == cmp.Or(q.Limit, api.DefaultListLimit):
					list.Next = base64.RawURLEncoding.EncodeToString(place)
					return nil
				default:
					list.Submissions = append(list.Submissions, head.Summary)
				}
			}
			return nil
		})
		if err != nil {
			return list, err
		}
	}
	return list, nil
}
