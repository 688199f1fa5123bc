package store

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"testing/iotest"
	"time"

	"github.com/sandboxd/sandboxd/client/api"
)

const abcID api.FileID = "sha256:ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad"

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantErr(t *testing.T, err, want error) {
	t.Helper()
	if !errors.Is(err, want) {
		t.Errorf("got %v, want %v", err, want)
	}
}

func newStore(t testing.TB, opts Options) *Store {
	t.Helper()
	s, err := Open(t.TempDir(), opts)
	check(t, err)
	t.Cleanup(func() { _ = s.Close() })
	return s
}

func put(t testing.TB, s *Store, content string) api.FileID {
	t.Helper()
	file, err := s.Put(strings.NewReader(content))
	check(t, err)
	return file.ID
}

func get(t testing.TB, s *Store, id api.FileID) *Handle {
	t.Helper()
	h, err := s.Get(id)
	check(t, err)
	t.Cleanup(func() { _ = h.Close() })
	return h
}

func wantContent(t *testing.T, h *Handle, want string) {
	t.Helper()
	if got, err := io.ReadAll(h.File()); err != nil || string(got) != want || int(h.Size()) != len(want) {
		t.Errorf("read %.20q of size %d, %v; want %.20q", got, h.Size(), err, want)
	}
}

func wantFiles(t *testing.T, s *Store, want int) {
	t.Helper()
	names, err := fs.Glob(s.root.FS(), "*/*")
	if err != nil || len(names) != want {
		t.Errorf("the store holds %v, %v; want %d files", names, err, want)
	}
}

func TestContentComesBackUnderItsHash(t *testing.T) {
	s := newStore(t, Options{})
	want := api.File{ID: put(t, s, "abc"), Size: 3}
	if got, err := s.Stat(abcID); err != nil || got != want {
		t.Errorf("got %v, %v, want %v", got, err, want)
	}
	first, second := get(t, s, abcID), get(t, s, abcID)
	wantContent(t, first, "abc")
	wantContent(t, second, "abc")
	if _, err := first.File().WriteString("x"); err == nil {
		t.Error("a handle is writable")
	}
	wantContent(t, get(t, s, put(t, s, "")), "")
}

func TestStoringAgainKeepsTheInode(t *testing.T) {
	s := newStore(t, Options{})
	before, err := get(t, s, put(t, s, "abc")).File().Stat()
	check(t, err)
	for range 2 {
		after, err := get(t, s, put(t, s, "abc")).File().Stat()
		if err != nil || !os.SameFile(before, after) || after.Mode() != 0o555 {
			t.Errorf("got %v, %v, want %v", after, err, before)
		}
		wantFiles(t, s, 1)
		check(t, s.Sync(abcID))
	}
}

func TestPinnedFileCannotBeDeleted(t *testing.T) {
	s := newStore(t, Options{})
	h := get(t, s, put(t, s, "abc"))
	var pins Pins
	size, err := s.Pin(&pins, abcID)
	if err != nil || size != 3 {
		t.Fatal(size, err)
	}
	pins.Release()
	pins.Release()
	wantErr(t, s.Delete(abcID), ErrInUse)
	check(t, h.Close())
	check(t, s.Delete(abcID))
	wantErr(t, s.Delete(abcID), ErrNotFound)
	wantFiles(t, s, 0)
}

func TestMalformedAndUnknownIDsAreToldApart(t *testing.T) {
	s := newStore(t, Options{})
	for id, want := range map[api.FileID]error{
		abcID: ErrNotFound, "": ErrInvalidID, abcID[7:]: ErrInvalidID, abcID + "0": ErrInvalidID,
		abcID[:30] + "A" + abcID[31:]: ErrInvalidID, abcID[:30] + "/../" + abcID[34:]: ErrInvalidID,
	} {
		_, getErr := s.Get(id)
		_, statErr := s.Stat(id)
		_, pinErr := s.Pin(new(Pins), id)
		_, usedErr := s.Peek(id)
		for _, err := range []error{getErr, statErr, pinErr, usedErr, s.Delete(id), s.Sync(id)} {
			wantErr(t, err, want)
		}
	}
}

func TestFailedWriteLeavesNothing(t *testing.T) {
	s := newStore(t, Options{MaxFile: 3})
	_, err := s.Put(io.MultiReader(strings.NewReader("a"), iotest.ErrReader(io.ErrUnexpectedEOF)))
	wantErr(t, err, io.ErrUnexpectedEOF)
	_, err = s.Put(strings.NewReader("abcd"))
	wantErr(t, err, ErrTooLarge)

	w, err := s.NewWriter()
	check(t, err)
	_, err = io.WriteString(w, "abc")
	check(t, err)
	_, err = io.WriteString(w, "d")
	wantErr(t, err, ErrTooLarge)
	_, err = w.Commit()
	wantErr(t, err, ErrTooLarge)
	wantFiles(t, s, 0)
}

func TestUseIsRecorded(t *testing.T) {
	s := newStore(t, Options{})
	put(t, s, "abc")
	old := time.Now().Add(-time.Hour).Truncate(time.Second)
	for name, use := range map[string]func(){
		"get": func() { get(t, s, abcID) },
		"put": func() { put(t, s, "abc") },
	} {
		check(t, s.root.Chtimes(pathOf(unsyncedDir, abcID), old, time.Time{}))
		if got, err := s.Peek(abcID); err != nil || !got.Used.Equal(old) {
			t.Errorf("before %s: %v, %v", name, got, err)
		}
		use()
		if got, err := s.Peek(abcID); err != nil || got.Used.Sub(old) < 59*time.Minute {
			t.Errorf("after %s: %v, %v", name, got, err)
		}
	}
}

func TestPinHoldsAgainstConcurrentDeletes(t *testing.T) {
	s := newStore(t, Options{})
	var wg sync.WaitGroup
	for range 4 {
		wg.Go(func() {
			for range 100 {
				if _, err := s.Put(strings.NewReader("abc")); err != nil {
					t.Error(err)
				}
				var pins Pins
				if _, err := s.Pin(&pins, abcID); err != nil {
					wantErr(t, err, ErrNotFound)
				} else {
					_, err := s.Stat(abcID)
					wantErr(t, err, nil)
					pins.Release()
				}
				if err := s.Delete(abcID); err != nil && !errors.Is(err, ErrInUse) {
					wantErr(t, err, ErrNotFound)
				}
			}
		})
	}
	wg.Wait()
	if len(s.busy) != 0 {
		t.Errorf("%d entries are left", len(s.busy))
	}
}

func TestStateDirectoryIsPrivateAndExclusive(t *testing.T) {
	dir := t.TempDir()
	s, err := Open(dir, Options{})
	check(t, err)
	for _, path := range []string{dir, filepath.Join(dir, filesDir)} {
		if info, err := os.Stat(path); err != nil || info.Mode().Perm() != 0o700 {
			t.Errorf("%s: %v, %v", path, info, err)
		}
	}
	w, err := s.NewWriter()
	check(t, err)
	defer w.Abort()
	if _, err := Open(dir, Options{}); err == nil || !strings.Contains(err.Error(), "another sandboxd") {
		t.Errorf("second Open: %v", err)
	}
	wantFiles(t, s, 1)

	check(t, s.Close())
	s, err = Open(dir, Options{})
	check(t, err)
	wantFiles(t, s, 0)
	check(t, s.Close())
}
