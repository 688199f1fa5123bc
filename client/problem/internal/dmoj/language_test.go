package dmoj

import "testing"

func TestExecutorsFindTheirLanguages(t *testing.T) {
	for executor, want := range map[string]string{"CPP23": "cpp23", "CLPP23": "cpp23", "CPP20": "cpp", "PY2": "python2", "PY3": "py"} {
		if got := languageOf(executor); got != want {
			t.Errorf("%s is %s, want %s", executor, got, want)
		}
	}
}
