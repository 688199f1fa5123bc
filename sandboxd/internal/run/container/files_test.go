package container_test

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"strings"
	"testing"

	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/rootfs"
	"github.com/sandboxd/sandboxd/sandboxd/internal/monitor/workspace/disk"
)

const listing = `find "$PWD" -printf '%p %y %m %n %u:%g %T@ %l\n' | sort; cksum data sparse`

func TestForkCopiesEveryKindOfFile(t *testing.T) {
	b := create(t, nil)
	b.expect(`seq 100000 >data; ln data twin; ln -s /etc/passwd link; mkfifo pipe; mkdir -p closed/in; chmod 500 closed
		truncate -s 64M sparse; echo middle >>sparse; truncate -s 96M sparse; touch -d 2001-02-03 data; sleep 1000 &`, "")
	_, want := b.run(shell(listing))
	fork := b.fork()
	fork.expect(listing, strings.TrimSpace(want))
	if old, now := must(b.Usage()), must(fork.Usage()); now.Disk > old.Disk+64<<10 || now.Processes != 0 {
		t.Errorf("the fork has %+v, and its source %+v", now, old)
	}
	fork.expect(`echo changed >twin; cat data`, "changed")
	b.expect(`tail -1 data`, "100000")

	small := b.spec.Limits
	small.Disk = 64 << 10
	wantCode(t, b.host.ForkDisk(t.Context(), newName(), b.spec.Disk, small), api.CodeInvalidRequest, "do not fit")

	b.expect(fmt.Sprintf(`mkdir -p %s`, strings.Repeat("d/", disk.MaxDepth)), "")
	wantCode(t, b.host.ForkDisk(t.Context(), newName(), b.spec.Disk, b.spec.Limits), api.CodeInvalidRequest, "nest")
}

func TestRootChangesItsOwnCopyAndSeesNothingPrivate(t *testing.T) {
	// Boxes never see the host's /tmp.
	dir := must(os.MkdirTemp("/var/tmp", "sandboxd-test-"))
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	must(0, os.Chmod(dir, 0o755))
	for name, mode := range map[string]os.FileMode{"open": 0o755, "gone": 0o755, "anew": 0o755, "closed": 0o700, "hidden": 0o755} {
		must(0, os.Mkdir(dir+"/"+name, mode))
		must(0, os.WriteFile(dir+"/"+name+"/public", []byte("host\n"), 0o644))
		must(0, os.WriteFile(dir+"/"+name+"/secret", []byte("canary\n"), 0o600))
	}
	b := create(t, &rootfs.Config{Paths: []string{dir}, Hide: []string{dir + "/hidden"}})
	b.expect(`id -u; awk 'NR == 1 { print ($2 >= 65536) }' /proc/self/uid_map`, "0\n1")
	b.expect(`cd `+dir+`; echo mine >>open/public; rm -r gone anew; mkdir anew; touch /usr/bin/new; chown user:nogroup /usr/bin/new`, "")
	for _, next := range []func() box{func() box { return b }, func() box { return b.fork() }, func() box { return b.stop().fork() }} {
		b = next()
		b.expect(`cd `+dir+`; find . 2>/dev/null | sort | xargs; cat open/public; stat -c %U:%G /usr/bin/new`,
			". ./anew ./hidden ./open ./open/public\nhost\nmine\nuser:nogroup")
	}
	b.refuses(`ls `+dir+`/hidden`, "Permission denied")
	b.refuses(`mknod /tmp/disk b 8 0`, "not permitted")
	b.refuses(`mount -t tmpfs x /tmp`, "denied")
	// The usual way out of a chroot leads no further than the workspace's own root.
	b.expect(`perl -e 'chroot "/tmp" or die; chdir ".." for 1..9; chroot "."; print -d "/box" && !-e "/workspace"'`, "1")
	b.expect(`su user -c 'id -un'`, "user")
	b.refuses(`cat /proc/1/maps /proc/1/exe`, "Permission denied")
	b.expect(`kill -9 1; kill -STOP 1; echo alive`, "alive")
	if text := must(os.ReadFile(dir + "/open/public")); string(text) != "host\n" {
		t.Errorf("the host's file now says %q", text)
	}
}

func TestCopiesHaveTheRightsOfACommand(t *testing.T) {
	b := create(t, nil)
	b.expect(`mkdir -p lab/src; echo one >lab/src/a; echo x >closed; chmod 0 closed`, "")
	var archive bytes.Buffer
	must(0, b.Pack(t.Context(), "lab", &archive))
	must(0, b.Unpack(t.Context(), "/tmp/copy", bytes.NewReader(archive.Bytes())))
	b.expect(`cat /tmp/copy/src/a; stat -c %U /tmp/copy/src/a`, "one\nuser")

	wantCode(t, b.Pack(t.Context(), "absent", io.Discard), api.CodeNotFound, "absent")
	wantCode(t, b.Pack(t.Context(), "closed", io.Discard), api.CodeForbidden, "closed")
	wantCode(t, b.Unpack(t.Context(), "/usr", bytes.NewReader(archive.Bytes())), api.CodeForbidden, "lab")
	wantCode(t, b.Unpack(t.Context(), "cut", bytes.NewReader(archive.Bytes()[:700])), api.CodeInvalidRequest, "cut short")
}
