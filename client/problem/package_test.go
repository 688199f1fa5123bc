package problem_test

import (
	"errors"
	"strings"
	"testing"
	"time"
	"unicode/utf16"

	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/client/problem"
)

func TestPlainFolderIsVisibleAndInNaturalOrder(t *testing.T) {
	p, prob := load(t, files{"3.in": "", "3.out": "x\n", "2.out": "3\r\n", "a.out": "\x7fELF"}.with("10", "2", "1", "b2", "b10", "01a").folder(t))
	equal(t, testNames(prob), []string{"1", "01a", "2", "3", "10", "b2", "b10"})
	equal(t, prob.Tests[3], api.Test{Name: "3", Input: api.Text(""), Answer: api.Text("x\n")})
	equal(t, p.TimeLimit, problem.PlainTimeLimit)
	equal(t, prob.ExactLimits, false)
}

func TestAPlainFolderAsksForSockets(t *testing.T) {
	_, prob := load(t, files{"problem.yaml": "network: loopback"}.with("1").folder(t))
	equal(t, prob.Network, api.NetworkLoopback)
}

func TestLegacyPackage(t *testing.T) {
	p, prob := load(t, files{
		"problem.yaml":                "name: Sum\nlimits: {output: 3}\nvalidator_flags: case_sensitive\n",
		".timelimit":                  "1.5",
		"data/secret/b/testdata.yaml": "output_validator_flags: float_tolerance 1e-6\n",
	}.with("data/sample/1", "data/secret/10", "data/secret/2", "data/secret/b/c/1", "data/secret/c").folder(t))
	equal(t, p.Name, "Sum")
	equal(t, testNames(prob), []string{"sample/1", "secret/10", "secret/2", "secret/b/c/1", "secret/c"})
	equal(t, prob.Limits, api.Limits{CPU: api.Duration(1500 * time.Millisecond), Memory: 1024 * api.MiB, Output: 3 * api.MiB})
	equal(t, []bool{prob.Tests[0].Hidden, prob.Tests[1].Hidden, prob.ExactLimits, prob.StopOnFailure}, []bool{false, true, true, true})
	equal(t, prob.Tests[3].CheckerArgs, []string{"case_sensitive", "float_tolerance", "1e-6"})
	equal(t, prob.Tests[4].CheckerArgs, []string{"case_sensitive"})
}

func TestDOMjudgesINIFile(t *testing.T) {
	p, _ := load(t, files{"problem.yaml": "name: Sum", "domjudge-problem.ini": "; a comment\nname = Other\ntimelimit='1.5'\n"}.with("data/secret/1").zip(t))
	equal(t, []any{p.Name, p.TimeLimit}, []any{"Sum", 1500 * time.Millisecond})
}

func TestCurrentPackage(t *testing.T) {
	p, prob := load(t, files{
		"problem.yaml":                current + "type: [interactive, multi-pass]\nname: {sv: Summa, en: Sum}\nlimits: {time_limit: 3, validation_passes: 4}\nconstants: {eps: 1e-6}\n",
		".timelimit":                  "7\n",
		"output_validator/v.py":       "{{eps}} {{other}}\n",
		"data/secret/test_group.yaml": "args: [a b]\noutput_validator_args: ['{{eps.value}}']\n",
		"data/secret/2.yaml":          "args: []\nfull_feedback: true\nhint: think\n",
		"data/secret/2.files/d/x.txt": "x\n",
	}.with("data/secret/1", "data/secret/2", "data/invalid_output/1").folder(t))
	equal(t, []any{p.Name, p.TimeLimit, prob.MaxPasses, len(p.Warnings)}, []any{"Sum", 3 * time.Second, 4, 1})
	equal(t, prob.Interactor.Language, "python")
	equal(t, prob.Interactor.Files, map[string]api.Source{"v.py": api.Text("1e-6 {{other}}\n")})
	in, ans, args := api.Text("1 2\n"), api.Text("3\n"), []string{"1e-6"}
	equal(t, prob.Tests, []api.Test{
		{Name: "secret/1", Input: in, Answer: ans, CheckerArgs: args, Hidden: true, Args: []string{"a b"}},
		{Name: "secret/2", Input: in, Answer: ans, CheckerArgs: args, Files: map[string]api.Source{"d/x.txt": api.Text("x\n")}},
	})
}

// wide returns s as Windows saves "Unicode" text.
func wide(s string) string {
	b := []byte{0xff, 0xfe}
	for _, u := range utf16.Encode([]rune(s)) {
		b = append(b, byte(u), byte(u>>8))
	}
	return string(b)
}

func TestUntidyPackagesGiveTheCleanResult(t *testing.T) {
	clean := files{
		"problem.yaml": "validation: custom\nlimits:\n  memory: 64\n", ".timelimit": "2\n", "domjudge-problem.ini": "name = é\n",
		"output_validators/v/v.cpp": "int main() {\n}\n", "output_validators/v/words.txt": "a\nb\n",
		"data/secret/é тест 1.in": "1\né\n", "data/secret/é тест 1.ans": "3\n",
	}
	_, want := load(t, clean.folder(t))
	upper := strings.NewReplacer(".ini", ".INI", ".in", ".IN", ".ans", ".Ans", ".cpp", ".CPP", ".yaml", ".YAML")
	for name, change := range map[string]func(name, content string) (string, string){
		"byte-order mark":  func(n, c string) (string, string) { return n, "\ufeff" + c },
		"CRLF":             func(n, c string) (string, string) { return n, strings.ReplaceAll(c, "\n", "\r\n") },
		"UTF-16":           func(n, c string) (string, string) { return n, wide(strings.ReplaceAll(c, "\n", "\r\n")) },
		"no final newline": func(n, c string) (string, string) { return n, strings.TrimSuffix(c, "\n") },
		"upper case":       func(n, c string) (string, string) { return upper.Replace(n), c },
		"wrapped":          func(n, c string) (string, string) { return "my problem/sum/" + n, c },
		"decomposed":       func(n, c string) (string, string) { return strings.ReplaceAll(n, "é", "e\u0301"), c },
	} {
		t.Run(name, func(t *testing.T) {
			// A source is sent as it is, for the daemon to decode.
			_, source := change("", clean["output_validators/v/v.cpp"])
			want.Checker.Files["v.cpp"] = api.Text(source)
			untidy := files{"__MACOSX/data/secret/._1.in": "\x00", ".DS_Store": "\x00", "._problem.yaml": "\x00"}
			for n, c := range clean {
				n, c = change(n, c)
				untidy[n] = c
			}
			backslashes := files{}
			for n, c := range untidy {
				backslashes[strings.ReplaceAll(n, "/", `\`)] = c
			}
			for _, path := range []string{untidy.folder(t), untidy.zip(t), backslashes.zip(t)} {
				p, got := load(t, path)
				got.Name = want.Name // that of the folder
				equal(t, got, want)
				equal(t, p.Name, "é")
			}
		})
	}
}

func TestLinksInsideThePackageAreFollowed(t *testing.T) {
	f := files{"data/secret/a/1.in": "-> ../../sample/1.in", "data/secret/a/1.ans": "-> ../../sample/1.ans", "data/secret/b": "-> a"}.with("data/sample/1")
	for _, path := range []string{f.folder(t), f.zip(t)} {
		_, prob := load(t, path)
		equal(t, testNames(prob), []string{"sample/1", "secret/a/1", "secret/b/1"})
		equal(t, prob.Tests[2].Input, api.Text("1 2\n"))
	}
}

func TestLargeTestsAreUploadedOnce(t *testing.T) {
	p, _ := load(t, files{"1.in": strings.Repeat("1\r\n", 50000), "1.ans": "3"}.zip(t))
	d := &daemon{}
	for range 2 {
		prob, err := p.Problem(t.Context(), d)
		must(t, err)
		equal(t, string(d.stored[prob.Tests[0].Input.ID]) == strings.Repeat("1\n", 50000), true)
	}
	equal(t, d.uploads, 1)
	p.Verbatim = true
	prob, err := p.Problem(t.Context(), d)
	must(t, err)
	equal(t, prob.Tests[0].Answer, api.Text("3"))
}

func TestManySmallTestsKeepTheRequestSmall(t *testing.T) {
	f := files{}
	for i := range 200 {
		name := strings.Repeat("x", i+1)
		f[name+".in"], f[name+".ans"] = strings.Repeat("1\n", 8000), strings.Repeat("2\n", 8000)
	}
	_, prob := load(t, f.zip(t))
	inline := 0
	for _, test := range prob.Tests {
		inline += len(test.Input.Inline()) + len(test.Answer.Inline())
	}
	if inline == 0 || inline > 2<<20 {
		t.Errorf("%d bytes are inline", inline)
	}
}

func TestRefusalsNameTheirCause(t *testing.T) {
	one := func(f files) files { return f.with("data/secret/1") }
	legacy := func(testdata string) files {
		return one(files{"problem.yaml": "type: scoring", "data/secret/testdata.yaml": testdata})
	}
	for want, f := range map[string]files{
		"no tests":                                        {"README": "x"},
		"2.in: an input without 2.ans or 2.out":           {"2.in": ""},
		"2.ans: an answer without 2.in":                   {"2.ans": ""},
		"1.ans and 1.out differ":                          files{"1.out": "4\n"}.with("1"),
		"1.IN and 1.in differ only in case":               files{"1.IN": "4\n"}.with("1"),
		`"lab", not none, unix or loopback`:               files{"problem.yaml": "network: lab"}.with("1"),
		"open sum alone":                                  files{"README": "x"}.with("sum/data/secret/1"),
		"data/secret/2.in: an input without 2.ans":        one(files{"data/secret/2.in": ""}),
		"data/secret/2.ans: there is no 2.in":             one(files{"data/secret/2.ans": ""}),
		"problem.yaml:2: colour: unknown key":             one(files{"problem.yaml": "name: x\ncolour: red"}),
		"problem.yaml:2: name: given twice":               one(files{"problem.yaml": "name: x\nname: y"}),
		"problem.yaml:2: validation: unknown key":         one(files{"problem.yaml": current + "validation: custom"}),
		`memory: "2G" is not a number`:                    one(files{"problem.yaml": "limits: {memory: 2G}"}),
		`version "2031-01": not supported`:                one(files{"problem.yaml": "problem_format_version: 2031-01"}),
		"but the package has none":                        one(files{"problem.yaml": "validation: custom"}),
		"static_validator: a static validator: not s":     one(files{"problem.yaml": current, "static_validator/v.py": ""}),
		"a second output validator":                       one(files{"problem.yaml": "validation: custom", "output_validators/a.py": "", "output_validators/b.py": ""}),
		`.timelimit: "1,5" is not a time limit`:           one(files{".timelimit": "1,5"}),
		"domjudge-problem.ini:2: special_run":             one(files{"domjudge-problem.ini": "\nspecial_run = x"}),
		"more than the range":                             legacy("accept_score: 5\nrange: 0 4"),
		"configures its groups in test_group.yaml":        one(files{"problem.yaml": current, "data/secret/testdata.yaml": ""}),
		`need "type: scoring"`:                            one(files{"problem.yaml": current, "data/secret/test_group.yaml": "max_score: 5"}),
		"an unbounded score":                              one(files{"problem.yaml": scoring, "data/secret/test_group.yaml": "max_score: unbounded"}),
		`"secret/z" is not an earlier group`:              one(files{"problem.yaml": scoring, "data/secret/test_group.yaml": "require_pass: secret/z"}),
		`submissions.yaml:2: permitted: "OK" is not`:      one(files{"submissions/submissions.yaml": "a:\n  permitted: [OK]"}),
		"needs one program there":                         legacy("grading: custom"),
		"data/secret: no tests":                           files{"problem.yaml": scoring}.with("data/sample/1"),
		"neither interactive nor":                         one(files{"problem.yaml": current + "type: [submit-answer, interactive]"}),
		`2.in: the link to "../../../x" points outside`:   one(files{"data/secret/2.in": "-> ../../../x", "data/secret/2.ans": ""}),
		`output_validators: the link to "/x" points outs`: one(files{"problem.yaml": current, "output_validators": "-> /x"}),
		"points to nothing":                               files{"data/secret": "-> b"}.with("data/sample/1"),
		`problem.yaml: the link to "b" is part of a loop`: one(files{"problem.yaml": "-> b", "b": "-> problem.yaml"}),
		`up: the link to ".." is part of a loop`:          one(files{"data/secret/up": "-> .."}),
		"format of UOJ: not supported":                    files{"problem.conf": ""}.with("1"),
		"d/data.yml: a package in the format of SYZOJ":    files{"README": "", "d/data.yml": ""}.with("d/1"),
		`the kind is "lemon"`:                             files{"problem.yaml": "checker: lemon"}.with("1"),
		"problem.yaml:1: checker: 0 programs are called":  files{"problem.yaml": "checker: cms"}.with("1"),
		"problem.yaml: larger than":                       one(files{"problem.yaml": strings.Repeat("#\n", 200000)}),
	} {
		for _, path := range []string{f.folder(t), f.zip(t)} {
			_, err := problem.Open(path)
			mentions(t, err, want)
			equal(t, errors.Is(err, problem.ErrInvalid), true)
			equal(t, errors.Is(err, problem.ErrUnsupported), err != nil && strings.HasSuffix(err.Error(), ": not supported"))
		}
	}
}

func TestWhatIsNotUsedWarnsAndRefusesNothing(t *testing.T) {
	one := func(f files) files { return f.with("data/secret/1") }
	for want, f := range map[string]files{
		"":                                one(files{"problem.pdf": "-> ../x.pdf", "data/testdata.yaml": "input_validator_flags: a\ninput_validator_flags: b", "attachments/up": "-> ..", "data/secret/1.png": "-> /x", "input_validators/v/v.h": "-> /x"}).with("data/fuzz/1"),
		"checker.py: not used; to use it": files{"checker.py": "", "checker.txt": ""}.with("1"),
		"data/spj.cpp: not used":          one(files{"data/spj.cpp": "", "submissions/accepted/checker.c": ""}),
		"data/extra: not judged":          one(files{}.with("data/extra/1")),
		"only the samples are judged":     files{"problem.yaml": ""}.with("data/sample/1"),
		"graders/g.py: not used":          one(files{"graders/g.py": ""}),
		"a.c: left out, since":            one(files{"submissions/accepted/a.c": "-> /x"}),
	} {
		for _, path := range []string{f.folder(t), f.zip(t)} {
			p, _ := load(t, path)
			if got := strings.Join(p.Warnings, "\n"); !strings.Contains(got, want) || len(p.Warnings) != min(1, len(want)) {
				t.Errorf("got the warnings %q, want %q", got, want)
			}
		}
	}
}

func TestTheDefaultValidatorsFlagsAreReadAsItsJudgesDo(t *testing.T) {
	for want, f := range map[string]files{
		"float_tolerance|1e-6": {"problem.yaml": `validator_flags: float_tolerance "1e-6"`},
		"float_tolerance|1e-5": {"problem.yaml": current, "data/secret/test_group.yaml": "output_validator_args: [float_tolerance 1e-5]"},
		"a b|c=d e|it's":       {"problem.yaml": "validation: custom\nvalidator_flags: >\n 'a b' c=\"d e\" it's", "output_validators/v.py": ""},
		"float_absolute_tolerance|1|float_relative_tolerance|2|case_sensitive": {
			"problem.yaml": "validator_flags: case_sensitive float_tolerance 1", "data/testdata.yaml": "output_validator_flags: float_relative_tolerance 2",
		},
		"case_sensitive": {"domjudge-problem.ini": "special_compare_args = float_tolerance 1", "data/secret/testdata.yaml": "output_validator_flags: case_sensitive"},
	} {
		_, prob := load(t, f.with("data/secret/1").zip(t))
		equal(t, strings.Join(prob.Tests[0].CheckerArgs, "|"), want)
	}
}

func TestAPlainFolderNamesItsCheckerAndInteractor(t *testing.T) {
	p, prob := load(t, files{
		"problem.yaml": "checker: testlib\ninteractor: {kind: cms, source: tools/talk, processes: 2}",
		"chk.cpp":      `#include "testlib.h"`, "testlib.h": "", "tools/talk": "#!/bin/sh\r\n", "1.in": "",
	}.zip(t))
	equal(t, p.Warnings, nil)
	equal(t, []any{prob.Checker.Kind, prob.Checker.Language, len(prob.Checker.Files)}, []any{api.CheckerTestlib, "cpp", 2})
	i := prob.Interactor
	equal(t, []any{i.Kind, i.Language, i.Processes, i.Files["run"]}, []any{api.CheckerCMS, api.LanguageScript, 2, api.Text("#!/bin/sh\n").AsExecutable()})
}

// FuzzConfiguration puts the same text in one configuration file after another.
func FuzzConfiguration(f *testing.F) {
	names := []string{"problem.yaml", "domjudge-problem.ini", ".timelimit", "data/secret/g/test_group.yaml", "data/secret/g/1.yaml", "submissions/submissions.yaml", "data/secret/testdata.yaml"}
	for i, seed := range []string{
		scoring + "limits: {time_limit: 1}\nconstants: {a: {value: 1}}", "timelimit='2' ; s", "1.5", "max_score: 5\nrequire_pass: [sample]",
		"args: [a]", "'{a,b}*':\n  score: [1, 2]\n  secret/*: {required: [TLE]}", "grader_flags: min\nrange: 0 inf",
	} {
		f.Add(uint8(i), seed)
	}
	f.Fuzz(func(t *testing.T, which uint8, content string) {
		pkg := files{"problem.yaml": scoring, "data/secret/g/test_group.yaml": "max_score: 1", "submissions/accepted/a.c": ""}
		name := names[int(which)%len(names)]
		if strings.HasSuffix(name, "testdata.yaml") {
			pkg = files{"problem.yaml": "type: scoring"}
		}
		pkg[name] = content
		p, err := problem.Open(pkg.with("data/sample/1", "data/secret/g/1").zip(t))
		if err != nil {
			equal(t, errors.Is(err, problem.ErrInvalid), true)
			return
		}
		defer func() { _ = p.Close() }()
		prob, err := p.Problem(t.Context(), &daemon{})
		must(t, err)
		equal(t, testNames(prob), []string{"sample/1", "secret/g/1"})
	})
}

func TestNewFilesAreForbiddenWhereTheHomeJudgeForbidsThem(t *testing.T) {
	for _, c := range []struct {
		files
		want bool
	}{
		{files{}, false},
		{files{"domjudge-problem.ini": "timelimit = 1"}, true},
		{files{"problem.yaml": current + "source_url: x"}, true},
		{files{"problem.yaml": current + "allow_file_writing: true"}, false},
	} {
		_, prob := load(t, c.with("data/secret/1").folder(t))
		equal(t, prob.NoNewFiles, c.want)
	}
}
