package isolatecli

import (
	"context"
	"os"
	"os/signal"
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"
)

// reaction is what a signal does to a run.
type reaction int

const (
	// dies is the kernel's default. The meta file stays empty, and the daemon ends the run.
	dies reaction = iota
	// untouched signals end no process, or cannot be caught.
	untouched
	ignored
	// interrupts stops the run as SG, and fatal as XX.
	interrupts
	fatal
)

const lastSignal = 64

func reactionTo(sig syscall.Signal) reaction {
	switch sig {
	case unix.SIGHUP, unix.SIGINT, unix.SIGQUIT, unix.SIGTERM:
		return interrupts
	case unix.SIGILL, unix.SIGABRT, unix.SIGFPE, unix.SIGSEGV, unix.SIGBUS:
		return fatal
	case unix.SIGPIPE, unix.SIGUSR1, unix.SIGUSR2, unix.SIGTTOU:
		return ignored
	case unix.SIGKILL, unix.SIGSTOP, unix.SIGTSTP, unix.SIGTTIN, unix.SIGCONT, unix.SIGCHLD, unix.SIGURG, unix.SIGWINCH:
		return untouched
	}
	return dies
}

// interrupt is the signal that ended a context.
type interrupt syscall.Signal

func (i interrupt) Error() string { return syscall.Signal(i).String() }

// handleSignals returns a context that a signal can end. As in isolate, only a run
// catches any. The handlers stay until the exit, since Piston sends SIGABRT again for
// each further piece of output.
func handleSignals(o *options) context.Context {
	caught := make(chan os.Signal, 1)
	for sig := syscall.Signal(1); sig <= lastSignal; sig++ {
		r := reactionTo(sig)
		if sig == unix.SIGALRM && (o.cpu > 0 || o.wall > 0) {
			r = ignored // isolate takes it for a tick of its own timer
		}
		switch {
		case r == untouched:
		case r == dies || o.command != "run":
			restoreDefault(sig)
		case r == ignored:
			signal.Ignore(sig)
		default:
			signal.Notify(caught, sig)
		}
	}
	ctx, cancel := context.WithCancelCause(context.Background())
	go func() { cancel(interrupt((<-caught).(syscall.Signal))) }()
	return ctx
}

// restoreDefault takes a signal from Go's runtime, which would drop it or print every
// goroutine. Package signal has no way to do that.
func restoreDefault(sig syscall.Signal) {
	if signal.Ignored(sig) { // as under nohup
		return
	}
	var action [4]uint64 // a struct sigaction of zeros asks for the default
	// It fails only for a signal that cannot be caught.
	_, _, _ = unix.RawSyscall6(unix.SYS_RT_SIGACTION, uintptr(sig), uintptr(unsafe.Pointer(&action)), 0, lastSignal/8, 0, 0)
}
