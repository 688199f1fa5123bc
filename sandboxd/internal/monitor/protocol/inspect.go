package protocol

import "github.com/sandboxd/sandboxd/sandboxd/internal/monitor/wire"

// Sleepers asks for a box's threads if its program runs and all of them are asleep.
// Otherwise there are none. Two equal answers show that no thread ran between them.
type Sleepers struct {
	wire.Returns[[]Sleeper]
	Box Handle
}

// Sleeper is a thread, with the number of times that it has left a CPU.
type Sleeper struct {
	ID       int
	Switches uint64
}

// Waits asks what each thread of a box waits for, up to the first that runs.
type Waits struct {
	wire.Returns[[]Wait]
	Box Handle
	// Timers also looks for timers that could send a signal.
	Timers bool
}

// WaitKind is what a thread waits for.
type WaitKind int

// The kinds of wait.
const (
	// Running is no wait at all, or a thread that is gone.
	Running WaitKind = iota
	// Other is a system call that is not decoded.
	Other
	// Sibling waits for another thread or process of its box.
	Sibling
	// Descriptors waits for those that Wait lists. With none listed, it is a plain sleep.
	Descriptors
	// Unlisted waits for descriptors that are too many, or could not be read.
	Unlisted
)

// Wait describes the system call that a thread is blocked in.
type Wait struct {
	Kind        WaitKind
	Read, Write []Target
	// Timed says that the call has a time-out, and Signalled that a timer could interrupt it.
	Timed, Signalled bool
}

// Target is what a descriptor leads to.
type Target struct {
	// Name is as in /proc, such as "pipe:[1234]".
	Name string
	// Standard says that it is the standard input or output of the box's first process.
	Standard bool
}

// Holds asks whether a box has one end of a pipe open, under any number. FD is tried first.
type Holds struct {
	wire.Returns[Hold]
	Box      Handle
	Pipe     string
	FD       int
	WriteEnd bool
}

// Hold answers Holds.
type Hold int

// What can be known of a pipe's end.
const (
	Unknown Hold = iota
	Held
	Released
)
