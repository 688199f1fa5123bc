package container_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/rootfs"
	"github.com/sandboxd/sandboxd/sandboxd/e2e/harness"
	"github.com/sandboxd/sandboxd/sandboxd/internal/monitor/workspace/disk"
)

func TestAForkOfAStoppedDiskSharesItsFilesAndTheSourceKeepsItsCap(t *testing.T) {
	t.Parallel()
	b := create(t, nil)
	b.expect(`head -c 20M /dev/zero >big; echo one >note`, "")
	fork := b.stop().fork()
	if used := must(fork.Usage()).Disk; used > api.MiB && !harness.OldKernel() {
		t.Errorf("the fork has %v of its own", used)
	}
	fork.expect(`echo two >>note; wc -c <big`, "20971520")
	b = b.again()
	b.expect(`cat note`, "one")
	b.refuses(`head -c 13M /dev/zero >more`, "No space left")

	// Once it is nearly all frozen, the next start gives back the room of what was deleted.
	b.stop().fork()
	b = b.again()
	b.expect(`rm big more`, "")
	b.stop().again().expect(`head -c 30M /dev/zero >new; ls | xargs`, "new note")
	fork.expect(`cat note; wc -c <big`, "one\ntwo\n20971520")
}

// forceMerge has the next start of b merge its layers, with change in the higher one.
func (b box) forceMerge(change string) box {
	b.expect("head -c 29M /dev/zero >ballast", "")
	b.stop().fork().stop()
	// Under a larger cap it is not short of room yet.
	roomy := b
	roomy.spec.Limits.Disk *= 2
	roomy = roomy.again()
	roomy.expect("rm ballast; "+change, "")
	roomy.stop()
	return b.again()
}

func TestAMergeKeepsWhatWasDeletedGoneAndWidensNoRights(t *testing.T) {
	t.Parallel()
	b := create(t, &rootfs.Config{})
	b.expect(`mkdir dir lists; touch dir/gone lists/old; chmod 640 lists/old`, "")
	// A default list, as the kernel stores it, that lets UID 1000 read.
	const list = `pack "L(SSL)*", 2, 1,7,-1, 2,4,1000, 4,5,-1, 16,5,-1, 32,0,-1`
	b = b.forceMerge(fmt.Sprintf(`rm dir/gone; perl -e '($d, $n, $v) = ("lists", "system.posix_acl_default", %s);
		syscall(%d, $d, $n, $v, length $v, 0) == 0 or die $!'; touch lists/new; chmod 755 lists`, list, unix.SYS_SETXATTR))
	b.expect(`ls -A dir; rmdir dir; for f in old new; do su user -c "cat lists/$f" 2>/dev/null && echo $f; done; head -c 29M /dev/zero >room`, "new")
}

func TestADiskThatCannotBeMergedStillStarts(t *testing.T) {
	if harness.OldKernel() {
		t.Skip("without ID-mapped mounts, every start must copy the files")
	}
	t.Parallel()
	b := create(t, nil)
	b.spec.Limits.Disk = 33 * api.MiB
	b = b.fork()
	b.expect(fmt.Sprintf(`mkdir -p %s; head -c 26M /dev/zero >big`, strings.Repeat("d/", disk.MaxDepth)), "")
	b.stop().fork()
	b.again().expect(`ls | xargs`, "big d")
}

func TestAFullDiskStartsAgainAndCanBeEmptied(t *testing.T) {
	t.Parallel()
	b := create(t, nil)
	b.spec.Limits.Disk, b.spec.Limits.Inodes = 2*api.MiB, 100
	b = b.fork()
	for range 2 {
		b.refuses(`cat /dev/zero >>big || :; for i in $(seq 200); do test -L $i || ln -s big $i; done`, "No space left")
		b = b.stop().again()
	}
	b.expect(`rm big 1 2; echo room >note; cat note`, "room")
}

// The same steps go to a workspace that is forked and merged between them, and to one that is left alone.
func TestLayersChangeNothingThatAWorkspaceSees(t *testing.T) {
	harness.HostOnly(t)
	t.Parallel()
	random := rand.New(rand.NewPCG(1, 2))
	path := func() string {
		return strings.Join([]string{"a", "b", "a", "b"}[random.IntN(2):][:1+random.IntN(3)], "/")
	}
	const list = `find . -mindepth 1 -printf '%p %y %m %l\n' -type f -exec cat {} \; | sort`
	plain := create(t, nil)
	layered := plain.fork()
	for round := range 12 {
		var script string
		for step := range 12 {
			script += fmt.Sprintf([]string{
				"mkdir -p %[1]s", "rm -rf %[1]s", "echo %[2]d >>%[1]s", "rm -rf %[1]s; mkdir -p %[1]s/n%[2]d", "chmod 750 %[1]s", "ln -s to%[2]d %[1]s",
			}[random.IntN(6)], path(), round*100+step) + " 2>/dev/null || :\n"
		}
		script = "set +e; exec 2>/dev/null\n" + script + list
		_, want := plain.run(shell(script))
		layered.expect(script, strings.TrimSpace(want))
		switch round % 4 {
		case 0:
			old := layered
			layered = old.fork()
			old.stop()
		case 1:
			layered = layered.stop().fork()
		case 2:
			layered.stop().fork().stop()
			layered = layered.again()
		default:
			layered = layered.forceMerge("rm -rf a/b")
			plain.expect("rm -rf a/b", "")
		}
	}
}
