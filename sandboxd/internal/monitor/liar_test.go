package monitor_test

import (
	"errors"
	"io"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/sandboxd/sandboxd/isolate/boxapi"
	"github.com/sandboxd/sandboxd/isolate/helper"
	"github.com/sandboxd/sandboxd/rootfs"
	"github.com/sandboxd/sandboxd/sandboxd/internal/monitor/monitortest"
	"github.com/sandboxd/sandboxd/sandboxd/internal/monitor/protocol"
	"github.com/sandboxd/sandboxd/sandboxd/internal/monitor/wire"
	"github.com/sandboxd/sandboxd/sandboxd/internal/monitor/workspace/container"
	"github.com/sandboxd/sandboxd/sandboxd/internal/run/boxes"
)

// These tests play a server that has been taken over. They send what an unprivileged
// process could: any field, and descriptors that take no right to open.

func TestMain(m *testing.M) {
	container.Main()
	os.Exit(m.Run())
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

type liar struct {
	*testing.T
	monitor *boxes.Monitor
	plan    protocol.Plan
	// secret is a file that only root may read, in a directory that only root may enter.
	secret string
}

func newLiar(t *testing.T, adjust func(*protocol.Plan)) *liar {
	l := &liar{T: t, secret: filepath.Join(t.TempDir(), "secret")}
	must(0, os.WriteFile(l.secret, []byte("secret"), 0o600))
	l.monitor = monitortest.Start(t, func(plan *protocol.Plan) {
		plan.Socket, plan.Numbered = "/run/sandboxd-none.sock", protocol.NumberedPlan{Root: t.TempDir(), MaxBoxes: 1}
		if adjust != nil {
			adjust(plan)
		}
		l.plan = *plan
	})
	return l
}

func refused[R any](l *liar, why string, request wire.Request[R]) {
	l.Helper()
	if _, err := boxes.Ask(l.monitor, request); err == nil || !strings.Contains(err.Error(), why) {
		l.Errorf("%+v\ngot %v, want a refusal with %q", request, err, why)
	}
}

func (l *liar) open(path string, flags int) *os.File {
	file := must(os.OpenFile(path, flags, 0))
	l.Cleanup(func() { _ = file.Close() })
	return file
}

func script(text string) protocol.Run {
	return protocol.Run{
		Take: protocol.Take{Kind: protocol.Kind{Policy: protocol.DefaultPolicy}},
		Program: protocol.Program{Argv: []string{"/bin/sh", "-c", text}, Env: []string{"PATH=/usr/bin:/usr/sbin:/bin"}, Limits: boxapi.Limits{
			CPU: time.Minute, Wall: time.Minute, MemoryBytes: 64 << 20, Processes: 8, OutputBytes: 1 << 20, DiskBytes: 1 << 20, StackBytes: 8 << 20,
		}},
	}
}

func (l *liar) run(run protocol.Run) (protocol.Ran, string) {
	ran := must(boxes.Ask(l.monitor, run))
	defer helper.CloseAll(ran.Stdout.File, ran.Stderr.File)
	return ran, string(must(io.ReadAll(io.NewSectionReader(ran.Stdout.File, 0, ran.Stdout.Kept))))
}

// tree makes a directory of the server's in images/trees.
func (l *liar) tree(name string, fill func(dir string) error) string {
	dir := filepath.Join(l.plan.StateDir, "images/trees", name)
	for _, point := range rootfs.MountPoints() {
		must(0, os.MkdirAll(filepath.Join(dir, point), 0o755))
	}
	must(0, fill(dir))
	must(0, filepath.Walk(filepath.Join(l.plan.StateDir, "images"), func(path string, info fs.FileInfo, err error) error {
		if err != nil || filepath.Base(path) == "foreign" || len(path) > len(filepath.Dir(dir)) && !strings.HasPrefix(path, dir) {
			return err
		}
		return os.Lchown(path, protocol.ServerID, protocol.ServerID)
	}))
	return dir
}

func TestALyingServerGetsNoHostFile(t *testing.T) {
	l := newLiar(t, nil)
	pair := must(unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0))
	socket, other := os.NewFile(uintptr(pair[0]), "socket"), os.NewFile(uintptr(pair[1]), "socket")
	defer helper.CloseAll(socket, other)
	for _, file := range []*os.File{
		l.open(l.secret, unix.O_PATH), l.open(l.secret, os.O_WRONLY), l.open("/", unix.O_PATH), l.open("/etc", os.O_RDONLY),
		l.open("/dev/zero", os.O_RDONLY), socket,
	} {
		for _, shared := range []bool{false, true} {
			run := script("cat f")
			run.Take.Files = []protocol.File{{Name: "f", From: file, Shared: shared}}
			refused(l, "a file is", run)
		}
		run := script("cat")
		run.Program.Direct = []boxapi.Descriptor{{File: file}}
		refused(l, "a file is", run)
	}
	for _, name := range []string{"../etc/x", l.secret, "a/../../x"} {
		refused(l, "the name", protocol.Take{Kind: protocol.Kind{Policy: protocol.DefaultPolicy}, Files: []protocol.File{{Name: name}}})
	}

	run := script("ln -s " + l.secret + " link; ln -s / top")
	run.Keep = true
	ran, _ := l.run(run)
	for _, name := range []string{"link", "top/etc/passwd"} {
		if c := must(boxes.Ask(l.monitor, protocol.Open{Box: ran.Box, Name: name})); c.File != nil {
			t.Errorf("%s was opened", name)
		}
	}
	refused(l, "the name", protocol.Open{Box: ran.Box, Name: "../etc/passwd"})
	refused(l, "the name", protocol.List{Box: ran.Box, Dir: "..", Limit: 100})
	refused(l, "no tool", protocol.OpenTool{Setup: protocol.FirstSetup, Number: -1})
	refused(l, "no tool", protocol.OpenTool{Setup: protocol.FirstSetup})
	refused(l, "no tool", protocol.OpenTool{})
}

func TestALyingServerCannotTurnAnImageAgainstTheHost(t *testing.T) {
	l := newLiar(t, nil)
	secrets := filepath.Dir(l.secret)
	trees := filepath.Dir(l.tree("open", func(string) error { return nil }))
	must(0, os.Symlink(secrets, filepath.Join(trees, "link")))
	l.tree("linked", func(dir string) error { return os.Link(l.secret, dir+"/foreign") })
	l.tree("fifo", func(dir string) error { return unix.Mkfifo(dir+"/fifo", 0o644) })
	l.tree("steering", func(dir string) error { return errors.Join(os.Remove(dir+"/box"), os.Symlink("/etc", dir+"/box")) })
	sealed := l.tree("sealed", func(dir string) error {
		return errors.Join(os.Symlink(secrets, dir+"/out"), os.WriteFile(dir+"/sh", nil, 0o777))
	})
	must(0, os.Chmod(sealed+"/sh", 0o777|fs.ModeSetuid))
	must(boxes.Ask(l.monitor, protocol.SealImage{Image: "steering"}))
	must(boxes.Ask(l.monitor, protocol.SealImage{Image: "sealed"}))
	if info := must(os.Stat(sealed + "/sh")); info.Mode() != 0o555 || info.Sys().(*syscall.Stat_t).Uid != 0 {
		t.Errorf("a sealed file has the mode %v", info.Mode())
	}

	for _, name := range []string{"..", "../../..", secrets, "open/.."} {
		refused(l, "cannot name an image", protocol.SealImage{Image: name})
		refused(l, "cannot name an image", protocol.RemoveImage{Image: name})
		refused(l, "cannot name an image", protocol.OpenInImage{Image: name, Name: "secret"})
	}
	for _, name := range []string{"link", "linked", "fifo"} {
		refused(l, "of the server's", protocol.SealImage{Image: name})
	}
	for name, why := range map[string]string{
		"open": "not been sealed", "link": "not been sealed", "linked": "not been sealed", "steering": "mount point", "none": "not exist",
	} {
		refused(l, why, protocol.Take{Kind: protocol.Kind{Image: name, Policy: protocol.DefaultPolicy}})
	}
	refused(l, "not been sealed", protocol.OpenInImage{Image: "linked", Name: "foreign"})
	for _, name := range []string{"out/secret", "../linked/foreign", l.secret} {
		refused(l, "open", protocol.OpenInImage{Image: "sealed", Name: name})
	}
	for _, name := range []string{"link", "linked", "sealed"} {
		must(boxes.Ask(l.monitor, protocol.RemoveImage{Image: name}))
	}
	if info, err := os.Stat(l.secret); err != nil || info.Mode() != 0o600 {
		t.Errorf("the secret is now %v, %v", info, err)
	}
}

func TestAReleasedSetupTakesItsStocksAndGivesNoBox(t *testing.T) {
	l := newLiar(t, nil)
	kind := protocol.Kind{Setup: protocol.FirstSetup, Policy: protocol.DefaultPolicy}
	must(boxes.Ask(l.monitor, protocol.Stock{Kind: kind, Keep: true}))
	must(boxes.Ask(l.monitor, protocol.Release{Handle: kind.Setup}))
	if ready := must(l.monitor.Count(false)).Ready; ready != 0 {
		t.Errorf("%d boxes are still ready", ready)
	}
	for _, kind.Setup = range []protocol.Handle{0, kind.Setup, must(boxes.Ask(l.monitor, protocol.LeaseUser{}))} {
		refused(l, "has been released, or is of another kind", protocol.Take{Kind: kind})
	}
}

func TestALyingServerGetsNoRootProcessAndNoWeakerFilter(t *testing.T) {
	l := newLiar(t, nil)
	for _, policy := range []string{protocol.DefaultPolicy, protocol.CompilePolicy} {
		for _, loopback := range []bool{false, true} {
			run := script(`grep -E '^(Uid|Gid|Groups|CapEff|NoNewPrivs|Seccomp):' /proc/self/status; chroot / true`)
			run.Take.Kind = protocol.Kind{Policy: policy, Loopback: loopback}
			ran, status := l.run(run)
			confined := regexp.MustCompile(`^Uid:(\t19\d{8}){4}\nGid:(\t19\d{8}){4}\nGroups:\s*CapEff:\t0+\nNoNewPrivs:\t1\nSeccomp:\t2\n$`)
			if !confined.MatchString(status) || ran.Result.Status != boxapi.ForbiddenSyscall {
				t.Errorf("%+v ended as %s with\n%s", run.Take.Kind, ran.Result.Status, status)
			}
		}
	}
	for _, policy := range []string{"", "workspace", "networked", "/etc/sandboxd/open.json"} {
		run := script("id")
		run.Take.Kind.Policy = policy
		refused(l, "no seccomp policy", run)
	}

	box := must(boxes.Ask(l.monitor, script("").Take))
	released := must(boxes.Ask(l.monitor, protocol.LeaseUser{}))
	must(boxes.Ask(l.monitor, protocol.Release{Handle: released}))
	for _, user := range []protocol.Handle{box, released, 1000, 1 << 32} {
		run := script("id")
		run.Take.User = user
		refused(l, "has been released, or is of another kind", run)
	}
	refused(l, "no network namespace", protocol.Listen{In: box, Port: 80})
	refused(l, "only after the run", protocol.Open{Box: box, Name: "a"})
	run := script("true")
	run.Box = box
	l.run(run)
	refused(l, "one program only", run)
	refused(l, "there is no request", protocol.Start{})
}

func TestTheMonitorEnforcesItsOwnMaximums(t *testing.T) {
	l := newLiar(t, func(plan *protocol.Plan) {
		plan.Ceiling, plan.Workspaces.MaxCount, plan.Workspaces.AllowRoot = script("").Program.Limits, 1, false
	})
	for why, lies := range map[string][]func(*protocol.Program){
		"ceiling": {
			func(p *protocol.Program) { p.Limits.CPU++ }, func(p *protocol.Program) { p.Limits.Wall++ },
			func(p *protocol.Program) { p.Limits.MemoryBytes++ }, func(p *protocol.Program) { p.Limits.Processes++ },
			func(p *protocol.Program) { p.Limits.OutputBytes++ }, func(p *protocol.Program) { p.Limits.DiskBytes++ },
		},
		"positive": {func(p *protocol.Program) { p.Limits.MemoryBytes = -1 }, func(p *protocol.Program) { p.Limits.Processes = 0 }},
		"CPUs":     {func(p *protocol.Program) { p.CPUs = []int{1023} }},
	} {
		for _, lie := range lies {
			run := script("true")
			lie(&run.Program)
			refused(l, why, run)
		}
	}

	must(boxes.Ask(l.monitor, protocol.MakeDisk{Disk: "a"}))
	fair := protocol.StartWorkspace{Disk: "a", SharedMemory: 1 << 30, Limits: l.plan.Workspaces.Max, CPUs: l.plan.RunCPUs}
	for _, lie := range []func(*protocol.StartWorkspace){
		func(w *protocol.StartWorkspace) { w.Superuser = true },
		func(w *protocol.StartWorkspace) { w.Limits.Memory++ },
		func(w *protocol.StartWorkspace) { w.Limits.Processes = 0 },
		func(w *protocol.StartWorkspace) { w.Boot = true },
	} {
		w := fair
		lie(&w)
		refused(l, "beyond the bounds", w)
	}
	must(boxes.Ask(l.monitor, fair))
	refused(l, "beyond the bounds", fair)
}

func TestALyingServerReachesNoOtherDisk(t *testing.T) {
	l := newLiar(t, nil)
	limits := l.plan.Workspaces.Max
	must(boxes.Ask(l.monitor, protocol.MakeDisk{Disk: "a"}))
	for _, name := range []string{"", ".", "..", "../private", "a/top", "/etc", "image-0"} {
		refused(l, "cannot name a disk", protocol.MakeDisk{Disk: name})
		refused(l, "cannot name a disk", protocol.RemoveDisk{Disk: name})
		refused(l, "cannot name a disk", protocol.ForkDisk{Disk: "b", From: name, Limits: limits})
	}
	start := protocol.StartWorkspace{Disk: "a", Limits: limits, SharedMemory: limits.Memory, CPUs: l.plan.RunCPUs}
	must(boxes.Ask(l.monitor, start))
	// Two mounts of one layer would corrupt it.
	refused(l, "in use", start)
	refused(l, "in use", protocol.RemoveDisk{Disk: "a"})
	refused(l, "exists", protocol.MakeDisk{Disk: "a"})
}

func TestALyingServerCannotInventACaller(t *testing.T) {
	dir := must(os.MkdirTemp("", "liar"))
	defer func() { _ = os.RemoveAll(dir) }()
	l := newLiar(t, func(plan *protocol.Plan) { plan.Socket = dir + "/daemon" })
	// Each of these shows root as its peer.
	daemons := must(net.ListenUnix("unix", &net.UnixAddr{Name: dir + "/daemon"}))
	services := must(net.ListenUnix("unix", &net.UnixAddr{Name: dir + "/service"}))
	toService := must(net.DialUnix("unix", nil, services.Addr().(*net.UnixAddr)))
	defer func() { _, _, _ = daemons.Close(), services.Close(), toService.Close() }()
	for _, caller := range []*os.File{nil, must(daemons.File()), must(toService.File())} {
		refused(l, "caller", protocol.InitNumbered{Box: protocol.NumberedBox{Caller: caller}})
		helper.CloseAll(caller)
	}
}

func TestTheOptionalPartsCanBeSwitchedOff(t *testing.T) {
	l := newLiar(t, func(plan *protocol.Plan) { plan.Numbered.MaxBoxes, plan.Workspaces.MaxCount = 0, 0 })
	refused(l, "there is no request", protocol.InitNumbered{})
	refused(l, "there is no request", protocol.RunNumbered{})
	refused(l, "beyond the bounds", protocol.StartWorkspace{Limits: l.plan.Workspaces.Max, CPUs: l.plan.RunCPUs})
}
