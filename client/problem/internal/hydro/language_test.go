package hydro

import "testing"

func TestNamesOfFilesFindTheirLanguages(t *testing.T) {
	for name, want := range map[string]string{"chk.cc.cc23o2": "cpp23", "chk.cc": "cpp", "chk@py.py2": "python2", "chk.py": "python"} {
		if got := languageInName(name); got != want {
			t.Errorf("%s is in %s, want %s", name, got, want)
		}
	}
}
