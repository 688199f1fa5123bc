package languages_test

import (
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/sandboxd/e2e/harness"
)

func chosen(t *testing.T) []string {
	switch list := os.Getenv("SANDBOXD_TEST_LANGUAGES"); {
	case list == "all":
		return slices.Sorted(maps.Keys(listed(t, shared)))
	case list != "":
		return strings.Fields(strings.ReplaceAll(list, ",", " "))
	case harness.Guest():
		return []string{"python"} // Other suites compile C there.
	}
	return []string{"go", "c", "cpp", "python", "java", "rust", "javascript"}
}

func TestProgramsGetTheVerdictsThatTheirNamesSay(t *testing.T) {
	t.Parallel()
	for _, id := range chosen(t) {
		t.Run(id, func(t *testing.T) {
			t.Parallel()
			dir := filepath.Join("testdata", id)
			entries, err := os.ReadDir(dir)
			harness.Must(t, err)
			// Every language needs these five. Some have no compile errors.
			verdicts := []api.Verdict{
				api.VerdictAccepted, api.VerdictWrongAnswer, api.VerdictRuntimeError, api.VerdictTimeLimit, api.VerdictMemoryLimit,
			}
			lacking := slices.Clone(verdicts)
			verdicts = append(verdicts, api.VerdictCompileError)
			for _, entry := range entries {
				i := slices.IndexFunc(verdicts, func(v api.Verdict) bool { return strings.HasPrefix(entry.Name(), string(v)) })
				if i < 0 {
					t.Fatalf("%s does not begin with one of %v", entry.Name(), verdicts)
				}
				want := verdicts[i]
				lacking = slices.DeleteFunc(lacking, func(v api.Verdict) bool { return v == want })
				if harness.Guest() && entry.Name() != "accepted.py" {
					continue
				}
				t.Run(entry.Name(), func(t *testing.T) {
					s := sum(id, readProgram(t, filepath.Join(dir, entry.Name())))
					switch want {
					case api.VerdictTimeLimit:
						s.Problem.Limits.CPU = api.Duration(100 * time.Millisecond)
					case api.VerdictMemoryLimit:
						s.Problem.Limits.Memory = 64 * api.MiB
					}
					report := judge(t, shared, s, want)
					if c := report.Compile; want == api.VerdictCompileError && (c.Status != api.StatusRuntimeError || c.Stdout.Size+c.Stderr.Size == 0) {
						t.Errorf("want the compiler's diagnostics, got %s", harness.Describe(*c))
					}
				})
			}
			if len(lacking) > 0 {
				t.Errorf("%s has no program for %v", dir, lacking)
			}
		})
	}
}

func readProgram(t *testing.T, root string) map[string]api.Source {
	files := map[string]api.Source{}
	harness.Must(t, filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		name, inFolder := strings.CutPrefix(path, root+"/")
		if !inFolder {
			name = entry.Name()
		}
		content, err := os.ReadFile(path)
		files[name] = api.Bytes(content)
		return err
	}))
	return files
}

func TestChosenLanguagesAreListedWithAVersion(t *testing.T) {
	onHost(t)
	languages := listed(t, shared)
	for _, id := range chosen(t) {
		if l := languages[id]; !l.Available || !strings.ContainsAny(l.Version, "0123456789") || l.Install == "" {
			t.Errorf("%s: %+v", id, l)
		}
	}
}
