package server

import (
	"net"
	"os"
	"strings"
	"testing"
)

func TestOnlyRootAndTheGroupAreAdmitted(t *testing.T) {
	group := &Group{Name: "sandboxd", ID: 50}
	for _, c := range []struct {
		group    *Group
		peer     credentials
		admitted bool
	}{
		{nil, credentials{uid: 0, groups: nil}, true},
		{nil, credentials{uid: 1000, groups: []uint32{0, 50}}, false},
		{group, credentials{uid: 1000, groups: []uint32{4, 50}}, true},
		{group, credentials{uid: 1000, groups: []uint32{0, 1000}}, false},
		{group, credentials{uid: 70000, groups: []uint32{50}}, false},
	} {
		access := Access{Group: c.group, IsBox: func(uid uint32) bool { return uid == 70000 }}
		if err := access.check(c.peer); (err == nil) != c.admitted {
			t.Errorf("%+v with group %v: %v", c.peer, c.group, err)
		}
	}
}

func TestTheSocketIsClosedToOthers(t *testing.T) {
	for want, group := range map[os.FileMode]*Group{0o600: nil, 0o660: {ID: uint32(os.Getegid())}} {
		path := socketPath(t)
		listener, err := Listen(path, group)
		must(t, err)
		info, err := os.Stat(path)
		must(t, err)
		if got := info.Mode().Perm(); got != want {
			t.Errorf("the mode is %v, want %v", got, want)
		}
		must(t, listener.Close())
	}
}

func TestListenReplacesOnlyAStaleSocket(t *testing.T) {
	path := socketPath(t)
	refusedWith := func(words string) {
		t.Helper()
		if _, err := Listen(path, nil); err == nil || !strings.Contains(err.Error(), words) {
			t.Fatalf("got %v, want %q", err, words)
		}
	}
	must(t, os.WriteFile(path, nil, 0o600))
	refusedWith("not a socket")
	must(t, os.Remove(path))

	first, err := Listen(path, nil)
	must(t, err)
	refusedWith("another process")

	first.(*net.UnixListener).SetUnlinkOnClose(false)
	must(t, first.Close())
	second, err := Listen(path, nil)
	must(t, err)
	must(t, second.Close())
}
