package view

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/client/internal/cli/term"
)

// Outcome says whether a package's own submission did what the package expects.
type Outcome string

// The outcomes.
const (
	AsExpected Outcome = "ok"
	Unexpected Outcome = "failed"
	Skipped    Outcome = "skipped"
)

// Row is one submission of a package. Report is nil if it was not judged.
type Row struct {
	Name    string      `json:"name"`
	Outcome Outcome     `json:"outcome"`
	Why     string      `json:"why,omitempty"`
	Report  *api.Report `json:"report,omitempty"`
}

const (
	// blockTests is how many marks stand together, to be counted by eye.
	blockTests  = 10
	timeColumns = len("999.9ms")
	// besideName is what the outcome and the time take, with their gaps.
	besideName = 2 + len(Skipped) + 2 + timeColumns + 2
	legend     = ". accepted  p partial  W wrong answer  T time limit  Z wall limit  M memory limit  " +
		"R runtime error  O output limit  F forbidden call  J judge error  ! internal error  - skipped"
)

// Grid shows submissions by tests, a row at a time. A row of more tests than
// fit goes on below, in the same columns.
type Grid struct {
	view                        View
	tests, nameColumns, perLine int
}

// Grid lays out a grid for the named submissions.
func (v View) Grid(names []string, tests int) Grid {
	g := Grid{view: v, tests: tests, nameColumns: len("submission")}
	for _, name := range names {
		g.nameColumns = max(g.nameColumns, term.Width(g.name(name)))
	}
	room := cmp.Or(v.Columns, plainColumns) - g.nameColumns - besideName
	// The last number of the header may be longer than the marks below it.
	if tests+tests/blockTests+len("10") > room {
		// Below the name there is room for more marks than beside it.
		g.perLine = min(5, max(1, (cmp.Or(v.Columns, plainColumns)-len("  10000 "))/(blockTests+1))) * blockTests
	}
	return g
}

func (g Grid) name(name string) string { return g.view.fit(name, besideName+blockTests+3) }

func (g Grid) lead(name, outcome, slowest string) string {
	return term.Pad(name, g.nameColumns) + "  " + term.Pad(outcome, len(Skipped)) + "  " + term.PadLeft(slowest, timeColumns) + "  "
}

// Header names the columns.
func (g Grid) Header() string {
	var p page
	ruler := ""
	if g.perLine == 0 {
		ruler = term.Pad("tests", blockTests+1)
		for first := 1 + blockTests; first <= g.tests; first += blockTests {
			ruler += term.Pad(strconv.Itoa(first), blockTests+1)
		}
	}
	p.line(g.view.Bold(strings.TrimRight(g.lead("submission", "result", "max cpu")+ruler, " ")))
	return p.String()
}

// Row shows one submission.
func (g Grid) Row(row Row) string {
	var p page
	if row.Report == nil || !ran(row.Report) {
		note := ""
		if row.Report != nil && g.perLine == 0 {
			note = g.view.verdict(row.Report.Verdict, true)
		}
		p.line(g.lead(g.name(row.Name), g.outcome(row.Outcome), ""), note)
		return p.String()
	}
	tests := row.Report.Tests
	slowest := slices.MaxFunc(tests, func(a, b api.TestResult) int { return cmp.Compare(a.Usage.CPU, b.Usage.CPU) })
	lead := g.lead(g.name(row.Name), g.outcome(row.Outcome), Duration(slowest.Usage.CPU))
	if g.perLine == 0 {
		p.line(lead, g.marks(tests), g.rerunNote(tests))
		return p.String()
	}
	p.line(lead, g.rerunNote(tests))
	for first := 0; first < len(tests); first += g.perLine {
		p.line(g.view.Dim(fmt.Sprintf("  %5d ", first+1)), g.marks(tests[first:min(len(tests), first+g.perLine)]))
	}
	return p.String()
}

func (g Grid) rerunNote(tests []api.TestResult) string {
	n := 0
	for _, t := range tests {
		if len(t.Attempts) > 0 {
			n++
		}
	}
	if n == 0 {
		return ""
	}
	return " " + g.view.Warn("("+Count(n, "test")+" rerun)")
}

func (g Grid) outcome(o Outcome) string {
	switch o {
	case AsExpected:
		return g.view.Good(string(o))
	case Skipped:
		return g.view.Warn(string(o))
	}
	return g.view.Bad(strings.ToUpper(string(o)))
}

func (g Grid) marks(tests []api.TestResult) string {
	var line strings.Builder
	for i, t := range tests {
		if i > 0 && i%blockTests == 0 {
			line.WriteByte(' ')
		}
		line.WriteString(g.view.paint(t.Verdict, t.Credit >= 1, mark(t)))
	}
	return line.String()
}

func mark(t api.TestResult) string {
	switch t.Verdict {
	case api.VerdictAccepted:
		if t.Credit < 1 {
			return "p"
		}
		return "."
	case api.VerdictWrongAnswer:
		return "W"
	case api.VerdictTimeLimit:
		return "T"
	case api.VerdictWallLimit:
		return "Z"
	case api.VerdictMemoryLimit:
		return "M"
	case api.VerdictRuntimeError:
		return "R"
	case api.VerdictOutputLimit:
		return "O"
	case api.VerdictForbiddenSyscall:
		return "F"
	case api.VerdictJudgeError:
		return "J"
	case api.VerdictSkipped, api.VerdictCancelled:
		return "-"
	}
	return "!"
}
