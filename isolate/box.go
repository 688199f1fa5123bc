package isolate

import (
	"errors"
	"fmt"
	"math"
	"os"
	"slices"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"github.com/sandboxd/sandboxd/cgroups"
)

// patience is how long the kernel gets for what normally takes a millisecond,
// before the box counts as broken.
const patience = 30 * time.Second

// Box is the namespaces, file system and cgroup of one run. Call Run once, Open
// for the files to keep, then Close. Only Threads may be called concurrently.
type Box struct {
	pool    *Pool
	kind    Kind
	group   cgroups.Group
	poller  *poller
	control channel
	// The working directory and init's pidfd.
	dir, init int
	lent
	// The program writes to files if useFiles is set, and otherwise to the streams.
	stdout, stderr stream
	files          outputFiles
	useFiles       bool
	// null is an assembled root's null device, kept since the root may be closed before Run.
	null int

	user        *User
	used, ended bool
	// tainted says that the program may have left something in the lent namespaces.
	tainted bool
	// collectable is how many more bytes Open hands out.
	collectable int64

	// mu keeps other goroutines from using the box once it is being closed.
	mu     sync.Mutex
	closed bool
}

func (p *Pool) newBox(kind Kind) (*Box, error) {
	if err := p.admit(kind); err != nil {
		return nil, err
	}
	defer p.timed(PhaseBuild, time.Now())
	b := &Box{
		pool: p, kind: kind, control: -1, dir: -1, init: -1, lent: lent{-1, -1}, null: -1,
		stdout: stream{read: -1, write: -1}, stderr: stream{read: -1, write: -1},
	}
	if err := b.build(); err != nil {
		defer p.boxes.Done()
		return nil, fmt.Errorf("build a box: %w", errors.Join(err, b.tearDown()))
	}
	p.active.Add(1)
	return b, nil
}

func (b *Box) build() (err error) {
	if b.poller, err = newPoller(); err != nil {
		return err
	}
	if root := b.kind.Root; root.Assembled() {
		if b.null, err = unix.FcntlInt(root.Null().Fd(), unix.F_DUPFD_CLOEXEC, 0); err != nil {
			return os.NewSyscallError("fcntl", err)
		}
	}
	if b.group, err = b.pool.cfg.Cgroups.New(); err != nil {
		return err
	}
	if err := b.requestInit(); err != nil {
		return err
	}
	if err := errors.Join(b.poller.add(int(b.control)), b.files.open()); err != nil {
		return err
	}
	if ready, err := b.poller.wait(time.Now().Add(patience)); err != nil {
		return err
	} else if len(ready) == 0 {
		return fmt.Errorf("init was not ready within %v", patience)
	}
	_, fds, err := b.control.receive(4)
	if err != nil {
		return fmt.Errorf("init: %w", err)
	}
	b.dir, b.init, b.lent = fds[0], fds[1], lent{fds[2], fds[3]}
	if b.kind.Loopback {
		return b.raiseLoopback()
	}
	return nil
}

func (b *Box) requestInit() error {
	entry := b.group.Entry()
	cgroup := entry.Tasks
	if entry.Dir >= 0 {
		cgroup = []int{entry.Dir}
	}
	plan, buffer := b.pool.blueprint(b.kind), b.pool.buffers.Get().(*outputBuffer)
	defer b.pool.buffers.Put(buffer)
	message, err := plan.encode(buffer, len(cgroup), entry.Dir >= 0)
	if err != nil {
		return err
	}
	ours, theirs, err := newChannel()
	if err != nil {
		return err
	}
	b.control = ours
	defer closeAll(theirs)
	namespaces, err := b.chooseNamespaces() // init hands them back with its report
	if err != nil {
		return err
	}
	defer namespaces.close()
	fds := append([]int{theirs, int(b.kind.Root.Namespace().Fd())}, cgroup...)
	fds = slices.DeleteFunc(append(fds, namespaces.network, namespaces.ipc), func(fd int) bool { return fd < 0 })
	return b.pool.templates.next().Send(func(socket *os.File) error { return channel(socket.Fd()).send(message, fds...) })
}

func (b *Box) chooseNamespaces() (lent, error) {
	if b.kind.Loopback {
		return lent{-1, -1}, nil
	}
	if !b.kind.HostNetwork {
		return b.pool.idle.borrow(), nil
	}
	path := "/proc/self/ns/net"
	if b.kind.Network != nil {
		path = fmt.Sprint("/proc/self/fd/", b.kind.Network.Fd())
	}
	fd, err := unix.Open(path, unix.O_RDONLY|unix.O_CLOEXEC, 0)
	if err != nil {
		return lent{-1, -1}, fmt.Errorf("open the host's network namespace: %w", err)
	}
	return lent{fd, -1}, nil
}

// Threads lists the program's live threads by their ids on the host. Before the
// program starts there is one, asleep; after it ends there are none.
func (b *Box) Threads() ([]int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.closed {
		return nil, nil
	}
	return b.group.Threads()
}

// stop asks init to end the run.
func (b *Box) stop() { b.stopForCPU(math.MaxInt64) }

// stopForCPU asks init to end the run if the program itself caused the excess.
func (b *Box) stopForCPU(excess time.Duration) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if !b.closed {
		// This fails only if init is gone or already ending the run.
		_ = unix.Send(int(b.control), encodeStop(excess), unix.MSG_DONTWAIT|unix.MSG_NOSIGNAL)
	}
}

// Close tears the box down in the background. Further calls do nothing.
func (b *Box) Close() {
	b.mu.Lock()
	again := b.closed
	b.closed = true
	b.mu.Unlock()
	if again {
		return
	}
	p := b.pool
	p.teardowns <- struct{}{}
	go func() {
		defer p.boxes.Done()
		defer p.timed(PhaseTeardown, time.Now())
		if err := b.tearDown(); err != nil {
			p.cfg.Log.Error("tear down a box", "error", err)
		}
		p.active.Add(-1)
		<-p.teardowns
	}()
}

// tearDown undoes as much as was built. The UID and the lent namespaces are
// used again only when nothing of the box is known to be left.
func (b *Box) tearDown() error {
	closeAll(b.dir, b.null)
	err := b.endInit()
	closeAll(int(b.control), b.init)
	b.stdout.close()
	b.stderr.close()
	b.files.close()
	if b.poller != nil {
		b.poller.close()
	}
	if b.group != nil {
		err = errors.Join(err, b.group.Remove())
	}
	if err == nil && b.user != nil {
		b.user.leaveBox()
	}
	if err == nil && b.network >= 0 && !b.tainted && !b.kind.HostNetwork && !b.kind.Loopback {
		b.pool.idle.giveBack(b.lent)
	} else {
		closeAll(b.network, b.ipc)
	}
	return err
}

// endInit returns once init has exited, which the kernel holds back until it is
// the last process in its PID namespace.
func (b *Box) endInit() error {
	if b.init < 0 {
		return nil // no program has started, and init exits on EOF
	}
	if err := unix.PidfdSendSignal(b.init, unix.SIGKILL, nil, 0); err != nil && err != unix.ESRCH {
		return os.NewSyscallError("kill init", err)
	}
	err := errors.Join(b.poller.remove(int(b.control)), b.stdout.unwatch(b.poller), b.stderr.unwatch(b.poller), b.poller.add(b.init))
	if err != nil {
		return err
	}
	if ready, err := b.poller.wait(time.Now().Add(patience)); err != nil || len(ready) > 0 {
		return err
	}
	return fmt.Errorf("the box's processes did not end within %v", patience)
}
