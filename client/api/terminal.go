package api

import (
	"errors"
	"time"
)

// The bounds on lasting terminals.
const (
	// MaxTerminals bounds those that run in one workspace. Past KeptTerminals, opening
	// one hangs up on the oldest that has neither a name nor a viewer.
	MaxTerminals  = 32
	KeptTerminals = 16
	// MaxViewers bounds the connections to one terminal.
	MaxViewers = 16
	// ScrollbackBytes is the most output that a new viewer is shown from before it came.
	ScrollbackBytes = 256 << 10
	// MaxRecordingBytes bounds one recording. The other two bound all of a workspace's.
	MaxRecordingBytes = 16 * MiB
	MaxRecordedBytes  = 64 * MiB
	MaxRecordings     = 100
)

// CheckTerminalName accepts what may be the name or the id of a terminal.
func CheckTerminalName(name string) error {
	if !namePattern.MatchString(name) {
		return errors.New(`must be 1 to 64 ASCII letters, digits, "_", "." and "-", and start with a letter or digit`)
	}
	return nil
}

// TerminalSpec asks for a terminal in a workspace that outlasts its connections. No field is required.
type TerminalSpec struct {
	// Name can stand for the id. No two running terminals of a workspace have the same.
	Name string `json:"name,omitempty"`
	// Reuse takes the running terminal called Name, if there is one, in place of a refusal.
	// Of the other fields only Record then applies.
	Reuse bool `json:"reuse,omitzero"`
	// Argv, Env, Dir and Timeout are as in a Command with a terminal.
	Argv    []string          `json:"argv,omitempty"`
	Env     map[string]string `json:"env,omitempty"`
	Dir     string            `json:"dir,omitempty"`
	Timeout Duration          `json:"timeout_ms,omitzero"`
	// Size has 24 rows and 80 columns where it is zero.
	Size TerminalSize `json:"size,omitzero"`
	// Record has the daemon record the output from now on, with or without viewers.
	Record bool `json:"record,omitzero"`
}

// TerminalState says whether a terminal takes viewers.
type TerminalState string

// The states of a terminal. One that has ended is known for as long as it has a recording.
const (
	TerminalRunning TerminalState = "running"
	TerminalEnded   TerminalState = "ended"
)

// Terminal describes a lasting terminal.
type Terminal struct {
	ID        string        `json:"id"`
	Name      string        `json:"name,omitempty"`
	State     TerminalState `json:"state"`
	Size      TerminalSize  `json:"size"`
	Viewers   int           `json:"viewers"`
	CreatedAt time.Time     `json:"created_at"`
	Recording *Recording    `json:"recording,omitempty"`
	// Result is set once the terminal has ended, unless the daemon crashed.
	Result *CommandResult `json:"result,omitempty"`
}

// Recording describes the daemon's recording of a terminal.
type Recording struct {
	Size Size `json:"size_bytes"`
	// Stopped says why the recording stopped before its terminal did. Its last
	// event is then a marker with the same words, if the disk had room for it.
	Stopped string `json:"stopped,omitempty"`
}

// TerminalList holds a workspace's terminals, oldest first.
type TerminalList struct {
	Terminals []Terminal `json:"terminals"`
}
