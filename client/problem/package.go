package problem

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/sandboxd/sandboxd/client"
	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/client/problem/internal/kattis"
	"github.com/sandboxd/sandboxd/client/problem/internal/model"
	"github.com/sandboxd/sandboxd/client/problem/internal/tree"
)

// Errors for errors.Is.
var (
	// ErrInvalid matches every error that the package or the solution is to blame for.
	ErrInvalid = errors.New("invalid problem package or solution")
	// ErrUnsupported matches a package that may be valid, but asks for more than is offered.
	ErrUnsupported = model.ErrUnsupported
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

// The formats of assignments, of plain folders and of Kattis packages, whose problem_format_version they are.
// Any other is named after its judge, such as "polygon".
const (
	FormatAssignment Format = "assignment"
	FormatPlain      Format = "plain"
	FormatLegacy     Format = "legacy"
	FormatLegacyICPC Format = "legacy-icpc"
	Format2023Draft  Format = "2023-07-draft"
	Format2025       Format = "2025-09"
)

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
	// Image may be set to the image in which test data is generated and solutions are judged.
	// It starts as the one that the package names, if any.
	Image string
	// Cache may be set to a folder that remembers which stored files the package's generators
	// have made, so that they do not run again while the daemon has those.
	Cache string
	// OnWarning, if set, is called once for what is found only after Open: that CPython
	// stands in for PyPy.
	OnWarning func(warning string)

	tree  *tree.Tree
	model *model.Problem

	warnOfCPython sync.Once
}

// Submission is a solution that comes with a package.
type Submission struct {
	// Name is its path below submissions/, such as "accepted/sum.cpp".
	Name     string
	Expect   Expectation
	Solution Solution
}

// Open reads the folder or zip file at path. Test data is read later, by Problem.
func Open(path string) (*Package, error) { return OpenAs(path, "") }

// HomeJudge is the system that a package in a Kattis format was written for. The two differ
// in how they score groups, and in what an interactor sees of a solution that crashes.
type HomeJudge string

// The home judges. If it is empty, the package's files decide.
const (
	Kattis   HomeJudge = "kattis"
	DOMjudge HomeJudge = "domjudge"
)

// OpenAs is Open for a package whose home judge is known. Other formats ignore home.
func OpenAs(path string, home HomeJudge) (*Package, error) {
	if home != "" && home != Kattis && home != DOMjudge {
		return nil, fmt.Errorf("the home judge is %q, not %q or %q", home, Kattis, DOMjudge)
	}
	t, err := tree.Open(path)
	if err != nil {
		return nil, invalidf("open problem %s: %w", path, err)
	}
	m, err := readModel(t.Root, kattis.Judge(home))
	if err != nil {
		_ = t.Close()
		return nil, invalidf("read problem %s: %w", path, err)
	}
	m.Title, m.Spec.Name = cmp.Or(m.Title, t.Name), cmp.Or(m.Spec.Name, m.Title, t.Name)
	p := &Package{
		Name: m.Title, Format: Format(m.Format), Scoring: m.Scoring, Warnings: m.Warnings,
		TimeLimit: m.Spec.Limits.CPU.Std(), Image: m.Spec.Image, tree: t, model: m,
	}
	for _, s := range m.Submissions {
		p.Submissions = append(p.Submissions, ownSubmission(s))
	}
	// The accepted ones come first.
	rank := func(s Submission) string { return strings.TrimPrefix(s.Expect.folder, "accepted") }
	slices.SortStableFunc(p.Submissions, func(a, b Submission) int { return cmp.Compare(rank(a), rank(b)) })
	return p, nil
}

func ownSubmission(s model.Submission) Submission {
	own := Submission{Name: s.Name, Expect: Expectation{folder: s.Label}, Solution: solutionOf(s.Program)}
	own.Solution.runAllTests = true
	for _, r := range s.Rules {
		r.Permitted, r.Required = cmp.Or(r.Permitted, model.AnyOutcome), cmp.Or(r.Required, model.AnyOutcome)
		own.Expect.rules = append(own.Expect.rules, r)
		own.Solution.showHidden = own.Solution.showHidden || r.Message != ""
	}
	return own
}

// Close releases the folder or zip file.
func (p *Package) Close() error {
	if p.model.Archive != nil {
		return errors.Join(p.model.Archive.Close(), p.tree.Close())
	}
	return p.tree.Close()
}

// invalidError makes an error match ErrInvalid without changing its words.
type invalidError struct{ error }

func (e invalidError) Unwrap() []error { return []error{e.error, ErrInvalid} }

func invalidf(format string, args ...any) error { return invalidError{fmt.Errorf(format, args...)} }
