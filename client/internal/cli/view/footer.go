package view

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/client/internal/cli/term"
)

// Tally counts rows by outcome.
type Tally struct{ AsExpected, Unexpected, Skipped int }

// TallyOf counts rows.
func TallyOf(rows []Row) (t Tally) {
	for _, row := range rows {
		switch row.Outcome {
		case AsExpected:
			t.AsExpected++
		case Skipped:
			t.Skipped++
		default:
			t.Unexpected++
		}
	}
	return t
}

// Verified reports whether something was judged, and all of that as expected.
func (t Tally) Verified() bool { return t.AsExpected > 0 && t.Unexpected == 0 }

// Footer explains the marks that were used and each row that is not as
// expected, and sums up.
func (g Grid) Footer(rows []Row) string {
	var p page
	v := g.view
	g.legend(&p, rows)
	for _, row := range rows {
		if row.Outcome == AsExpected {
			continue
		}
		p.line()
		p.line(g.outcome(row.Outcome), " ", v.Bold(term.Escape(row.Name)))
		p.quote("  ", row.Why)
		if row.Report != nil {
			v.firstFailure(&p, row.Report)
		}
	}
	t := TallyOf(rows)
	state := v.Bad("not verified")
	if t.Verified() {
		state = v.Good("verified")
	}
	p.line()
	p.line(state, fmt.Sprintf(": %d as expected, %d not, %d skipped", t.AsExpected, t.Unexpected, t.Skipped))
	return p.String()
}

// firstFailure shows what went wrong first.
func (v View) firstFailure(p *page, r *api.Report) {
	var inner page
	if !ran(r) {
		v.diagnostics(&inner, r.Compile)
	} else if i := slices.IndexFunc(r.Tests, func(t api.TestResult) bool { return t.Verdict == r.Verdict }); i >= 0 && r.Verdict != api.VerdictAccepted {
		v.detail(&inner, r.Tests[i])
	}
	for line := range strings.Lines(inner.String()) {
		p.WriteString("  " + line)
	}
}

func (g Grid) legend(p *page, rows []Row) {
	used := make(map[string]bool)
	for _, row := range rows {
		if row.Report != nil && ran(row.Report) {
			for _, t := range row.Report.Tests {
				used[mark(t)] = true
			}
		}
	}
	if len(used) == 0 {
		return
	}
	p.line()
	line := ""
	for entry := range strings.SplitSeq(legend, "  ") {
		if !used[entry[:1]] {
			continue
		}
		if line != "" && len(line+entry) > cmp.Or(g.view.Columns, plainColumns) {
			p.line(g.view.Dim(strings.TrimSpace(line)))
			line = ""
		}
		line += entry + "  "
	}
	p.line(g.view.Dim(strings.TrimSpace(line)))
}
