package numbered

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strconv"

	"golang.org/x/sys/unix"

	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/sandboxd/internal/monitor/peer"
	"github.com/sandboxd/sandboxd/sandboxd/internal/monitor/protocol"
)

// The daemon's files in ROOT/ID.
const (
	recordFile = ".sandboxd"
	// lentFile exists while any file may belong to the box's UID.
	lentFile = ".lent"
)

// record is what a later daemon must know of a box.
type record struct {
	Owner  uint32 `json:"owner"`
	Group  uint32 `json:"group"`
	BoxUID uint32 `json:"box_uid"`
	// Zero stands for the operator's quota.
	QuotaBytes  int64 `json:"quota_bytes,omitzero"`
	QuotaInodes int64 `json:"quota_inodes,omitzero"`
}

// attach opens the root and adopts its boxes, once. It needs s.mu.
func (s *Set) attach(create bool) error {
	if s.root != nil {
		return nil
	}
	if create {
		if err := makePublic(s.plan.Root); err != nil {
			return fmt.Errorf("isolate.root: %w", err)
		}
	}
	root, err := os.OpenRoot(s.plan.Root)
	if errors.Is(err, fs.ErrNotExist) && !create {
		return nil
	} else if err != nil {
		return fmt.Errorf("isolate.root: %w", err)
	}
	lock, err := root.Open(".")
	if err != nil {
		return errors.Join(err, root.Close())
	}
	names, err := claim(lock)
	if err != nil {
		return errors.Join(fmt.Errorf("isolate.root: %s: %w", s.plan.Root, err), lock.Close(), root.Close())
	}
	s.root, s.lock = root, lock
	for _, name := range names {
		id, err := strconv.ParseInt(name, 10, 64)
		if err != nil || strconv.FormatInt(id, 10) != name {
			continue
		}
		if err := s.adopt(id, &box{name: name}); err != nil && !errors.Is(err, fs.ErrNotExist) {
			s.monitor.Log.Warn("a numbered box was not restored", "box", id, "error", err)
		}
	}
	return nil
}

// makePublic is MkdirAll for directories that everybody can traverse, whatever the umask.
func makePublic(dir string) error {
	if _, err := os.Stat(dir); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if err := makePublic(filepath.Dir(dir)); err != nil {
		return err
	}
	if err := os.Mkdir(dir, 0o755); err != nil {
		return err
	}
	return os.Chmod(dir, 0o755)
}

// claim checks and locks the root, and lists it.
func claim(root *os.File) ([]string, error) {
	var stat unix.Stat_t
	if err := unix.Fstat(int(root.Fd()), &stat); err != nil {
		return nil, err
	}
	if stat.Uid != 0 || stat.Mode&0o022 != 0 {
		return nil, errors.New("it must belong to root, and be writable by nobody else")
	}
	if err := unix.Flock(int(root.Fd()), unix.LOCK_EX|unix.LOCK_NB); err != nil {
		return nil, fmt.Errorf("another daemon uses it: %w", err)
	}
	return root.Readdirnames(0)
}

// adopt takes over a box of an earlier daemon, which may have died in mid-run.
func (s *Set) adopt(id int64, b *box) error {
	data, err := s.root.ReadFile(path.Join(b.name, recordFile))
	if err != nil {
		return err
	}
	if err := json.Unmarshal(data, &b.record); err != nil {
		return err
	}
	var unsettled error
	if _, err := s.root.Lstat(path.Join(b.name, lentFile)); err == nil {
		unsettled = s.handBack(b, false)
	}
	if b.user, err = s.monitor.UIDs.LeaseAgain(b.BoxUID); err != nil {
		return err
	}
	s.boxes[id] = b
	if b.user.UID() == b.BoxUID {
		return unsettled
	}
	s.monitor.Log.Warn("a numbered box has a new UID, because its old one is taken", "box", id)
	b.BoxUID = b.user.UID()
	return errors.Join(unsettled, s.save(b))
}

func (s *Set) save(b *box) error {
	data, err := json.Marshal(b.record)
	if err != nil {
		return err
	}
	return s.root.WriteFile(path.Join(b.name, recordFile), data, 0o600)
}

// create makes the directories of a box that has none.
func (s *Set) create(who peer.Peer, b *box, quota protocol.Quota) (err error) {
	if b.user == nil {
		if b.user, err = s.monitor.UIDs.Lease(); err != nil {
			return err
		}
	}
	s.mu.Lock()
	b.record = record{Owner: who.UID, Group: who.GID, BoxUID: b.user.UID(), QuotaBytes: max(quota.Bytes, 0), QuotaInodes: max(quota.Inodes, 0)}
	s.mu.Unlock()
	if err := s.root.Mkdir(b.name, 0o755); err != nil {
		return err
	}
	return errors.Join(s.root.Chmod(b.name, 0o755), s.save(b), s.makeTree(b, boxTree), s.makeTree(b, tmpTree))
}

func (s *Set) makeTree(b *box, tree string) error {
	name := path.Join(b.name, tree)
	if err := s.root.Mkdir(name, 0o700); err != nil {
		return err
	}
	return s.root.Lchown(name, int(b.Owner), int(b.Group))
}

// erase removes ROOT/ID. The record goes last, so that a box that resists stays its owner's.
func (s *Set) erase(who peer.Peer, b *box) error {
	dir, err := s.root.Open(b.name)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	defer func() { _ = dir.Close() }()
	names, err := dir.Readdirnames(0)
	if err != nil {
		return err
	}
	for _, name := range names {
		if name == recordFile {
			continue
		}
		if err := walk(int(dir.Fd()), name, remover{record: b.record, everything: who.UID == 0}); err != nil {
			return refuse(api.CodeInUse, "empty %s: %v", filepath.Join(s.path(b), name), err)
		}
	}
	if err := s.root.Remove(path.Join(b.name, recordFile)); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return s.root.Remove(b.name)
}
