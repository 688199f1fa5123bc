package store

import (
	"strings"
	"testing"
	"time"
)

func TestACollectionSparesWhatWasPinnedDuringIt(t *testing.T) {
	s := newStore(t, Options{})
	before, during, idle := put(t, s, "before"), put(t, s, "during"), put(t, s, "idle")
	var pins Pins
	_, err := s.Pin(&pins, before)
	check(t, err)
	c := s.Collect()
	defer c.Close()
	pins.Release()
	check(t, get(t, s, during).Close())

	_, err = c.Delete(before, time.Time{})
	wantErr(t, err, ErrInUse)
	_, err = c.Delete(during, time.Time{})
	wantErr(t, err, ErrInUse)
	_, err = c.Delete(idle, time.Now().Add(-time.Hour))
	wantErr(t, err, ErrInUse)
	if size, err := c.Delete(idle, time.Time{}); err != nil || size != 4 {
		t.Errorf("the idle file: %d, %v", size, err)
	}
}

func TestASlowUploadIsNewFromItsEnd(t *testing.T) {
	s := newStore(t, Options{})
	w, err := s.NewWriter()
	check(t, err)
	w.begun = time.Now().Add(-time.Hour)
	check(t, s.root.Chtimes(w.name, w.begun, w.begun))
	file, err := w.Commit()
	check(t, err)
	if info, err := s.Peek(file.ID); err != nil || time.Since(info.Used) > time.Hour/2 {
		t.Errorf("got %+v, %v", info, err)
	}
}

func TestWalkSeesEachFileAndUsesNone(t *testing.T) {
	s := newStore(t, Options{})
	check(t, s.Sync(put(t, s, "synced")))
	old := time.Now().Add(-time.Hour)
	check(t, s.root.Chtimes(pathOf(unsyncedDir, put(t, s, "abc")), old, old))
	for range 2 {
		var seen []string
		check(t, s.Walk(func(f Info) error {
			seen = append(seen, f.Size.String())
			if f.ID == abcID && f.Used.After(old.Add(time.Second)) {
				t.Errorf("used at %v", f.Used)
			}
			return nil
		}))
		if got := strings.Join(seen, " "); got != "6B 3B" {
			t.Errorf("saw %s", got)
		}
	}
}
