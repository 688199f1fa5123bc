// Package unit knows test frameworks: how each is built and run, and how its report is read.
//
//	f := unit.FrameworkOf(problem.UnitTests)
//	program, err := builder.Build(ctx, build.Request{Harness: &f.Harness, ...})
//	run.Argv = f.Select(run.Argv, "") // all cases
//	report, err := unit.Parse(f.Format, data)
//	failure, found := report.Find("test_add")
package unit

import (
	"embed"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/sandboxd/internal/judging/language"
)

//go:embed harness
var harnessFiles embed.FS

const (
	ownReport = ".report.xml"
	// selection marks the arguments that choose one test.
	selection = "{case}"
)

// Framework is one way to run a suite.
type Framework struct {
	language.Harness
	Format api.ReportFormat
	// Report names a file, or is empty for standard output.
	Report string
	// Captures says that what a case prints is in the report, and the streams have only the framework's words.
	Captures bool
	// suffixes are those of test files.
	suffixes []string
	// selector turns a test's name into what selects its cases.
	selector func(name string) string
}

// FrameworkOf needs tests that have passed Check.
func FrameworkOf(u *api.UnitTests) *Framework {
	f := &Framework{Format: api.ReportJUnit, Report: ownReport, selector: idPattern}
	switch u.Framework {
	case api.FrameworkPytest, api.FrameworkUnittest:
		f.Captures, f.suffixes = true, []string{".py"}
		f.Harness = language.Harness{
			Tools: []string{"python", "pypy"}, Files: embedded("check.py", "run.py"), Env: map[string]string{"PYTHONHASHSEED": "0"},
			Compile: []string{"{tool}", "-s", "-B", ".unit/check.py", string(u.Framework), "{sources}"},
			Run:     []string{"{tool}", "-s", "-B", ".unit/run.py", string(u.Framework), "--select=" + selection},
		}
	case api.FrameworkJUnit:
		f.suffixes = []string{".java"}
		f.Harness = language.Harness{
			Tools: []string{"javac"}, Files: embedded("junit.sh", "Launch.java"), Artifacts: []string{".classes"},
			Compile: []string{
				"sh", ".unit/junit.sh", "{tool}", "-J-XX:+UseSerialGC", "-J-XX:TieredStopAtLevel=1", "-J-XX:-UsePerfData", "-J-Xss64m",
				"-J-XX:MaxRAM={memory_mb}m", "-J-XX:MaxRAMPercentage=75", "{warm.args}",
				"-encoding", "UTF-8", "-proc:none", "-g", "-parameters", "-sourcepath", "", "-d", ".classes", "{sources}",
			},
			Run: []string{
				"{tool.home}/bin/java", "-ea", "-XX:+UseSerialGC", "-XX:-UsePerfData", "-Xmx{heap_mb}m", "-Xss{stack_kb}k",
				"-Dfile.encoding=UTF-8", "@.classes/classpath", "sandboxd.Launch", "--select=" + selection,
			},
		}
	case api.FrameworkGo:
		f.Format, f.Report, f.Captures, f.suffixes, f.selector = api.ReportGo, "", true, []string{"_test.go"}, goPattern
		f.Harness = language.Harness{
			Tools: []string{"go"}, Artifacts: []string{"a.out"},
			Compile: []string{"sh", "-ec", `[ ! -d /box/.warm ] || cp -rs /box/.warm /tmp/cache
				[ -e go.mod ] || "$0" mod init solution 2>/dev/null
				GOCACHE=/tmp/cache exec "$0" test -c -vet=off -buildvcs=false -ldflags=-w -o a.out "$1"`, "{tool}", "{main_dir}"},
			Run: []string{"sh", "-ec", `cd "$0"; exec /box/a.out "$@"`, "{main_dir}", "-test.v", "-test.paniconexit0", "-test.run=" + selection},
		}
	case api.FrameworkNode:
		f.suffixes, f.selector = []string{".js", ".mjs", ".cjs"}, nodePattern
		f.Harness = language.Harness{
			Tools: []string{"node"}, Files: embedded("run.mjs", "reporter.mjs"), KeepsCompile: true,
			Run: []string{
				"{tool}", "--max-old-space-size={heap_mb}", "--v8-pool-size=1", "--test-reporter=./.unit/reporter.mjs",
				"--test-name-pattern=" + selection, ".unit/run.mjs",
			},
		}
	default:
		f.Format, f.Report, f.selector = u.Format, u.Report, func(name string) string { return name }
		f.Harness = language.Harness{Compile: u.Build, Run: u.Command, OwnCommand: true}
		if len(u.Build) > 0 {
			f.Artifacts = []string{"."}
		}
	}
	f.Name = string(u.Framework)
	return f
}

func embedded(names ...string) map[string]string {
	files := map[string]string{}
	for _, name := range names {
		data, _ := harnessFiles.ReadFile("harness/" + name) // The tests run every framework.
		files[".unit/"+name] = string(data)
	}
	return files
}

// TestFiles returns those of a suite's files that the framework is to load. A command finds its own.
func (f *Framework) TestFiles(suite *api.Suite) (names []string) {
	for _, name := range slices.Sorted(maps.Keys(suite.Files)) {
		isTest := slices.ContainsFunc(f.suffixes, func(suffix string) bool { return strings.HasSuffix(name, suffix) })
		if base := path.Base(name); isTest && base != "conftest.py" && base != "__init__.py" {
			names = append(names, name)
		}
	}
	return names
}

// Selects reports whether a test can be run alone.
func (f *Framework) Selects() bool { return slices.ContainsFunc(f.Run, hasSelection) }

func hasSelection(arg string) bool { return strings.Contains(arg, selection) }

// Select makes a command run only the cases of one test, or with no name all of them.
func (f *Framework) Select(argv []string, name string) (selected []string) {
	for _, arg := range argv {
		if !hasSelection(arg) || name != "" {
			selected = append(selected, strings.ReplaceAll(arg, selection, f.selector(name)))
		}
	}
	return selected
}

// idPattern is the rule of Report.Find, as a regular expression for Python and Java.
func idPattern(name string) string {
	return `(^|[./])` + regexp.QuoteMeta(canonical(name)) + `($|[./\[(])`
}

func goPattern(name string) string {
	return "^" + strings.ReplaceAll(regexp.QuoteMeta(canonical(name)), "/", "$/^") + "$"
}

// nodePattern selects a little more than is needed, because Node matches each level's name alone.
func nodePattern(name string) string {
	quoted := regexp.QuoteMeta(name)
	return "^(" + quoted + "|" + strings.ReplaceAll(quoted, `\.`, "|") + ")$"
}
