package languages_test

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/sandboxd/e2e/harness"
)

func crlf(text string) string { return strings.ReplaceAll(text, "\n", "\r\n") }

// inUTF16 returns text with a byte-order mark and CRLF, as Windows saves it.
func inUTF16(t *testing.T, order unicode.Endianness, text string) string {
	encoded, err := unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(crlf(text))
	harness.Must(t, err)
	return encoded
}

func acceptedProgram(t *testing.T, id string) (name, text string) {
	paths, err := filepath.Glob(filepath.Join("testdata", id, "accepted.*"))
	if err != nil || len(paths) != 1 {
		t.Fatalf("found %v, %v", paths, err)
	}
	content, err := os.ReadFile(paths[0])
	harness.Must(t, err)
	return filepath.Base(paths[0]), string(content)
}

// Every form decodes to the language's accepted program, so all share one build.
func TestASourceIsJudgedAlikeHoweverItWasSaved(t *testing.T) {
	onHost(t)
	for _, id := range chosen(t) {
		t.Run(id, func(t *testing.T) {
			t.Parallel()
			name, text := acceptedProgram(t, id)
			plain := judge(t, shared, sum(id, one(name, text)), api.VerdictAccepted)
			for form, saved := range map[string]string{
				"byte-order mark":  "\ufeff" + text,
				"CRLF":             crlf(text),
				"CR":               strings.ReplaceAll(text, "\n", "\r"),
				"no final newline": strings.TrimSuffix(text, "\n"),
				"UTF-16LE":         inUTF16(t, unicode.LittleEndian, text),
				"UTF-16BE":         inUTF16(t, unicode.BigEndian, text),
			} {
				t.Run(form, func(t *testing.T) {
					inline, stored := api.Text(saved), api.Stored(shared.Upload(t, strings.NewReader(saved)))
					// Both paths share the plan, so a form takes one each way.
					submitted, executed := inline, stored
					if form == "CRLF" || form == "UTF-16BE" {
						submitted, executed = stored, inline
					}
					report := judge(t, shared, sum(id, map[string]api.Source{name: submitted}), api.VerdictAccepted)
					if plain.Compile != nil && !report.CompileCached {
						t.Error("it was compiled again, so it decodes to another text")
					}
					record, err := shared.Client.Record(t.Context(), report.ID)
					harness.Must(t, err)
					if record.Sources[name] != inline.Digest() {
						t.Errorf("the record has %v, not the hash of the bytes as sent", record.Sources)
					}
					if got := printed(t, id, map[string]api.Source{name: executed}); strings.TrimSpace(got) != "5" {
						t.Errorf("the execution printed %q", got)
					}
				})
			}
		})
	}
}

// printed returns what an execution prints.
func printed(t *testing.T, language string, files map[string]api.Source) string {
	t.Helper()
	s := sum(language, files)
	result, err := shared.Client.Execute(t.Context(), api.Execution{Language: language, Files: files, Stdin: s.Problem.Tests[0].Input, Limits: s.Problem.Limits})
	harness.Must(t, err)
	if result.Run == nil {
		t.Fatalf("compile: %s", harness.Describe(*result.Compile))
	}
	if result.Run.Status != api.StatusOK || result.Run.Stdout.Text == nil {
		t.Fatalf("run: %s", harness.Describe(*result.Run))
	}
	return *result.Run.Stdout.Text
}

func TestTheMainFileIsLookedForInDecodedText(t *testing.T) {
	onHost(t)
	judge(t, shared, sum("python", map[string]api.Source{
		"a.py": api.Text("\ufefffive = 5"),
		"b.py": api.Text(inUTF16(t, unicode.BigEndian, "import a\nif __name__ == '__main__':\n    print(a.five)\n")),
	}), api.VerdictAccepted)
}

func TestGradersHeadersAndCheckersAreDecoded(t *testing.T) {
	onHost(t)
	wide := func(text string) api.Source { return api.Text(inUTF16(t, unicode.LittleEndian, text)) }
	s := sum("c", one("sum.c", "#include \"sum.h\"\nint sum(void) { return FIVE; }\n"))
	s.Problem.Grader.Files = map[string]api.Source{
		"sum.h":    wide("#define FIVE 5\n"),
		"grader.c": wide("#include <stdio.h>\nint sum(void);\nint main(void) { printf(\"%d\", sum()); }\n"),
	}
	s.Problem.Checker = api.Checker{Kind: api.CheckerKattis, Program: api.Program{
		Language: "python", Files: map[string]api.Source{"check.py": wide("exit(42 if input() == '5' else 43)\n")},
	}}
	judge(t, shared, s, api.VerdictAccepted)
}

func TestDataAndOtherEncodingsKeepTheirBytes(t *testing.T) {
	onHost(t)
	got := printed(t, "python", map[string]api.Source{
		"a.py":     api.Text("# coding: gbk\r\nprint(ord('\xd6\xd0'), open('data.txt', 'rb').read())\r\n"),
		"data.txt": api.Text("\ufeff1\r\n2"),
	})
	if want := `20013 b'\xef\xbb\xbf1\r\n2'` + "\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestTheSizeBoundHoldsAfterDecoding(t *testing.T) {
	onHost(t)
	// Each of these characters grows from two bytes to three.
	wide := append([]byte("\xff\xfe"), bytes.Repeat([]byte("\x2d\x4e"), int(api.MiB))...)
	source, files := api.Stored(shared.Upload(t, bytes.NewReader(wide))), map[string]api.Source{}
	for i := range int(api.MaxSourceBytes/(3*api.MiB)) + 1 {
		files[strings.Repeat("a", i+1)+".c"] = source
	}
	_, err := shared.Client.Submit(t.Context(), sum("c", files))
	if refusal, ok := errors.AsType[*api.Error](err); !ok || refusal.Code != api.CodeTooLarge || !strings.Contains(refusal.Message, "once decoded") {
		t.Errorf("got %v", err)
	}
}
