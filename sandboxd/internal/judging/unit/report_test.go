package unit

import (
	"strings"
	"testing"

	"github.com/sandboxd/sandboxd/client/api"
)

func TestANameStandsForWholePartsOfAnID(t *testing.T) {
	c := Case{ID: "tests.test_calc.TestAdd.test_add[a.b-2]"}
	for name, want := range map[string]bool{
		"test_add": true, "TestAdd": true, "TestAdd.test_add": true, "test_add[a.b-2]": true, "tests/test_calc.py::TestAdd::test_add[a.b-2]": true,
		"add": false, "test_ad": false, "b-2]": false, "test_calc.test_add": false, "test_add[a.b-3]": false,
	} {
		if _, found := (Report{c}).Find(name); found != want {
			t.Errorf("%s: want %t", name, want)
		}
	}
}

func TestOneFailureAmongATestsCasesDecidesIt(t *testing.T) {
	report := Report{{ID: "T", Outcome: Failed}, {ID: "T/a"}, {ID: "T/b", Outcome: Failed, Message: "why"}, {ID: "T/b"}}
	for name, want := range map[string]Case{"T": report[2], "T/a": report[1], "T/b": report[2]} {
		if got, _ := report.Find(name); got != want {
			t.Errorf("%s: got %+v", name, got)
		}
	}
	if got := report.Unnamed([]string{"T/b"}); len(got) != 1 || got[0].ID != "T/a" {
		t.Errorf("got %+v", got)
	}
}

func TestOnlyAPlainPassPasses(t *testing.T) {
	for format, text := range map[api.ReportFormat]string{
		api.ReportJUnit: `<?xml version="1.0" encoding="UTF-8"?><testsuites><testcase name="a"><failure/></testcase><testsuite><testsuite>
			<testcase name="good"/><testcase name="b"><error/></testcase></testsuite><testcase name="c" status="notrun"/>
			<testcase name="d"><skipped/></testcase></testsuite></testsuites>`,
		api.ReportTAP: "TAP version 14\r\n1..5\r\nnot ok 1 - a\r\n    ok 1 - inner\r\nok 2 good\r\nok 3 - b # SKIP\r\nok 4 - c # skip why\r\nnot ok 5 - d # TODO\r\n",
		api.ReportGo: "=== RUN   a\n--- FAIL: a (0.00s)\n=== RUN   good\nno newline--- PASS: good (0.00s)\n=== RUN   b\n--- SKIP: b (0.00s)\n" +
			"=== RUN   c\n=== RUN   c/d\n--- FAIL: c (0.00s)\n    --- FAIL: c/d (0.00s)\nFAIL\n",
	} {
		report, err := Parse(format, []byte(text))
		for _, name := range strings.Fields("good a b c d") {
			if c, found := report.Find(name); err != nil || !found || (c.Outcome == Passed) != (name == "good") {
				t.Errorf("%s, %s: got %+v, %v", format, name, c, err)
			}
		}
	}
}

func TestAReportThatIsNotWholeIsRefused(t *testing.T) {
	for format, texts := range map[api.ReportFormat][]string{
		api.ReportJUnit: {"", "text", `<testsuite><testcase name="a"/>`, strings.Repeat("<a>", 99) + strings.Repeat("</a>", 99), strings.Repeat("<a/>", maxParts+1)},
		api.ReportTAP:   {"", "ok 1", "1..2\nok 1", "1..1\nok 1\nnot ok 2", "1..1\nok 1\nBail out!", strings.Repeat("\n", maxParts+1)},
		api.ReportGo:    {"", "=== RUN   a\n--- PASS: a (0.00s)\n=== RUN   b\n"},
	} {
		for _, text := range texts {
			if report, err := Parse(format, []byte(text)); err == nil {
				t.Errorf("%s, %.40q: got %+v", format, text, report)
			}
		}
	}
}
