package config

import (
	"reflect"
	"regexp"
	"slices"
	"testing"
)

func TestChangesNamesTheKeysThatDiffer(t *testing.T) {
	after, err := parse("f", []byte("state_dir = \"/x\"\ngroup = \"sandboxd\"\n[limits.max]\ncpus = 3\n[boxes]\nfirst_uid = 70000\n"))
	if err != nil {
		t.Fatal(err)
	}
	want := []string{"state_dir", "limits.max.cpus", "boxes.first_uid"}
	if got := Changes(Default(), after); !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestEveryKeyThatChangesCanNameIsInTheDefaultFile(t *testing.T) {
	uncommented := regexp.MustCompile(`(?m)^#([a-z\[])`).ReplaceAllString(DefaultFile(), "$1")
	file, defaults := newFaults("f", []byte(uncommented)), reflect.ValueOf(Default())
	walk("", defaults, defaults, func(key string, _, _ reflect.Value) {
		if file.lineOf(key) == 0 {
			t.Errorf("config.toml has no key %s", key)
		}
	})
}
