package problem

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/sandboxd/sandboxd/client/api"
)

func TestAStudentsFilesGetTheNamesThatTheProblemTakes(t *testing.T) {
	for _, c := range []struct{ listed, sent, want string }{
		{"calc.py", "homework1.py", "calc.py"},
		{"calc.py", "hw/Calc.py README.md conftest.py", "calc.py"},
		{"src/a.py b.py", "a.py b.py", "b.py src/a.py"},
		{"src/**/*.java", "src/A.java src/x/y/B.java C.java", "src/A.java src/x/y/B.java"},
		{"*", "a.py conftest.py test_calc.py", "a.py"},
		{"calc.py Makefile", "Makefile", "Makefile"},
		{"calc.py", "old/calc.py new/calc.py", "could both be"},
		{"calc.py", "calc.ipynb", "takes only calc.py"},
	} {
		u := &api.UnitTests{StudentFiles: strings.Fields(c.listed), Files: map[string]api.Source{"test_calc.py": {}}}
		sent := map[string][]byte{}
		for name := range strings.FieldsSeq(c.sent) {
			sent[name] = nil
		}
		files, err := new(Package).studentFiles(u, sent)
		if got := strings.Join(slices.Sorted(maps.Keys(files)), " "); got != c.want && (err == nil || !strings.Contains(err.Error(), c.want)) {
			t.Errorf("%+v: got %q, %v", c, got, err)
		}
	}
}
