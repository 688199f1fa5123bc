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

// prepare puts back the mount points that a workspace has removed, and seeds a fresh root.
func prepare(target string, plan Plan) error {
	root, err := os.OpenRoot(target)
	if err != nil {
		return err
	}
	defer func() { _ = root.Close() }()
	s := seeder{root, plan.IDs}
	for _, name := range []string{"dev", "proc", "sys"} {
		if info, missing := root.Lstat(name); missing == nil && !info.IsDir() {
			_ = root.Remove(name) // If it stays, the mount says so.
		}
		err = errors.Join(err, s.dir(name, 0o755, 0, false))
	}
	if plan.Fresh {
		err = errors.Join(err, s.seed(plan.Superuser))
	}
	if err != nil {
		return fmt.Errorf("prepare the root: %w", err)
	}
	return nil
}

// seed gives a new root what programs expect of a machine: a home, places for
// temporary files, and names for the user and the host.
func (s seeder) seed(superuser bool) error {
	var owner uint32 = UserID
	if superuser {
		owner = 0
	}
	errs := []error{s.dir(api.WorkspaceDir[1:], 0o755, owner, true)}
	for _, name := range []string{"etc", "run", "var", "var/lib", "var/log"} {
		errs = append(errs, s.dir(name, 0o755, 0, false))
	}
	var shadow []string
	accounts := withAccounts(
		"root:x:0:0::"+api.WorkspaceDir+":/bin/sh",
		fmt.Sprintf("%s:x:%d:%[2]d::%s:/bin/sh", api.WorkspaceUser, UserID, api.WorkspaceDir),
		fmt.Sprintf("nobody:x:%d:%[1]d::/:/bin/false", nobodyID))
	errs = append(errs,
		s.dir("tmp", fs.ModeSticky|0o777, 0, true),
		s.dir("var/tmp", fs.ModeSticky|0o777, 0, true),
		s.lines("etc/passwd", 0o644, func(text string) string {
			added := accounts(text)
			for line := range strings.Lines(added) {
				name, _, _ := strings.Cut(line, ":")
				shadow = append(shadow, name+":*:::::::\n")
			}
			return added
		}),
		s.lines("etc/group", 0o644, withAccounts(
			"root:x:0:", fmt.Sprintf("%s:x:%d:", api.WorkspaceUser, UserID), fmt.Sprintf("nogroup:x:%d:", nobodyID))),
		s.lines("etc/hosts", 0o644, withHostnames))
	if !superuser {
		return errors.Join(errs...)
	}
	// PAM refuses an account that is not in shadow, and everybody if it has no rules.
	errs = append(errs, s.lines("etc/shadow", 0o600, func(string) string { return strings.Join(shadow, "") }))
	if _, err := s.root.Lstat("etc/pam.d"); errors.Is(err, fs.ErrNotExist) {
		errs = append(errs, s.dir("etc/pam.d", 0o755, 0, false), s.lines("etc/pam.d/su", 0o644, func(string) string { return suRules }))
	}
	return errors.Join(errs...)
}

const suRules = "auth sufficient pam_rootok.so\nauth required pam_unix.so\naccount required pam_unix.so\nsession required pam_unix.so\n"

// dir changes a directory that exists only if it must, and leaves alone what an image has made something else.
func (s seeder) dir(name string, mode fs.FileMode, owner uint32, must bool) error {
	if err := s.root.Mkdir(name, 0o700); errors.Is(err, unix.ENOSPC) {
		return err
	} else if err != nil && !must {
		return nil
	}
	if info, err := s.root.Lstat(name); err != nil || !info.IsDir() {
		return nil
	}
	id := int(s.ids.Host(owner))
	return errors.Join(s.root.Lchown(name, id, id), s.root.Chmod(name, mode))
}

// lines appends what more returns, unless the file is a mount or of another kind. The mode is for a new file.
func (s seeder) lines(name string, mode fs.FileMode, more func(text string) string) error {
	info, err := s.root.Lstat(name)
	if err == nil && (!info.Mode().IsRegular() || info.Size() > maxSeededBytes) {
		return nil
	}
	f, err := s.root.OpenFile(name, os.O_RDWR|os.O_CREATE, mode)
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
	if _, err = f.WriteString(added); err != nil || info != nil {
		return err
	}
	id := int(s.ids.Host(0))
	return f.Chown(id, id)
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
