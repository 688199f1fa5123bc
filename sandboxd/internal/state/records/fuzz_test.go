package records

import (
	"errors"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/sandboxd/sandboxd/client/api"
)

func FuzzAnyCursorStaysWithinItsTenant(f *testing.F) {
	db, err := Open(f.TempDir())
	if err != nil {
		f.Fatal(err)
	}
	f.Cleanup(func() { _ = db.Close() })
	request, err := Encode(&api.Submission{})
	if err != nil {
		f.Fatal(err)
	}
	tenants := []string{"a", "b"}
	for i := range 6 {
		summary := api.Summary{ID: strconv.Itoa(i), Tenant: tenants[i%2], SubmittedAt: time.Unix(int64(i+1), 0)}
		if _, err := db.Add(Head{Summary: summary}, request); err != nil {
			f.Fatal(err)
		}
	}
	page, err := db.List(Query{Limit: 3})
	if err != nil {
		f.Fatal(err)
	}
	for _, seed := range []string{page.Next, page.Next + "\n", "", "=", "_____________________w", "AAAAAAAAAAAAAAAAAAAAAA"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, cursor string) {
		for i, all := range [][]string{{"0", "2", "4"}, {"1", "3", "5"}} {
			page, err := db.List(Query{Tenant: &tenants[i], Cursor: cursor})
			if errors.Is(err, ErrBadCursor) {
				return
			}
			var ids []string
			for _, s := range page.Submissions {
				ids = append(ids, s.ID)
			}
			if err != nil || len(ids) > len(all) || !slices.Equal(ids, all[len(all)-len(ids):]) {
				t.Errorf("got %q, %v, want an end of %q", ids, err, all)
			}
		}
	})
}
