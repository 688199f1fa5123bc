package problem

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"
	"time"

	"github.com/sandboxd/sandboxd/client"
	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/client/problem/internal/tree"
)

// Errors for errors.Is.
var (
	// ErrInvalid matches every error that the package or the solution is to blame for.
	ErrInvalid = errors.New("invalid problem package or solution")
	// ErrUnsupported matches a package that may be valid, but asks for more than is offered.
	ErrUnsupported = errors.New("not supported")
	// ErrLanguageUnavailable says that the daemon lacks a program's language.
	ErrLanguageUnavailable = errors.New("language not available")
)

// Daemon is what a Package needs of a *client.Client.
type Daemon interface {
	Status(ctx context.Context) (*api.HostStatus, error)
	Languages(ctx context.Context) ([]api.Language, error)
	Stat(ctx context.Context, id api.FileID) (api.File, error)
	Upload(ctx context.Context, r io.Reader) (api.File, error)
	Judge(ctx context.Context, s api.Submission, options ...client.SubmitOption) (*api.Report, error)
}

// Format is the layout of a package.
type Format string

// The formats. All but FormatPlain are values of problem_format_version.
const (
	FormatPlain      Format = "plain"
	FormatLegacy     Format = "legacy"
	FormatLegacyICPC Format = "legacy-icpc"
	Format2023Draft  Format = "2023-07-draft"
	Format2025       Format = "2025-09"
)

func (f Format) current() bool { return f == Format2023Draft || f == Format2025 }

// Package is an open problem package. Its methods are safe for concurrent use.
type Package struct {
	// Name is the problem's title, or else the name of its folder.
	Name   string
	Format Format
	// Scoring says that submissions get points as well as a verdict.
	Scoring bool
	// Warnings say what was left out or cannot be honoured.
	Warnings []string
	// TimeLimit is zero where it is to be derived: see DeriveTimeLimit.
	TimeLimit time.Duration
	// Submissions are the package's own solutions, the accepted ones first.
	Submissions []Submission
	// Verbatim may be set to send test data byte for byte. Otherwise text gets
	// UTF-8 without a byte-order mark, LF line ends and a final newline.
	Verbatim bool
	// Python may be set to choose between PyPy and CPython.
	Python Python
	// OnWarning, if set, is called once for what is found only after Open: that CPython
	// stands in for PyPy.
	OnWarning func(warning string)

	tree          *tree.Tree
	config        config
	tests         []testCase
	groups        []api.Group
	stopOnFailure bool
	validator     *Solution
	// include holds the files of each folder in include/.
	include map[string]map[string][]byte
	// programBytes and argCount are what has been spent of the bounds on a package.
	programBytes api.Size
	argCount     int

	warnOfCPython sync.Once
}

// Submission is a solution that comes with a package.
type Submission struct {
	// Name is its path below submissions/, such as "accepted/sum.cpp".
	Name     string
	Expect   Expectation
	Solution Solution
}

// testCase is an api.Test whose content has not been read yet.
type testCase struct {
	api.Test
	input, answer, files *tree.Node
}

// Open reads the folder or zip file at path. Test data is read later, by Problem.
func Open(path string) (*Package, error) {
	t, err := tree.Open(path)
	if err != nil {
		return nil, invalidf("open problem %s: %w", path, err)
	}
	p := &Package{Name: t.Name, tree: t}
	if err := p.read(); err != nil {
		_ = t.Close()
		return nil, invalidf("read problem %s: %w", path, err)
	}
	return p, nil
}

// Close releases the folder or zip file.
func (p *Package) Close() error { return p.tree.Close() }

func (p *Package) warn(format string, args ...any) {
	if w := fmt.Sprintf(format, args...); !slices.Contains(p.Warnings, w) {
		p.Warnings = append(p.Warnings, w)
	}
}

// invalidError makes an error match ErrInvalid without changing its words.
type invalidError struct{ error }

func (e invalidError) Unwrap() []error { return []error{e.error, ErrInvalid} }

func invalidf(format string, args ...any) error { return invalidError{fmt.Errorf(format, args...)} }

func unsupported(where, what string) error {
	return fmt.Errorf("%s: %s: %w", where, what, ErrUnsupported)
}
