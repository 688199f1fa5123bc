package polygon

import "testing"

func TestTypesOfSourcesFindTheirLanguages(t *testing.T) {
	for kind, want := range map[string]string{
		"cpp.gcc14-64-msys2-g++23": "cpp23", "cpp.gcc13-64-winlibs-g++20": "cpp", "python.2": "python2", "python.pypy2": "python2", "python.3": "python3",
	} {
		if id, flags := language(kind); id != want || flags != nil {
			t.Errorf("%s is %s with %q, want %s", kind, id, flags, want)
		}
	}
}
