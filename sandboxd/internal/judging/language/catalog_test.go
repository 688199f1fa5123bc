package language

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/sandboxd/sandboxd/client/api"
)

const minimal = `name = "X"
extensions = [".x"]
tools.sh = ["sh"]
version = {argv = ["{sh}"], pattern = '(.)'}
`

func loadOne(t *testing.T, text string) (*Catalog, error) {
	dir := t.TempDir()
	must(t, os.WriteFile(filepath.Join(dir, "x.toml"), []byte(text), 0o600))
	return Load(dir)
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func builtIn(t *testing.T, name string) *Language {
	c, err := Load(filepath.Join(t.TempDir(), "absent"))
	must(t, err)
	l, ok := c.Find(name)
	if !ok {
		t.Fatalf("there is no %s", name)
	}
	return l
}

func TestFaultsNameTheFileLineAndKey(t *testing.T) {
	const run = "run.argv = ['a']\n"
	for text, want := range map[string]string{
		"":                                          "x.toml: run.argv: is required",
		run + "run.speed = 1":                       "x.toml:6: run.speed: unknown key",
		run + "run.extra_memory = '64'":             "x.toml:6: run.extra_memory:",
		run + "run.extra_time = 5":                  "needs a unit",
		run + "run.time_factor = nan":               "x.toml:6: run.time_factor:",
		run + "main.pattern = '('":                  "x.toml:6: main.pattern:",
		run + "aliases = ['cpp20']":                 "x.toml:6: aliases:",
		run + "compile.artifacts = ['../a']":        "x.toml:6: compile.artifacts:",
		run + "warm.argv = ['{main}']":              "no placeholder {main} here",
		"run.argv = ['{mian}']":                     "x.toml:5: run.argv: there is no placeholder {mian}",
		"run.argv = ['-f={sources}']":               "whole argument",
		"run.argv = ['sh', '-ec', 'cat {main}']":    "part of a script",
		"run.argv = ['{sh}', '-c', 'java {class}']": "part of a script",
	} {
		if _, err := loadOne(t, minimal+text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", text, err, want)
		}
	}
}

func TestPlaceholdersAreFilledInOnce(t *testing.T) {
	c, err := loadOne(t, minimal+`run.argv = ["{main}", "{others}", "-m{memory_mb}", "${main}", "{{end}}"]`)
	must(t, err)
	l, _ := c.Find("X")
	got, _ := l.Command(l.Run.Step, Values{Sources: []string{"-b", "{sh}"}, Main: "{sh}", Memory: 3 * api.MiB})
	if want := []string{"./{sh}", "./-b", "-m3", "${main}", "{{end}}"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestMainFileIsFoundOrTheChoiceRefused(t *testing.T) {
	const guard = `if __name__ == "__main__": pass`
	for _, c := range []struct {
		language string
		files    map[string]string
		want     string
	}{
		{"python", map[string]string{"a.py": "", "notes.txt": "", "._a.py": ""}, "a.py"},
		{"python", map[string]string{"a.py": guard, "main.py": ""}, "main.py"},
		{"python", map[string]string{"a.py": "", "b.py": guard}, "b.py"},
		{"python", map[string]string{"a.py": "", "b.py": ""}, ""},
		{"python", map[string]string{"a.txt": "", "b.txt": ""}, ""},
		{"python", map[string]string{"@A.PY": ""}, "x@A.py"},
		{"java", map[string]string{"a.java": `@X("public class No") /* public class No */ class B { char c = '}'; public class No {} } public final class Ü {}`}, "Ü.java"},
		{"java", map[string]string{"a.java": "public class A {}", "b.java": "public class A { void main( }"}, ""},
	} {
		var names []string
		for name := range c.files {
			names = append(names, name)
		}
		got, err := builtIn(t, c.language).Arrange(names, "", func(name string) []byte { return []byte(c.files[name]) })
		if got.Main != c.want || (err != nil) != (c.want == "") {
			t.Errorf("%v: got %q, %v; want %q", c.files, got.Main, err, c.want)
		}
	}
}
