package container_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/sandboxd/e2e/harness"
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
	const list = `find . -mindepth 1 ! -name ballast -printf '%p %y %m %l\n' -type f -exec cat {} \; | sort`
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
			// Freezing this much makes the next start merge the disk's own layers.
			layered.expect("head -c 29M /dev/zero >ballast", "")
			layered.stop().fork().stop()
			layered = layered.again()
			layered.expect("rm ballast; sync", "")
		}
	}
}
