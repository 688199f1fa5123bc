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
}

// NumberedBox names a box, and who asks for it. Caller is the client's connection to the
// daemon's socket, from which the monitor reads the user itself.
type NumberedBox struct {
	Caller *os.File
	ID     int64
}

// InitNumbered makes or empties a box, FindNumbered returns its path, and
// CleanupNumbered removes it.
type (
	InitNumbered struct {
		wire.Returns[string]
		Box NumberedBox
	}
	FindNumbered struct {
		wire.Returns[string]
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
