// Package model is a problem as every format's reader describes it.
//
//	func Read(root *tree.Node) (*model.Problem, error) {
//		p := &model.Problem{Format: "cms"}
//		p.Spec.Limits.CPU = api.Duration(time.Second)
//		p.Tests = append(p.Tests, model.Test{Input: model.Data{File: in}, Answer: model.Data{File: out}})
//		return p, nil
//	}
//
// A reader looks only at files. Package problem sends the model to a daemon.
package model

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/client/problem/internal/tree"
)

// ErrUnsupported matches a package that may be valid, but asks for more than is offered.
var ErrUnsupported = errors.New("not supported")

// Unsupported refuses a feature by name.
func Unsupported(where, what string) error {
	return fmt.Errorf("%s: %s: %w", where, what, ErrUnsupported)
}

// Problem is a package whose test data has not been read yet.
type Problem struct {
	// Title is for people. It defaults to the folder's name, and Spec.Name defaults to it.
	Title, Format string
	// Scoring says that submissions get points as well as a verdict.
	Scoring bool
	// Warnings say what was left out or cannot be honoured, and Unchecked what only verifying leaves out.
	Warnings, Unchecked []string

	// Spec is the request, but for its tests, its grader and the sources of its programs.
	// Limits.CPU is zero where it is to be derived.
	Spec api.Problem
	// Defaults fill the limits that Spec leaves open, up to the daemon's maximums.
	// CheckerDefaults do so for the checker and the interactor.
	Defaults, CheckerDefaults api.Limits
	Tests                     []Test
	// These are the sources of Spec's programs of the same names.
	Checker, Interactor, Scorer *Program

	// UnitFiles are the files of Spec.UnitTests by suite. Those of every suite have no name.
	UnitFiles map[string]*Program
	// Language, if set, is that of a solution that names none.
	Language string

	// Graders are by a language's id or alias, or "default". With NeedsGrader, a
	// language that has none is refused.
	Graders     map[string]Grader
	NeedsGrader bool
	// Languages, if set, are the only ones allowed. CodeLimit bounds a solution's size.
	Languages []string
	CodeLimit api.Size
	// TimeRates and MemoryRates multiply the limits of a solution, by its language as in Graders.
	TimeRates, MemoryRates map[string]float64
	// PyPy says that the home judge runs Python 3 on PyPy.
	PyPy bool

	InputValidators []InputValidator
	Timing          Timing
	// Submissions are the package's own solutions.
	Submissions []Submission

	// Archive, if set, holds test data, and is closed with the package.
	Archive *tree.Tree

	// programBytes is what has been spent of the bound on a package's programs.
	programBytes api.Size
}

// Warn adds a warning, once.
func (p *Problem) Warn(format string, args ...any) {
	if w := fmt.Sprintf(format, args...); !slices.Contains(p.Warnings, w) {
		p.Warnings = append(p.Warnings, w)
	}
}

// Test is an api.Test whose content has not been read yet.
type Test struct {
	api.Test
	Input, Answer Data
	// Files is a folder whose files the solution gets.
	Files *tree.Node
	// FilesWritable lets it change them.
	FilesWritable bool
}

// Data is a test's input or answer: a file, or else what a command makes, or else Text.
type Data struct {
	File *tree.Node
	Made *Command
	Text []byte
	// Binary keeps the bytes as they are, even if they look like text.
	Binary bool
}

// Command makes test data in a box. Commands that differ only in Stderr, OutputFiles and Trim share one run.
type Command struct {
	Program *Program
	Args    []string
	Stdin   Data
	// Stderr takes the data from standard error, not standard output.
	Stderr bool
	// InputFile names a file that takes the place of standard input.
	InputFile string
	// OutputFiles take the data from the first of these files that the program leaves.
	OutputFiles []string
	// Trim drops the white space that a well-formed Polygon test cannot have.
	Trim bool
	// Peer is a program that it talks with over its standard streams.
	Peer *Program
}

// Grader is the problem's part of a solution in one language.
type Grader struct {
	Files map[string][]byte
	// These are as in api.Grader.
	Main, SourceName string
	CompileArgs      []string
	// Forks says that it starts processes, which some languages' own policy does not allow.
	Forks bool
}

// InputValidator checks that inputs keep to the problem's constraints. It reads one on standard input.
type InputValidator struct {
	Program *Program
	// Valid is its exit code for a valid input.
	Valid int
	// Args are its arguments, by the test's name.
	Args map[string][]string
}

// Timing is how the time limit is to relate to the package's solutions.
type Timing struct {
	// Accepted is how many times the slowest accepted test the limit is to be, and TimedOut
	// how many times the limit a solution that times out is to need. Zero asks for nothing.
	Accepted, TimedOut float64
	// AcceptedBinds and TimedOutBinds make a broken margin an error. Otherwise it is a warning.
	AcceptedBinds, TimedOutBinds bool
	// Resolution is what a derived limit is a multiple of.
	Resolution time.Duration
}

// Submission is a solution that comes with a package.
type Submission struct {
	// Name is its path, and Label what the package calls its kind, such as "accepted".
	Name, Label string
	Program     *Program
	// Rules all have to hold.
	Rules []Rule
}
