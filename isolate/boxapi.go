package isolate

import (
	"os"
	"time"

	"github.com/sandboxd/sandboxd/isolate/boxapi"
)

// Package boxapi documents these types.
type (
	Descriptor = boxapi.Descriptor
	File       = boxapi.File
	FileError  = boxapi.FileError
	Limits     = boxapi.Limits
	Phase      = boxapi.Phase
	Result     = boxapi.Result
	Status     = boxapi.Status
	Switches   = boxapi.Switches
)

// Package boxapi documents these constants.
const (
	Cancelled        = boxapi.Cancelled
	ForbiddenSyscall = boxapi.ForbiddenSyscall
	MemoryLimit      = boxapi.MemoryLimit
	OutputLimit      = boxapi.OutputLimit
	TimeLimit        = boxapi.TimeLimit
	WallLimit        = boxapi.WallLimit
	RuntimeError     = boxapi.RuntimeError
	OK               = boxapi.OK
	PhaseBuild       = boxapi.PhaseBuild
	PhaseTake        = boxapi.PhaseTake
	PhasePrepare     = boxapi.PhasePrepare
	PhaseStart       = boxapi.PhaseStart
	PhaseProgram     = boxapi.PhaseProgram
	PhaseReport      = boxapi.PhaseReport
	PhaseTeardown    = boxapi.PhaseTeardown
	OutputSlack      = boxapi.OutputSlack
	UnlimitedStack   = boxapi.UnlimitedStack
)

// CheckName is [boxapi.CheckName].
func CheckName(name string) error { return boxapi.CheckName(name) }

// DefaultEnv is [boxapi.DefaultEnv].
func DefaultEnv() []string { return boxapi.DefaultEnv() }

// MemoryFile is [boxapi.MemoryFile].
func MemoryFile(content []byte) (*os.File, error) { return boxapi.MemoryFile(content) }

// Now is [boxapi.Now].
func Now() time.Duration { return boxapi.Now() }

// Phases is [boxapi.Phases].
func Phases() []Phase { return boxapi.Phases() }
