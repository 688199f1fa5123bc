package terminal

import (
	"cmp"
	"context"
	"crypto/rand"
	"strings"
	"sync"
	"time"

	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/sandboxd/internal/run/workspace"
)

const (
	// idLength is in characters of five random bits each.
	idLength = 10
	// A terminal holds inputChunks of up to inputChunkBytes that its program has not read.
	inputChunks     = 64
	inputChunkBytes = 4 << 10
)

// terminal is a program on a terminal, which the daemon reads whether or not anybody watches.
type terminal struct {
	id, name string
	// kind is its TERM.
	kind    string
	created time.Time
	process *workspace.Process
	output  *output
	input   chan []byte
	// life ends with a hang-up, the workspace or the program. done is closed when all is over.
	life   context.Context
	hangUp context.CancelCauseFunc
	done   chan struct{}

	mu        sync.Mutex
	recording *recording
	finished  bool
}

func newTerminal(ctx context.Context, spec *api.TerminalSpec) *terminal {
	t := &terminal{
		id: strings.ToLower(rand.Text()[:idLength]), name: spec.Name, kind: spec.Env["TERM"], created: time.Now().UTC(),
		output: newOutput(api.TerminalSize{Rows: cmp.Or(spec.Size.Rows, 24), Columns: cmp.Or(spec.Size.Columns, 80)}),
		input:  make(chan []byte, inputChunks), done: make(chan struct{}),
	}
	t.life, t.hangUp = context.WithCancelCause(ctx)
	return t
}

func (t *terminal) describe() api.Terminal {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.describeLocked()
}

func (t *terminal) describeLocked() api.Terminal {
	d := api.Terminal{
		ID: t.id, Name: t.name, State: api.TerminalRunning, Size: t.output.currentSize(), Viewers: t.output.watchers(), CreatedAt: t.created,
	}
	if t.recording != nil {
		d.Recording = new(t.recording.Recording)
	}
	return d
}

func (t *terminal) attach(readOnly bool) (*Viewer, error) {
	reader, err := t.output.newReader()
	if err != nil {
		return nil, err
	}
	return &Viewer{reader: reader, terminal: t, readOnly: readOnly}, nil
}

// record starts a recording, unless there is one.
func (t *terminal) record(in *folder) (err error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.finished {
		return hasEnded(t.id)
	} else if t.recording == nil {
		t.recording, err = in.create(t.describeLocked(), t.kind)
	}
	return err
}

// Write takes the program's output. It is recorded before anybody sees it.
func (t *terminal) Write(p []byte) (int, error) {
	t.mu.Lock()
	if t.recording != nil {
		t.recording.output(p)
	}
	t.mu.Unlock()
	t.output.write(t.life, p)
	return len(p), nil
}

func (t *terminal) resize(size api.TerminalSize) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.finished || size.Rows == 0 || size.Columns == 0 || size == t.output.currentSize() {
		return nil
	}
	if t.recording != nil {
		t.recording.resize(size)
	}
	t.output.resize(size)
	return t.process.Resize(size)
}

// feed does the waiting for a program that does not read, so that a viewer can always leave.
func (t *terminal) feed() {
	for {
		select {
		case data := <-t.input:
			_, _ = t.process.Stdin().Write(data) // It fails only once the program has ended.
		case <-t.life.Done():
			return
		}
	}
}

// finish completes the recording, and returns the terminal's last description.
func (t *terminal) finish(result api.CommandResult) api.Terminal {
	t.hangUp(nil)
	t.mu.Lock()
	defer t.mu.Unlock()
	t.finished = true
	result.Traffic = nil // It is the whole workspace's, and can be large.
	last := t.describeLocked()
	last.State, last.Viewers, last.Result = api.TerminalEnded, 0, &result
	if t.recording != nil {
		last = t.recording.close(last)
	}
	return last
}
