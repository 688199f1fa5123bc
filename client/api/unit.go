package api

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
)

// Bounds on a problem of unit tests.
const (
	MaxSuites = 16
	// MaxCases bounds the problem's tests.
	MaxCases = 1000
	// MaxStudentFiles bounds UnitTests.StudentFiles.
	MaxStudentFiles = 256
	// MaxUnitReportBytes bounds what a framework reports of one run.
	MaxUnitReportBytes = 4 * MiB
)

// Framework is a test framework that the daemon can run.
type Framework string

// The frameworks.
const (
	FrameworkPytest   Framework = "pytest"
	FrameworkUnittest Framework = "unittest"
	FrameworkJUnit    Framework = "junit"
	FrameworkGo       Framework = "go"
	FrameworkNode     Framework = "node"
)

// ReportFormat is how a command reports its cases.
type ReportFormat string

// The formats.
const (
	ReportJUnit ReportFormat = "junit"
	ReportTAP   ReportFormat = "tap"
	// ReportGo is the output of go test -v.
	ReportGo ReportFormat = "go"
)

// UnitTests makes a problem's tests the cases of a test framework. A test's Name stands for every
// reported case that has it as a whole part of its own name, such as test_add or TestCalc in
// test_calc.TestCalc.test_add[1-2]. The test passes if there is such a case, and all of them pass.
//
// The student's code runs in the tests' process, so it can forge their results.
type UnitTests struct {
	// Framework is unset for a Command.
	Framework Framework `json:"framework,omitempty"`
	// Build, if set, runs as a compiler would, and Command then finds all that it left. An argument of Command
	// that has {case} is left out, unless one test is to run alone. Both may use the language's placeholders.
	Build   []string `json:"build,omitempty"`
	Command []string `json:"command,omitempty"`
	// Format is that of the file Report, or without one, of the command's standard output.
	Format ReportFormat `json:"format,omitempty"`
	Report string       `json:"report,omitempty"`

	// StudentFiles are the names that a submission may have, or patterns such as *.py and src/**/*.java.
	StudentFiles []string `json:"student_files"`
	// Files are in the box of every suite.
	Files  map[string]Source `json:"files,omitempty"`
	Suites []Suite           `json:"suites"`
}

// Suite is test files that are built and run together, apart from those of other suites.
// Its tests are either all hidden or all visible.
type Suite struct {
	Name  string            `json:"name"`
	Files map[string]Source `json:"files"`
}

// settingsFiles configure a framework or a build, or would be taken for tests. They are in lower case.
func settingsFiles() []string {
	return []string{
		".*", "conftest.py", "pytest.ini", "pytest.toml", "pyproject.toml", "tox.ini", "setup.cfg", "sitecustomize.py", "usercustomize.py",
		"__pycache__", "*.pyc", "*.pth", "*.so", "*.dist-info", "*.egg-info",
		"*.jar", "*.class", "meta-inf", "junit-platform.properties", "module-info.java", "pom.xml", "build.gradle*",
		"*_test.go", "go.mod", "go.sum", "go.work", "vendor", "package.json", "node.config.json", "node_modules",
		"makefile", "gnumakefile", "cmakelists.txt", "cargo.toml", "build.rs",
	}
}

// CheckStudentFile says why a submission may not have a file. A pattern never lets in one that
// configures a framework, or that an import could find in place of one of the problem's.
func (u *UnitTests) CheckStudentFile(name string) error {
	listed := slices.Contains(u.StudentFiles, name)
	if !listed && !slices.ContainsFunc(u.StudentFiles, func(pattern string) bool { return matchesPattern(pattern, name) }) {
		return fmt.Errorf("the problem takes only %.200s", strings.Join(u.StudentFiles, ", "))
	}
	below := func(name, dir string) bool { return name == dir || strings.HasPrefix(name, dir+"/") }
	taken := []string{u.Report}
	for _, files := range u.allFiles() {
		taken = slices.AppendSeq(taken, maps.Keys(files))
	}
	for _, own := range taken {
		if module := strings.TrimSuffix(own, path.Ext(own)); below(name, own) || below(own, name) || !listed && below(name, module) {
			return errors.New("it would take the place of one of the problem's files")
		}
	}
	// Case is ignored because a build respells an extension such as .PY.
	for part := range strings.SplitSeq(strings.ToLower(name), "/") {
		if !listed && slices.ContainsFunc(settingsFiles(), func(pattern string) bool { return matchesPattern(pattern, part) }) {
			return errors.New("it could configure the tests")
		}
	}
	return nil
}

// matchesPattern is path.Match in which one "**/" stands for any folders.
func matchesPattern(pattern, name string) bool {
	if dir, rest, deep := strings.Cut(pattern, "**/"); deep {
		if !strings.HasPrefix(name, dir) {
			return false
		}
		pattern, name = rest, path.Base(name)
	}
	matches, _ := path.Match(pattern, name) // A bad pattern matches nothing.
	return matches
}

func (u *UnitTests) allFiles() []map[string]Source {
	all := []map[string]Source{u.Files}
	for _, suite := range u.Suites {
		all = append(all, suite.Files)
	}
	return all
}

// Digest covers all of the problem's files, and gives away the id of none. It is empty for nil.
func (u *UnitTests) Digest() Digest {
	if u == nil {
		return ""
	}
	sum := sha256.New()
	for i, files := range u.allFiles() {
		for _, name := range slices.Sorted(maps.Keys(files)) {
			_, _ = fmt.Fprintf(sum, "%d %q %s\n", i, name, files[name].Digest())
		}
	}
	return Digest(fmt.Sprintf("sha256:%x", sum.Sum(nil)))
}

// HidesSuite reports whether the tests of a suite are hidden.
func (p *Problem) HidesSuite(name string) bool {
	return slices.ContainsFunc(p.Tests, func(t Test) bool { return t.Suite == name && t.Hidden })
}
