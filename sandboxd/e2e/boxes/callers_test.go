package boxes

import (
	"errors"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"testing"

	"github.com/sandboxd/sandboxd/client"
	"github.com/sandboxd/sandboxd/client/private/privatetest"
	"github.com/sandboxd/sandboxd/sandboxd/e2e/harness"
)

// call runs two scripts in a new mount and network namespace, starting in the daemon's
// directory: setUp as root, then judge as alice, with a box 0 at $box and with a
// function inbox that runs a shell line there. It returns the output of both streams.
func (h host) call(setUp, judge string) string {
	h.t.Helper()
	ctl, err := privatetest.Binary("sandboxctl")
	harness.Must(h.t, errors.Join(err, os.MkdirAll(h.Dir+"/state-boxes", 0o755)))
	cmd := exec.CommandContext(h.t.Context(), "unshare", "--mount", "--net", "sh", "-ec", `
		mkdir -p own; mount -t tmpfs -o mode=755 own own
		touch own/isolate; mount --bind "$1" own/isolate
		`+setUp+`
		exec setpriv --reuid "$2" --regid "$3" --clear-groups sh -c "$4"`,
		"sh", ctl, strconv.Itoa(alice), strconv.Itoa(h.group()), `
		inbox() { line=$1; shift; isolate -s -p "$@" --run -- /bin/sh -c "$line"; }
		box=$(isolate --init)/box
		`+judge)
	cmd.Dir, cmd.Env = h.Dir, []string{"PATH=" + h.Dir + "/own:/usr/sbin:/usr/bin:/sbin:/bin", client.SocketEnv + "=" + h.Socket()}
	output, err := cmd.CombinedOutput()
	if !errors.As(err, new(*exec.ExitError)) {
		harness.Must(h.t, err)
	}
	return strings.TrimSpace(string(output))
}

func wantText(t *testing.T, what, got, part string) {
	t.Helper()
	if !strings.Contains(got, part) {
		t.Errorf("%s: got %q, want %q in it", what, got, part)
	}
}

func TestABoxSeesItsCallersMountsAndNothingUnderThem(t *testing.T) {
	h := start(t, "")
	harness.Must(t, errors.Join(os.MkdirAll(h.Dir+"/data/private", 0o755), os.WriteFile(h.Dir+"/data/private/hosts", nil, 0o644)))
	const private = "mount -t tmpfs private data/private; touch data/private/callers"
	want(t, "a private directory", h.call(private, `
		inbox 'ls /d/private; echo >/p/new; echo >made' -d /d=$PWD/data -d /p=$PWD/data/private:rw
		ls data/private $box | grep -v :`), "callers\nmade\n\ncallers\nnew")
	wantText(t, "without the mounts below", h.call(private, "inbox 'ls /d/private' -d /d=$PWD/data:norec"), "bound recursively")
	wantText(t, "with a mount that no bind keeps", h.call(private+"; mount --make-unbindable data/private",
		"inbox 'ls /d/private' -d /d=$PWD/data"), "is unbindable")
	wantText(t, "with a mount in the box", h.call(`sub=$(isolate -b 1 --init)/box/sub
		mkdir $sub; touch $sub/secret; mount -t tmpfs cover $sub; exec isolate -b 1 --run /bin/ls sub`, ""), "bound recursively")
}

func TestWhatIsReadOnlyForItsCallerIsSoForABox(t *testing.T) {
	h := start(t, "")
	const dirs = "mkdir -p data/sub; chmod 777 data data/sub\n"
	wantText(t, "a source", h.call(dirs+"mount --bind -o ro data data", "inbox true -d /d=$PWD/data:rw"), "read-only file system")
	wantText(t, "below a source", h.call(dirs+"mount --bind -o ro data/sub data/sub",
		"inbox 'echo >/d/file && echo >/d/sub/file' -d /d=$PWD/data:rw"), "/d/sub/file: Read-only file system")
	for what, c := range map[string]struct{ setUp, cause string }{
		"a read-only root": {"mount --bind -o ro state-boxes state-boxes", "read-only file system"},
		"a missing root":   {"mount -t tmpfs none state-boxes", "no such file"},
		"another root":     {"mount -t tmpfs none state-boxes; mkdir -p state-boxes/0/box", "another directory"},
	} {
		got := h.call(c.setUp, "inbox true")
		wantText(t, what, got, "needs isolate.root")
		wantText(t, what, got, c.cause)
	}
}

func TestACallerInAContainerLendsItsOwnRootAndNetwork(t *testing.T) {
	h := start(t, "[isolate]\nshare_net = true\n")
	// The container has no /proc, and an empty /usr/share but for one file.
	want(t, "the run", h.call(`
		dir=$PWD; mkdir -p root; mount -t tmpfs -o mode=755 root root; cd root
		for path in /usr /bin /sbin /lib /lib64 /dev $dir/own $dir/state-boxes; do
			[ ! -e $path ] || { mkdir -p .$path; mount --rbind $path .$path; }
		done
		touch .$SANDBOXD_SOCKET; mount --bind $SANDBOXD_SOCKET .$SANDBOXD_SOCKET
		mount -t tmpfs share usr/share; touch usr/share/containers
		readlink /proc/self/ns/net >network
		mkdir old; pivot_root . old; mkdir proc; mount -t proc proc proc; umount -l old; umount proc`, `
		cp /network $box
		inbox 'ls /usr/share; /bin/readlink /proc/self/ns/net | /bin/grep -cFf network; echo out >out' --share-net
		cat $box/out`), "containers\n1\nout")
}

func TestACallerInAUserNamespaceCannotUncoverWhatItInherited(t *testing.T) {
	h := start(t, "")
	harness.Must(t, errors.Join(os.MkdirAll(h.Dir+"/data/private", 0o755), os.WriteFile(h.Dir+"/data/private/covered", nil, 0o644)))
	rootless := func(line string) string {
		return h.call("mount -t tmpfs cover data/private; touch data/private/cover", "unshare --map-root-user --mount sh -c '"+line+"'; ls $box")
	}
	const list = " --run -- /bin/ls /d/private"
	want(t, "a run", rootless("isolate -s -o out -d /d=$PWD/data"+list+"; cat $PWD/state-boxes/0/box/out"), "cover\nout")
	wantText(t, "without the mounts below", rootless("isolate -d /d=$PWD/data:norec"+list), "bound recursively")
	wantText(t, "with the cover unbindable", rootless("mount --make-unbindable data/private; isolate -d /d=$PWD/data"+list), "is unbindable")
}

// Containers often withhold these two.
func TestADaemonWithoutPtraceAndNetAdminServesItsOwnNamespaces(t *testing.T) {
	d := harness.StartThrough(t, `printf '[isolate]\nshare_net = true\n' >"$dir/shared.toml"
		exec setpriv --bounding-set -net_admin,-sys_ptrace "$dir/sandboxd" "$@" --config "$dir/shared.toml"`)
	own, err := os.Readlink("/proc/self/ns/net")
	harness.Must(t, err)
	newBox(t, d.Client, 0)
	job := script(t, "readlink /proc/self/ns/net")
	job.ShareNet = true
	want(t, "the network", job.output(t, d.Client, 0), own)
}
