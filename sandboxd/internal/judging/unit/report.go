package unit

import (
	"bytes"
	"cmp"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/joshdk/go-junit"
	"github.com/jstemmer/go-junit-report/v2/gtr"
	"github.com/jstemmer/go-junit-report/v2/parser/gotest"
	"github.com/mpontillo/tap13"

	"github.com/sandboxd/sandboxd/client/api"
)

// Bounds on a report, which a student's code can write.
const (
	maxDepth = 12
	// maxParts bounds its elements or its lines.
	maxParts = 100_000
)

// Outcome is how a case ended.
type Outcome int

// The outcomes.
const (
	Passed Outcome = iota
	Failed
	// Crashed is an error other than a failed assertion, where the framework tells them apart.
	Crashed
	Skipped
)

// Case is one entry of a report.
type Case struct {
	ID              string
	Outcome         Outcome
	Message, Output string
}

// Report is what a framework said of a run that it finished.
type Report []Case

// Parse reads a report of at most api.MaxUnitReportBytes. It fails unless that is whole.
func Parse(format api.ReportFormat, data []byte) (Report, error) {
	if format == api.ReportJUnit {
		return parseJUnit(data)
	}
	if bytes.Count(data, []byte("\n")) > maxParts {
		return nil, fmt.Errorf("it has more than %d lines", maxParts)
	}
	if format == api.ReportTAP {
		return parseTAP(data)
	}
	return parseGo(data)
}

func parseJUnit(data []byte) (report Report, _ error) {
	if err := checkShape(data); err != nil {
		return nil, err
	}
	// The library passes over cases that are directly in the outermost element, where Node puts them.
	data = bytes.ReplaceAll(bytes.ReplaceAll(data, []byte("<testsuites"), []byte("<testsuite")), []byte("</testsuites"), []byte("</testsuite"))
	suites, err := junit.Ingest(data)
	for ; len(suites) > 0; suites = append(suites[1:], suites[0].Suites...) {
		for _, test := range suites[0].Tests {
			report = append(report, junitCase(test))
		}
	}
	return report, err
}

// checkShape comes first because the library keeps a copy of every element's content.
func checkShape(data []byte) error {
	tokens, depth := xml.NewDecoder(bytes.NewReader(data)), 0
	for elements := 0; ; {
		token, err := tokens.Token()
		switch token.(type) {
		case xml.StartElement:
			depth, elements = depth+1, elements+1
		case xml.EndElement:
			depth--
		}
		switch {
		case errors.Is(err, io.EOF) && elements == 0:
			return errors.New("it is not XML")
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return err
		case depth > maxDepth || elements > maxParts:
			return fmt.Errorf("it has more than %d levels or %d elements", maxDepth, maxParts)
		}
	}
}

func junitCase(test junit.Test) Case {
	c := Case{ID: strings.TrimPrefix(test.Classname+"."+test.Name, "."), Message: test.Message, Output: test.SystemOut}
	if detail, ok := errors.AsType[junit.Error](test.Error); ok {
		c.Message = joinDetail(c.Message, detail.Body)
	}
	switch {
	case test.Status == junit.StatusFailed:
		c.Outcome = Failed
	case test.Status == junit.StatusError:
		c.Outcome = Crashed
	case test.Status != junit.StatusPassed, test.Properties["status"] == "notrun": // GoogleTest's word for a disabled test
		c.Outcome = Skipped
	}
	return c
}

// joinDetail leaves out the lines of detail that repeat the message, which pytest marks with an E.
func joinDetail(message, detail string) string {
	said := map[string]bool{}
	for line := range strings.Lines(message) {
		said[strings.TrimSpace(line)] = true
	}
	lines := slices.DeleteFunc(strings.Split(detail, "\n"), func(line string) bool { return said[strings.TrimSpace(strings.TrimPrefix(line, "E "))] })
	return strings.TrimSpace(message + "\n" + strings.Join(lines, "\n"))
}

func parseTAP(data []byte) (report Report, _ error) {
	// The library wants the version, which TAP 12 leaves out.
	results := tap13.Parse(strings.Split("TAP version 13\n"+strings.ReplaceAll(string(data), "\r\n", "\n"), "\n"))
	switch {
	case results.BailOut:
		return nil, fmt.Errorf("it bails out: %.200s", results.BailOutReason)
	case results.ExpectedTests < 0:
		return nil, errors.New("it has no plan")
	case results.ExpectedTests != len(results.Tests):
		return nil, fmt.Errorf("it has %d of the %d tests in its plan", len(results.Tests), results.ExpectedTests)
	}
	for _, test := range results.Tests {
		c := Case{
			ID:      cmp.Or(strings.TrimPrefix(test.Description, "- "), fmt.Sprint(test.TestNumber)),
			Message: strings.Join(append(test.Diagnostics, string(test.YamlBytes)), "\n"), Outcome: Skipped,
		}
		if test.Passed {
			c.Outcome = Passed
		} else if test.Failed {
			c.Outcome = Failed
		}
		report = append(report, c)
	}
	return report, nil
}

func parseGo(data []byte) (report Report, _ error) {
	parsed, err := gotest.NewParser().Parse(bytes.NewReader(data))
	for _, pkg := range parsed.Packages {
		for _, test := range pkg.Tests {
			outcome, ended := map[gtr.Result]Outcome{gtr.Pass: Passed, gtr.Fail: Failed, gtr.Skip: Skipped}[test.Result]
			if !ended {
				return nil, fmt.Errorf("it ends within %.200s", test.Name)
			}
			report = append(report, Case{ID: test.Name, Outcome: outcome, Message: strings.Join(test.Output, "\n")})
		}
	}
	if err == nil && len(report) == 0 {
		err = errors.New("it has no tests")
	}
	return report, err
}

// canonical takes a name as pytest prints it, or as a JUnit user writes it.
func canonical(name string) string {
	own, parameters, hasParameters := strings.Cut(name, "[")
	if file, rest, ok := strings.Cut(own, ".py::"); ok {
		own = strings.ReplaceAll(file, "/", ".") + "." + rest
	}
	if own = strings.ReplaceAll(own, "::", "."); hasParameters {
		return own + "[" + parameters
	}
	return own
}

// isNamed reports whether name is one or more whole parts of the case's id.
func (c Case) isNamed(name string) bool {
	for from := 0; ; from++ {
		at := strings.Index(c.ID[from:], name)
		if at < 0 {
			return false
		}
		from += at
		before, after := c.ID[:from], c.ID[from+len(name):]
		if strings.Contains(before, "[") {
			return false // What follows is a parameter, which can be any text.
		}
		if (before == "" || strings.ContainsAny(before[from-1:], "./")) && (after == "" || strings.ContainsAny(after[:1], "./[(")) {
			return true
		}
	}
}

// Find returns the case that decides a test: one that did not pass, if there is any.
// It prefers one with a message, since a parent often only repeats that a child failed.
func (r Report) Find(name string) (decisive Case, found bool) {
	plain := canonical(name)
	for _, c := range r {
		worse := c.Outcome != Passed && (decisive.Outcome == Passed || decisive.Message == "")
		if (!found || worse) && (c.isNamed(name) || c.isNamed(plain)) {
			decisive, found = c, true
		}
	}
	return decisive, found
}

// Unnamed returns the cases that none of the names stands for, and that have no case of those within them.
func (r Report) Unnamed(names []string) Report {
	var named []string
	rest := slices.DeleteFunc(slices.Clone(r), func(c Case) bool {
		is := slices.ContainsFunc(names, func(name string) bool { return c.isNamed(name) || c.isNamed(canonical(name)) })
		if is {
			named = append(named, c.ID)
		}
		return is
	})
	slices.Sort(named)
	return slices.DeleteFunc(rest, func(c Case) bool {
		return slices.ContainsFunc([]string{c.ID + ".", c.ID + "/"}, func(prefix string) bool {
			at, _ := slices.BinarySearch(named, prefix)
			return at < len(named) && strings.HasPrefix(named[at], prefix)
		})
	})
}
