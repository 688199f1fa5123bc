package imagebuild

import (
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
)

const sample = `tag = "course"
languages = ["python", "c"]
[debian]
suite = "trixie"
packages = ["gcc", "g++=4:14.2.0-1"]
[conda]
packages = ["python=3.13", "pandas >=2,<4", "libblas=3.9=*openblas"]
`

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func wantError(t *testing.T, err error, says string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), says) {
		t.Errorf("got %v, want an error that says %q", err, says)
	}
}

func TestTheShippedRecipesHaveTheTagsOfTheirNames(t *testing.T) {
	for _, name := range []string{"contest", "data-course", "lab"} {
		if r := must(ParseRecipe(must(os.ReadFile(filepath.Join("../../../../examples/images", name+".toml"))))); r.Tag != name {
			t.Errorf("%s has the tag %q", name, r.Tag)
		}
	}
}

func TestOrderAndEncodingDoNotChangeARecipe(t *testing.T) {
	want := must(ParseRecipe([]byte(sample)))
	for _, text := range []string{
		"\ufeff" + strings.ReplaceAll(sample, "\n", "\r\n"),
		"\xff\xfe" + strings.Join(strings.Split(sample, ""), "\x00") + "\x00",
		strings.Replace(sample, `"python", "c"`, `"c", "python", "c"`, 1),
	} {
		if got := must(ParseRecipe([]byte(text))); !reflect.DeepEqual(got, want) {
			t.Errorf("%q reads as %+v", text, got)
		}
	}
}

func TestARecipeHoldsNothingThatAToolWouldTakeForMore(t *testing.T) {
	for old, all := range map[string][]string{
		`"gcc"`:         {"--hook-dir=x", "./a.deb", "?essential", "gcc-", "gcc,make", "gcc make", "gcc/sid", "$(id)", "gcc*", `gcc\n`, ""},
		`"python=3.13"`: {"--no-deps", "other::python", "http://127.0.0.1/a.conda", "a-1-0.conda", "python[channel=other]", "python=3;id", "../a"},
		`"trixie"`:      {"-v", "trixie main", "../x"},
		`"c"`:           {"../c", "C", "c d"},
	} {
		for _, bad := range all {
			_, err := ParseRecipe([]byte(strings.Replace(sample, old, `"`+bad+`"`, 1)))
			wantError(t, err, `"`+bad+`" is `)
		}
	}
}

func TestAMistakeInARecipeIsNamed(t *testing.T) {
	for _, c := range []struct{ old, new, says string }{
		{`tag = "course"`, "", "tag is missing"},
		{`"course"`, `"My Course"`, "lower-case name"},
		{`suite = "trixie"`, "", "debian.suite is missing"},
		{"[conda]", "[conda]\nchannels = ['other']", `line 7: there is no key "conda.channels"`},
		{`"trixie"`, "trixie", "line 4"},
		{"[conda]", "[conda]\nmirror = 'http://127.0.0.1/other'", "must end in /conda-forge"},
		{"[conda]", "[conda]\nmirror = 'http://a:b@127.0.0.1/conda-forge'", "password"},
		{"suite = ", "suite =\u00a0", "line 4 has a no-break space"},
		{"[debian]", "[debian]\nmirror = '[trusted=yes] http://127.0.0.1/debian'", "one http or https address"},
		{"[debian]", "[debian]\nsecurity_mirror = 'http://127.0.0.1/debian'", "needs debian.mirror"},
		{"[conda]", "[check]\njava = ''\n[conda]", `"java" is not among the languages`},
	} {
		_, err := ParseRecipe([]byte(strings.Replace(sample, c.old, c.new, 1)))
		wantError(t, err, c.says)
	}
}
