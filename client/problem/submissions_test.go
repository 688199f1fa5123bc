package problem_test

import (
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/client/problem"
)

// report has the verdicts for secret/1, secret/2 and so on.
func report(verdicts string) *api.Report {
	r := &api.Report{State: api.StateDone, Verdict: api.VerdictAccepted, MaxScore: 2}
	for i, v := range strings.Fields(verdicts) {
		r.Tests = append(r.Tests, api.TestResult{Name: "secret/" + string(rune('1'+i)), Verdict: api.Verdict(v), Message: "said " + v})
		if v == "accepted" {
			r.Score++
		} else if r.Verdict == api.VerdictAccepted {
			r.Verdict = api.Verdict(v)
		}
	}
	return r
}

func TestExpectationsFollowTheFormat(t *testing.T) {
	for _, c := range []struct{ version, folder, yaml, verdicts, why string }{
		{"", "accepted", "", "accepted accepted", ""},
		{"", "accepted", "", "accepted wrong_answer", "test secret/2 is wrong_answer, but must be AC"},
		{"", "accepted", "", "accepted skipped", "skipped"},
		{"validation: custom score", "accepted", "", "accepted wrong_answer", "it is wrong_answer, but must be accepted"},
		{"", "rejected", "", "judge_error", "judge_error"},
		{"", "rejected", "", "compile_error", "does not compile"},
		{"", "rejected", "", "accepted", "no test is WA or TLE or RTE"},
		{"", "wrong_answer", "", "wrong_answer skipped", ""},
		{"", "wrong_answer", "", "wrong_answer time_limit", "must be AC or WA"},
		{"", "time_limit_exceeded", "", "wrong_answer wall_limit", ""},
		{current, "time_limit_exceeded", "", "wrong_answer wall_limit", "must be AC or TLE"},
		{"", "run_time_error", "", "wrong_answer memory_limit", ""},
		{current, "run_time_error", "", "wrong_answer memory_limit", "must be AC or RTE"},
		{current, "brute_force", "", "time_limit output_limit", ""},
		{"", "partially_accepted", "", "accepted wrong_answer", ""},
		{"", "partially_accepted", "", "accepted accepted", "scores 2 of 2"},
		{current, "wrong_answer", "wrong_answer: {permitted: [WA, TLE]}", "wrong_answer time_limit", ""},
		{current, "wrong_answer", "wrong_answer/*: {permitted: [WA, TLE]}", "wrong_answer time_limit", "must be AC or WA"},
		{current, "x", "x/{a,b}.c: {secret/2: {required: [TLE]}}", "time_limit accepted", "no test in secret/2 is TLE"},
		{current, "x", "x: {'secret/{ 1, 3 }': {required: [TLE]}}", "time_limit accepted", ""},
		{current, "x", "x: {score: [0.5, 1]}", "accepted wrong_answer", ""},
		{current, "x", "x: {score: 2}", "accepted wrong_answer", "it scores 1"},
		{current, "x", "x: {message: said wrong}", "accepted wrong_answer", ""},
		{current, "x", "x: {message: said wrong}", "accepted", "has the message"},
		{current, "x", "x: {use_for_time_limit: upper}", "accepted", "no test is TLE"},
	} {
		p, _ := load(t, files{"problem.yaml": c.version, "submissions/submissions.yaml": c.yaml, "submissions/" + c.folder + "/a.c": "", "submissions/other/b.c": "", "output_validator/v.py": ""}.with("data/secret/1", "data/secret/2").zip(t))
		equal(t, len(p.Submissions), 1)
		equal(t, p.Warnings[len(p.Warnings)-1], "submissions/other/b.c: left out, since nothing says what verdict it should get")
		if ok, why := p.Submissions[0].Expect.Check(report(c.verdicts)); ok != (c.why == "") || !strings.Contains(why, c.why) {
			t.Errorf("%+v: got %v, %q", c, ok, why)
		}
	}
}

func TestDOMjudgesTagsAreAboutTheFinalVerdict(t *testing.T) {
	for _, c := range []struct{ folder, source, verdicts, why string }{
		{"mixed", "/* @EXPECTED_RESULTS@: CORRECT, WRONG-ANSWER */", "wrong_answer time_limit", ""},
		{"mixed", wide("// @expected_results@: timelimit\r\n"), "wrong_answer time_limit", "it is wrong_answer, but must be time_limit or wall_limit"},
		{"mixed", "@EXPECTED_SCORE@: RUN_TIME_ERROR", "memory_limit", ""},
		{"mixed", "@EXPECTED_SCORE@: 1", "accepted wrong_answer", ""},
		{"accepted", "@EXPECTED_SCORE@: 1", "accepted accepted", "it scores 2"},
		{"accepted", "@EXPECTED_RESULTS@: CORRECT, NO-OUTPUT", "wrong_answer", "must be accepted"},
		{"compiler_error", "", "compile_error", ""},
		{"wrong_answer", "", "wrong_answer time_limit", ""},
	} {
		p, _ := load(t, files{"domjudge-problem.ini": "", "submissions/" + c.folder + "/a.c": c.source}.with("data/secret/1").zip(t))
		if ok, why := p.Submissions[0].Expect.Check(report(c.verdicts)); ok != (c.why == "") || !strings.Contains(why, c.why) {
			t.Errorf("%+v: got %v, %q", c, ok, why)
		}
	}
}

func TestOutputFilesAreMatchedToTests(t *testing.T) {
	pkg := files{"problem.yaml": current + "type: submit-answer"}.with("data/sample/1", "data/secret/2")
	archive, err := os.ReadFile(files{"mine/sample/1.out": "a\n", "mine/secret/1.ans": "b\n"}.zip(t))
	must(t, err)
	for _, c := range []struct{ given, want files }{
		{files{"all.zip": string(archive)}, files{"sample/1.out": "a\n", "secret/1.out": "b\n"}},
		{files{"1.out": "\ufeffa\r\n", "2.TXT": "b"}, files{"secret/1.out": "a\n", "secret/2.out": "b\n"}},
	} {
		s, err := submit(t, pkg, c.given, "")
		must(t, err)
		got := files{}
		for name, source := range s.Files {
			got[name] = string(source.Inline())
		}
		equal(t, s.Language, api.LanguageOutput)
		equal(t, got, c.want)
	}
	_, err = submit(t, pkg, files{"2.out": "", "3.out": ""}, "")
	mentions(t, err, "3.out is the output of no test: the problem takes files such as sample/1.out")
	_, err = submit(t, pkg, files{"2.out": "", "2.ans": ""}, "")
	mentions(t, err, "a second file for the output secret/2.out")
}

func TestTimeLimitIsDerivedAsEachVersionSays(t *testing.T) {
	// Each source is the CPU time that it takes.
	d := &daemon{judge: func(s api.Submission) *api.Report {
		r := report("accepted")
		r.Tests[0].Usage.CPU, _ = api.ParseDuration(strings.TrimSpace(string(s.Files["a.c"].Inline())))
		return r
	}}
	for yaml, want := range map[string]time.Duration{
		"":                             2 * time.Second,
		"limits: {time_multiplier: 1}": time.Second,
		current:                        3 * time.Second,
		current + "limits: {time_resolution: 0.25, time_multipliers: {ac_to_time_limit: 3}}": 3750 * time.Millisecond,
	} {
		p, prob := load(t, files{
			"problem.yaml": yaml, "submissions/accepted/a.c": "300ms", "submissions/accepted/a.hs": "", "submissions/time_limit_exceeded/a.c": "9s",
			"submissions/slow/a.c": "1.2s", "submissions/untimed/a.c": "9s",
			"submissions/submissions.yaml": map[bool]string{true: "slow: {permitted: [AC]}\nuntimed: {permitted: [AC], use_for_time_limit: false}"}[strings.HasPrefix(yaml, current)],
		}.with("data/secret/1").zip(t))
		got, err := p.DeriveTimeLimit(t.Context(), d, prob)
		must(t, err)
		equal(t, got, want)
	}
	p, prob := load(t, files{"submissions/accepted/a.hs": ""}.with("data/secret/1").zip(t))
	_, err := p.DeriveTimeLimit(t.Context(), d, prob)
	mentions(t, err, "none can be derived: accepted/a.hs: language not available")
}

func TestWrongSubmissionsRaiseTheTimeLimitUnlessTheyNeverEnd(t *testing.T) {
	for needs, want := range map[string]time.Duration{"5s": 10 * time.Second, "1h": time.Second} {
		var longest int // tests that ran into the limit for timing
		d := &daemon{judge: func(s api.Submission) *api.Report {
			verdict, source, _ := strings.Cut(strings.TrimSpace(string(s.Files["a.c"].Inline())), " ")
			cpu, _ := api.ParseDuration(source)
			if cpu > s.Problem.Limits.CPU {
				if verdict = "time_limit"; s.Problem.Limits.CPU.Std() == time.Minute {
					longest += len(s.Problem.Tests)
				}
			}
			r := report(strings.Repeat(verdict+" ", len(s.Problem.Tests)))
			r.Tests[0].Usage.CPU = cpu
			return r
		}}
		p, prob := load(t, files{"problem.yaml": current, "submissions/accepted/a.c": "accepted 1ms", "submissions/wrong_answer/a.c": "wrong_answer " + needs}.with("data/secret/1", "data/secret/2").zip(t))
		got, err := p.DeriveTimeLimit(t.Context(), d, prob)
		must(t, err)
		equal(t, got, want)
		equal(t, longest <= 1, true)
	}
}

func submit(t *testing.T, pkg, sources files, language string) (api.Submission, error) {
	p, prob := load(t, pkg.with("data/secret/1").zip(t))
	prob.Limits.CPU = api.Duration(time.Second)
	s, err := problem.ReadSolution(sources.folder(t))
	must(t, err)
	s.Language = language
	return p.Submission(t.Context(), &daemon{}, prob, s)
}

func TestLanguageFollowsFromTheFiles(t *testing.T) {
	for want, sources := range map[string]files{
		"cpp a.cpp a.h":    {"a.CPP": "", "a.h": "", ".DS_Store": ""},
		"cpp a.C":          {"a.C": ""},
		"prolog a.pl":      {"a.plg": ""},
		"python a.py":      {"a.py3": ""},
		"java p/Main.java": {"p/Main.JAVA": ""},
		"python b.py":      {"b.py": "print 5"},
		"python2 a.py":     {"a.py": "#!/usr/bin/python2\n"},
		"python2 b.py":     {"b.py": "\ufeff#!/usr/bin/python2\r\n"},
		"python2 a.py2":    {"a.py2": ""},
		"go a.go go.mod":   {"a.go": "", "go.mod": ""},
		"awk a.awk":        {"a.awk": ""},
		"c a.awk a.c":      {"a.awk": "", "a.c": ""},
	} {
		s, err := submit(t, files{}, sources, "")
		must(t, err)
		equal(t, s.Language+" "+strings.Join(slices.Sorted(maps.Keys(s.Files)), " "), want)
	}
	for _, sources := range []files{{"a.hs": ""}, {"a.xyz": ""}} {
		_, err := submit(t, files{}, sources, "")
		equal(t, errors.Is(err, problem.ErrLanguageUnavailable), true)
	}
	_, err := submit(t, files{}, files{"a.c": "", "b.py": ""}, "")
	mentions(t, err, "several languages (c, python)")

	p, _ := load(t, files{"submissions/accepted/a.pl": "main.", "submissions/accepted/b.pl": "#!/usr/bin/perl"}.with("data/secret/1").zip(t))
	equal(t, []string{p.Submissions[0].Solution.Language, p.Submissions[1].Solution.Language}, []string{"prolog", "perl"})

	p, _ = load(t, files{"submissions/accepted/a/x.js": "", "submissions/accepted/a/y.js": ""}.with("data/secret/1").zip(t))
	equal(t, p.Submissions[0].Solution.Main, "x.js")
}

func TestIncludedFilesGoWithTheirLanguage(t *testing.T) {
	pkg := files{"include/default/d.txt": "", "include/cpp/g.cpp": "", "include/python3/__main__.py": ""}
	for language, want := range map[string]api.Grader{
		"c":      {Files: map[string]api.Source{"d.txt": api.Text("")}},
		"cpp17":  {Files: map[string]api.Source{"g.cpp": api.Text("")}},
		"python": {Files: map[string]api.Source{"__main__.py": api.Text("")}, Main: "__main__.py"},
	} {
		s, err := submit(t, pkg, files{"a": ""}, language)
		must(t, err)
		equal(t, s.Problem.Grader, want)
		equal(t, s.Main, "a")
	}
}

func TestAnIncludedDriverMayForkAndSearchForTheSolution(t *testing.T) {
	pkg := files{"include/cpp/g.cpp": "pid = fork();", "include/c/g.c": "", "include/python3/d/main.py": ""}
	for language, want := range map[string][]string{"cpp": {"default", "", ""}, "c": {"", "", ""}, "python": {"", "program/d/main.py", "program/solution.py"}} {
		s, err := submit(t, pkg, files{"a": ""}, language)
		must(t, err)
		equal(t, []string{s.Problem.Seccomp, s.Problem.Grader.Main, s.Problem.Grader.SourceName}, want)
	}
}

func TestLanguagesAndCodeLimitAreEnforced(t *testing.T) {
	pkg := files{"problem.yaml": current + "languages: [python3]\nlimits: {code: 1}"}
	_, err := submit(t, pkg, files{"a.c": ""}, "")
	mentions(t, err, "does not allow C, only python3")
	_, err = submit(t, pkg, files{"a.py": strings.Repeat("\n", 1025)}, "")
	mentions(t, err, "code limit")
	for _, source := range []string{strings.Repeat("\n", 1024), strings.Repeat("#", 1024), wide(strings.Repeat("\r\n", 1024))} {
		s, err := submit(t, pkg, files{"a.py": source}, "")
		must(t, err)
		equal(t, s.Files["a.py"], api.Text(source))
	}
}

func TestConstantsAndShebangsAreReadInAnyEncoding(t *testing.T) {
	perl := wide("#!/usr/bin/perl\r\nprint '{{other}}'")
	p, _ := load(t, files{
		"problem.yaml": current + "constants: {most: 7}", "submissions/accepted/a.c": wide("{{most}}\r\n"), "submissions/accepted/b.pl": perl,
	}.with("data/secret/1").zip(t))
	equal(t, string(p.Submissions[0].Solution.Files["a.c"]), "7\n")
	equal(t, string(p.Submissions[1].Solution.Files["b.pl"]), perl)
	equal(t, p.Submissions[1].Solution.Language, "perl")
}

func TestReadSolutionKeepsTheBytesAndRefusesClashes(t *testing.T) {
	name := filepath.Join(files{"a.py": "\ufeffprint(1)\r\nprint(2)"}.folder(t), "a.py")
	s, err := problem.ReadSolution(name)
	must(t, err)
	equal(t, string(s.Files["a.py"]), "\ufeffprint(1)\r\nprint(2)")
	_, err = problem.ReadSolution(name, name)
	mentions(t, err, `two files are called "a.py"`)
}

func TestLanguagesThatOnlyShareAnExtensionAreNotVariants(t *testing.T) {
	for code, other := range map[string]string{"objectivec": "octave", "python3": "python2", "python2": "python"} {
		pkg := files{"problem.yaml": "problem_format_version: 2023-07-draft\nlanguages: [" + code + "]\n"}
		_, err := submit(t, pkg, files{"a": ""}, code)
		must(t, err)
		_, err = submit(t, pkg, files{"a": ""}, other)
		mentions(t, err, code)
	}
}
