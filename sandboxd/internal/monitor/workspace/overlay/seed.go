package overlay

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/rootfs"
)

// maxSeededBytes bounds a file of an image that gets a line added.
const maxSeededBytes = 1 << 20

type seeder struct {
	root *os.Root
	ids  IDs
}

// seed gives a new root what programs expect of a machine: a home, places for
// temporary files, and names for the user and the host.
func seed(target string, ids IDs, superuser bool) error {
	root, err := os.OpenRoot(target)
	if err != nil {
		return err
	}
	defer func() { _ = root.Close() }()
	s := seeder{root, ids}
	var owner uint32 = UserID
	if superuser {
		owner = 0
	}
	return errors.Join(
		s.dir(api.WorkspaceDir[1:], 0o755, owner),
		s.dir("tmp", fs.ModeSticky|0o777, 0),
		s.dir("etc", 0o755, 0),
		s.dir("run", 0o755, 0),
		s.dir("var", 0o755, 0),
		s.dir("var/lib", 0o755, 0),
		s.dir("var/log", 0o755, 0),
		s.dir("var/tmp", fs.ModeSticky|0o777, 0),
		s.lines("etc/passwd", withAccounts(
			"root:x:0:0::"+api.WorkspaceDir+":/bin/sh",
			fmt.Sprintf("%s:x:%d:%[2]d::%s:/bin/sh", api.WorkspaceUser, UserID, api.WorkspaceDir),
			fmt.Sprintf("nobody:x:%d:%[1]d::/:/bin/false", nobodyID))),
		s.lines("etc/group", withAccounts(
			"root:x:0:", fmt.Sprintf("%s:x:%d:", api.WorkspaceUser, UserID), fmt.Sprintf("nogroup:x:%d:", nobodyID))),
		s.lines("etc/hosts", withHostnames))
}

// dir leaves alone what an image has made something else.
func (s seeder) dir(name string, mode fs.FileMode, owner uint32) error {
	_ = s.root.Mkdir(name, 0o700) // what is there now is all that matters
	if info, err := s.root.Lstat(name); err != nil || !info.IsDir() {
		return nil
	}
	id := int(s.ids.Host(owner))
	return errors.Join(s.root.Lchown(name, id, id), s.root.Chmod(name, mode))
}

// lines appends what more returns, unless the file is a mount or of another kind.
func (s seeder) lines(name string, more func(text string) string) error {
	if info, err := s.root.Lstat(name); err == nil && (!info.Mode().IsRegular() || info.Size() > maxSeededBytes) {
		return nil
	}
	f, err := s.root.OpenFile(name, os.O_RDWR|os.O_CREATE, 0o644)
	if errors.Is(err, unix.ENOSPC) {
		return err
	} else if err != nil {
		return nil
	}
	defer func() { _ = f.Close() }()
	text, err := io.ReadAll(f)
	if err != nil {
		return err
	}
	added := more(string(text))
	if len(text) > 0 && text[len(text)-1] != '\n' {
		added = "\n" + added
	}
	_, err = f.WriteString(added)
	id := int(s.ids.Host(0))
	return errors.Join(err, f.Chown(id, id))
}

// withAccounts adds each entry whose name and number are both still free.
func withAccounts(entries ...string) func(string) string {
	return func(text string) string {
		names, numbers := map[string]bool{}, map[string]bool{}
		for line := range strings.Lines(text) {
			if fields := strings.Split(line, ":"); len(fields) > 2 {
				names[fields[0]], numbers[fields[2]] = true, true
			}
		}
		var added string
		for _, entry := range entries {
			if fields := strings.Split(entry, ":"); !names[fields[0]] && !numbers[fields[2]] {
				added += entry + "\n"
			}
		}
		return added
	}
}

func withHostnames(text string) string {
	if strings.Contains(text, "localhost "+rootfs.Hostname) {
		return ""
	}
	return "127.0.0.1 localhost " + rootfs.Hostname + "\n::1 localhost\n"
}
