package protocol

import (
	"os"
	"time"

	"github.com/sandboxd/sandboxd/isolate/boxapi"
	"github.com/sandboxd/sandboxd/sandboxd/internal/monitor/wire"
)

// NumberedPlan configures numbered boxes, which MaxBoxes 0 switches off.
type NumberedPlan struct {
	Root     string
	MaxBoxes int
	ShareNet bool
	// Quota is the default, and the most that a box can ask for.
	Quota Quota
}

// Quota bounds the files of a box.
type Quota struct{ Bytes, Inodes int64 }

// NumberedInfo describes a box.
type NumberedInfo struct {
	Path  string
	Quota Quota
}

// NumberedBox names a box, and who asks for it. Caller is the client's connection to the
// daemon's socket, from which the monitor reads the user itself.
type NumberedBox struct {
	Caller *os.File
	ID     int64
}

// InitNumbered makes or empties a box, FindNumbered describes it, and
// CleanupNumbered removes it.
type (
	InitNumbered struct {
		wire.Returns[NumberedInfo]
		Box NumberedBox
		// A field that is zero takes the plan's.
		Quota Quota
	}
	FindNumbered struct {
		wire.Returns[NumberedInfo]
		Box NumberedBox
	}
	CleanupNumbered struct {
		wire.Returns[wire.None]
		Box NumberedBox
	}
)

// RunNumbered runs a program in a numbered box. The other fields are those of api.BoxRun.
type RunNumbered struct {
	wire.Returns[boxapi.Result]
	Box     NumberedBox
	Program Program
	Mounts  []Mount

	Dir, Stdin, Stdout, Stderr                 string
	StderrToStdout, ShareNet, KeepSpecialFiles bool
	AddressSpace, FileSize, OpenFiles          int64
	KillAfterCPU                               time.Duration
}

// Mount is an api.BoxMount with its source, which the caller must have access to.
type Mount struct {
	Type, Target                string
	Source                      *os.File
	Writable, NoExec, Recursive bool
}
