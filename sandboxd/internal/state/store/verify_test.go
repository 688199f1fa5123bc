package store

import (
	"bytes"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/sandboxd/sandboxd/client/api"
)

func diskPath(t *testing.T, s *Store, id api.FileID) string {
	t.Helper()
	loc, err := s.locate(id)
	check(t, err)
	return filepath.Join(s.root.Name(), pathOf(loc.dir, id))
}

// overwrite changes the content and nothing else but the ctime.
func overwrite(t *testing.T, path string) {
	before, err := os.Stat(path)
	check(t, err)
	// A kernel's clock for inodes may tick only every few milliseconds.
	for now := before; StampOf(now) == StampOf(before); {
		check(t, os.Chmod(path, 0o600))
		check(t, os.WriteFile(path, bytes.Repeat([]byte("x"), int(before.Size())), 0))
		check(t, os.Chmod(path, before.Mode()))
		check(t, os.Chtimes(path, time.Time{}, before.ModTime()))
		now, err = os.Stat(path)
		check(t, err)
	}
}

func TestDamageIsReportedAndAnUploadRepairsIt(t *testing.T) {
	for name, damage := range map[string]func(t *testing.T, path string){
		"overwritten": overwrite,
		"cut":         func(t *testing.T, path string) { check(t, os.Chmod(path, 0o600)); check(t, os.Truncate(path, 2)) },
		"a folder":    func(t *testing.T, path string) { check(t, os.Remove(path)); check(t, os.Mkdir(path, 0o700)) },
		"removed":     func(t *testing.T, path string) { check(t, os.Remove(path)) },
	} {
		t.Run(name, func(t *testing.T) {
			var log bytes.Buffer
			s := newStore(t, Options{Log: slog.New(slog.NewTextHandler(&log, nil))})
			id := put(t, s, "abc")
			check(t, s.Sync(id))
			pinned := get(t, s, id)
			damage(t, diskPath(t, s, id))

			_, err := s.Get(id)
			wantErr(t, err, ErrDamaged)
			_, err = s.Stat(id)
			wantErr(t, err, ErrDamaged)
			_, err = s.Pin(new(Pins), id)
			wantErr(t, err, ErrDamaged)
			wantErr(t, s.Sync(id), ErrDamaged)
			wantErr(t, pinned.Verify(), ErrDamaged)
			if !strings.Contains(log.String(), string(id)) {
				t.Errorf("the log has %q", &log)
			}

			wantContent(t, get(t, s, put(t, s, "abc")), "abc")
			wantErr(t, pinned.Verify(), ErrDamaged)
			wantFiles(t, s, 1)
			if loc, _ := s.locate(id); loc.dir != syncedDir || s.Repairs(id) != 1 {
				t.Errorf("after %d repairs the file is in %q", s.Repairs(id), loc.dir)
			}
		})
	}
}

func TestDamageFromBeforeTheStartIsFoundOnFirstUse(t *testing.T) {
	dir := t.TempDir()
	s := boot(t, dir, "first")
	synced, plain := put(t, s, "synced"), put(t, s, "plain")
	check(t, s.Sync(synced))
	tear(t, s, synced)
	tear(t, s, plain)
	check(t, s.Close())
	s = boot(t, dir, "first")
	for _, id := range []api.FileID{synced, plain} {
		var pins Pins
		err := s.Hold(&pins, id)
		check(t, err)
		_, err = s.Get(id)
		wantErr(t, err, ErrDamaged)
		pins.Release()
		check(t, s.Delete(id))
	}
}

func bytesRead(t *testing.T) (n int) {
	text, err := os.ReadFile("/proc/self/io")
	check(t, err)
	_, err = fmt.Sscanf(string(text), "rchar: %d", &n)
	check(t, err)
	return n
}

func TestAFileIsHashedOncePerStart(t *testing.T) {
	const size = 4 << 20
	dir, content := t.TempDir(), strings.Repeat("x", size)
	for start, want := range []int{0, 1} {
		s := boot(t, dir, strconv.Itoa(start))
		s.SetUseLag(0)
		before := bytesRead(t)
		for range 3 {
			id := put(t, s, content)
			check(t, get(t, s, id).Verify())
			check(t, s.Sync(id))
		}
		if got := (bytesRead(t) - before) / size; got != want {
			t.Errorf("start %d read the file %d times, want %d", start, got, want)
		}
		check(t, s.Close())
	}
}

func TestAChangedModeIsPutBack(t *testing.T) {
	s := newStore(t, Options{})
	id := put(t, s, "abc")
	check(t, os.Chmod(diskPath(t, s, id), 0o666))
	if info, err := get(t, s, id).File().Stat(); err != nil || info.Mode() != publishedMode {
		t.Errorf("got %v, %v", info, err)
	}
}

func TestFindingsAreBoundedAndKeepWhatIsInUse(t *testing.T) {
	var c hashCache
	c.put("hot", hashResult{intact: true})
	for i := range 3 * resultsPerGeneration {
		c.put(api.FileID(strconv.Itoa(i)), hashResult{})
		if _, known := c.get("hot"); !known {
			t.Fatalf("forgotten after %d other files", i)
		}
	}
	if n := len(c.young) + len(c.old); n > 2*resultsPerGeneration {
		t.Errorf("%d hashCache are kept", n)
	}
}
