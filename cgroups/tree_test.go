package cgroups

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"syscall"
	"testing"
)

func TestCloseKillsAndRemovesEverything(t *testing.T) {
	tree := openTree(t)
	for _, dir := range treeDirs(tree) {
		if info, err := os.Stat(dir); err != nil || info.Mode().Perm() != 0o700 {
			t.Errorf("%s: %v, %v", dir, info, err)
		}
	}
	p := start(t, newGroup(t, tree, roomy()), helper("touch", "1")).ready(t)
	check(t, tree.Close())
	wantGone(t, treeDirs(tree)...)
	p.wantKilled(t)
	if _, err := tree.New(); !errors.Is(err, fs.ErrClosed) {
		t.Errorf("New after Close: %v", err)
	}
}

func TestOpenSweepsAfterADeadDaemonOnly(t *testing.T) {
	live := openTree(t)
	bystander := start(t, newGroup(t, live, roomy()), helper("touch", "1")).ready(t)
	stranger := treeDirs(live)[0] + "-not-a-tree"
	check(t, os.Mkdir(stranger, 0o700))
	defer func() { check(t, os.Remove(stranger)) }()

	daemon := start(t, nil, helper("daemon", "abandon"))
	dirs := daemon.dirs(t)
	check(t, daemon.Process.Kill())
	daemon.wantKilled(t)
	openTree(t)
	// Another daemon on the host may be the one that is sweeping.
	for _, dir := range dirs {
		check(t, retry(t.Context(), func() (bool, error) {
			_, err := os.Stat(dir)
			return gone(err), nil
		}))
	}
	bystander.finish(t)
}

func TestDaemonsStartedTogetherKeepTheirTrees(t *testing.T) {
	parent := filepath.Dir(treeDirs(openTree(t))[0])
	var daemons []process
	for range 4 {
		daemons = append(daemons, start(t, nil, helper("daemon")))
	}
	for _, daemon := range daemons {
		dirs := daemon.dirs(t)
		if filepath.Dir(dirs[0]) != parent {
			t.Errorf("%s is not in %s", dirs[0], parent)
		}
		daemon.finish(t)
		wantGone(t, dirs...)
	}
}

func TestTreesOpenAndCloseConcurrently(t *testing.T) {
	var wg sync.WaitGroup
	for range 4 {
		wg.Go(func() {
			for range 5 {
				tree, err := Open(t.Context())
				if err == nil {
					err = errors.Join(probe(tree), tree.Close())
				}
				if err != nil {
					t.Error(err)
				}
			}
		})
	}
	wg.Wait()
}

func TestRemoveTakesANestedTreeWithIt(t *testing.T) {
	group := newGroup(t, openTree(t), roomy())
	daemon := start(t, group, helper("daemon", "abandon"))
	dirs := daemon.dirs(t)
	check(t, group.Remove())
	wantGone(t, dirs...)
	daemon.wantKilled(t)
}

func TestNewLeaksNothingWhereverItFails(t *testing.T) {
	tree := openTree(t)
	var limit syscall.Rlimit
	check(t, syscall.Getrlimit(syscall.RLIMIT_NOFILE, &limit))
	before := descriptors(t)
	for files := uint64(0); ; files++ {
		check(t, syscall.Setrlimit(syscall.RLIMIT_NOFILE, &syscall.Rlimit{Cur: files, Max: limit.Max}))
		group, err := tree.New()
		check(t, syscall.Setrlimit(syscall.RLIMIT_NOFILE, &limit))
		if err == nil {
			check(t, group.Remove())
			break
		}
		if !errors.Is(err, syscall.EMFILE) {
			t.Fatal(err)
		}
	}
	if after := descriptors(t); after > before {
		t.Errorf("%d descriptors, were %d", after, before)
	}
	for _, dir := range treeDirs(tree) {
		if names, err := children(dir); len(names) > 0 || err != nil {
			t.Errorf("%s holds %v (%v)", dir, names, err)
		}
	}
}

func TestDyingCountsRemovedGroups(t *testing.T) {
	tree := openTree(t)
	// The kernel frees a cgroup some time after its removal, so a burst shows.
	check(t, retry(t.Context(), func() (bool, error) {
		for range 8 {
			if err := probe(tree); err != nil {
				return false, err
			}
		}
		n, err := tree.Dying()
		return n > 0, err
	}))
}

func TestOpenHonoursItsContext(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := Open(ctx); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestOpenWithoutRootNamesTheFix(t *testing.T) {
	cmd := helper("daemon")
	cmd.SysProcAttr.Credential = &syscall.Credential{Uid: 65534, Gid: 65534}
	wantError(t, errors.New(start(t, nil, cmd).line()), "run as root")
}
