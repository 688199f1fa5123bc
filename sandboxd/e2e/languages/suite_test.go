package languages_test

import (
	"bytes"
	"os"
	"path/filepath"
	"testing"

	"github.com/pelletier/go-toml/v2"

	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/sandboxd/e2e/harness"
)

// suiteDir holds the tables and a folder for each language. cases.toml describes the format.
const suiteDir = "testdata/conformance"

// suite is one language's folder, and what its language.toml declares.
type suite struct {
	id      string
	Names   []string          `toml:"names"`
	Lacks   map[string]string `toml:"lacks"`
	Differs map[string]struct {
		Want   api.Verdict `toml:"want"`
		Reason string      `toml:"reason"`
	} `toml:"differs"`
	Memory struct {
		NoCollector string      `toml:"no_collector"`
		Shares      []share     `toml:"shares"`
		Rows        []memoryRow `toml:"rows"`
	} `toml:"memory"`
}

func readTable[T any](t *testing.T, name string) (table T) {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(suiteDir, name))
	harness.Must(t, err)
	if err := toml.NewDecoder(bytes.NewReader(data)).DisallowUnknownFields().Decode(&table); err != nil {
		t.Fatalf("%s: %v", name, err)
	}
	return table
}

// eachSuite runs test for each chosen language.
func eachSuite(t *testing.T, test func(*testing.T, suite)) {
	onHost(t)
	for _, id := range chosen(t) {
		t.Run(id, func(t *testing.T) {
			t.Parallel()
			s := readTable[suite](t, filepath.Join(id, "language.toml"))
			s.id = id
			test(t, s)
		})
	}
}

// program is a source file, and the arguments that choose what it does.
type program struct {
	name   string
	source []byte
	args   []string
}

// program returns the file with this name, or else the shared one.
func (s suite) program(t *testing.T, name string) program {
	t.Helper()
	for _, p := range []program{{name: name}, {name: "main", args: []string{name}}} {
		paths, err := filepath.Glob(filepath.Join(suiteDir, s.id, p.name+".*"))
		harness.Must(t, err)
		if len(paths) == 1 {
			p.name = filepath.Base(paths[0])
			p.source, err = os.ReadFile(paths[0])
			harness.Must(t, err)
			return p
		}
	}
	t.Fatalf("%s needs one file called %s.* or main.*", s.id, name)
	return program{}
}

// submission has one test, which still lacks its input and answer.
func (s suite) submission(p program) api.Submission {
	submission := sum(s.id, map[string]api.Source{p.name: api.Bytes(p.source)})
	submission.Problem.Limits.CPU, submission.Problem.Limits.Wall = 6*submission.Problem.Limits.CPU, 5*submission.Problem.Limits.Wall
	submission.Problem.Tests = []api.Test{{Args: p.args}}
	return submission
}

// size is written with a unit, such as "64MiB".
type size struct{ api.Size }

func (s *size) UnmarshalText(text []byte) (err error) {
	s.Size, err = api.ParseSize(string(text))
	return err
}
