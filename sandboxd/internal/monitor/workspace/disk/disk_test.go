package disk

import (
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"testing"

	"golang.org/x/sys/unix"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func newStore(t *testing.T) *Store {
	state := must(os.Open(t.TempDir()))
	s := must(Open(state, func(_ context.Context, file *os.File, options []string) error {
		cmd := exec.Command("/sbin/mkfs.ext4", append(options, "/proc/self/fd/3")...)
		cmd.ExtraFiles, cmd.Stderr = []*os.File{file}, t.Output()
		return cmd.Run()
	}))
	t.Cleanup(func() { _, _ = s.Close(), state.Close() })
	return s
}

func TestANewDiskHasExactlyItsRoom(t *testing.T) {
	s, random := newStore(t), rand.New(rand.NewPCG(1, 1))
	all := []Caps{{1 << 20, 64}, {1 << 20, 1 << 20}, {8 << 30, 64}, {8 << 30, 1 << 20}, {120 << 20, 4096}, {1 << 40, 1 << 22}}
	for range 60 {
		all = append(all, Caps{(256 + random.Int64N(1<<(8+random.IntN(13)))) * blockSize, 64 + random.IntN(1<<(6+random.IntN(14)))})
	}
	for i, caps := range all {
		name := fmt.Sprint(i)
		must(0, s.Make(t.Context(), name, nil))
		d := must(s.Use(t.Context(), name, caps, 0))
		var got unix.Statfs_t
		must(0, unix.Fstatfs(d.top.fd(), &got))
		// Inodes come in blocks, one or more to a group.
		step := (int(max(got.Blocks, got.Files))/perGroup + 2) * blockInodes
		if room, inodes := int64(got.Bavail)*blockSize, int(got.Files)-ownInodes; room > caps.Bytes || room < caps.Bytes-2*blockSize ||
			inodes > max(caps.Inodes, step) || inodes < caps.Inodes-step {
			t.Errorf("%+v has %d bytes and %d inodes", caps, room, inodes)
		}
		must(0, d.Close())
		must(0, s.Remove(name))
	}
}

// Before Linux 5.19 a disk holds the host's numbers, which change with each lease and after an upgrade.
func TestOwnersFollowTheLeaseWhereTheyCannotBeMapped(t *testing.T) {
	s, caps := newStore(t), Caps{4 << 20, 256}
	must(0, s.Make(t.Context(), "a", nil))
	d := must(s.Use(t.Context(), "a", caps, 70_000))
	uppers := procPath(d.top.top) + "/" + Uppers
	must(0, os.Mkdir(uppers, 0o700))
	must(0, os.WriteFile(uppers+"/file", []byte("work"), 0o600))
	must(0, os.Chown(uppers, 70_000, 70_000))
	must(0, os.Chown(uppers+"/file", 71_000, 71_000))
	must(0, d.Close())
	must(0, s.Fork(t.Context(), "b", "a", caps))
	for _, name := range []string{"a", "b"} {
		for _, first := range []uint32{80_000, 0} {
			d := must(s.Use(t.Context(), name, caps, first))
			info := must(os.Stat(procPath(d.top.top) + "/" + Uppers + "/file"))
			if statOf(info).Uid != first+1000 || info.Size() != 4 || len(d.frozen) != 0 {
				t.Errorf("from %d, the file of %s has the owner %d and %d bytes", first, name, statOf(info).Uid, info.Size())
			}
			must(0, d.Close())
		}
	}
}

func TestAChainOfForksHasABoundedNumberOfLayers(t *testing.T) {
	s, caps := newStore(t), Caps{1 << 20, 64}
	must(0, s.Make(t.Context(), "0", nil))
	for i := range maxFrozen + 3 {
		d := must(s.Use(t.Context(), fmt.Sprint(i), caps, 0))
		if len(d.frozen) != min(i, maxFrozen) {
			t.Errorf("fork %d has %d frozen layers", i, len(d.frozen))
		}
		must(0, d.Close())
		must(0, s.Fork(t.Context(), fmt.Sprint(i+1), fmt.Sprint(i), caps))
	}
}

func TestAFolderThatOthersCanReachIsRefused(t *testing.T) {
	state := must(os.Open(t.TempDir()))
	defer func() { _ = state.Close() }()
	must(0, os.MkdirAll(state.Name()+"/workspace-disks", 0o700))
	must(0, os.Chown(state.Name()+"/workspace-disks", 1, 0))
	if _, err := Open(state, nil); err == nil {
		t.Error("it was opened")
	}
}
