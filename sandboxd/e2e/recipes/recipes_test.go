//go:build recipes

// Package recipes_test builds the example images for real. It needs the network: run make test-recipes.
package recipes_test

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/client/private/privatetest"
	"github.com/sandboxd/sandboxd/sandboxd/e2e/harness"
)

type built struct {
	api.Image
	Languages []struct{ ID, Version string }
}

func build(t *testing.T, d *harness.Daemon, recipe, lock string) (image built) {
	binary, err := privatetest.Binary("sandboxctl")
	harness.Must(t, err)
	cmd := exec.Command(binary, "--socket", d.Socket(), "--json", "image", "build", "--lock", lock, recipe)
	cmd.Stderr = t.Output()
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("%v\n%.4000s", err, out)
	}
	harness.Must(t, json.Unmarshal(out, &image))
	return image
}

func TestEachRecipeBuildsTwiceToOneDigestAndJudges(t *testing.T) {
	recipes, err := filepath.Glob("../../../examples/images/*.toml")
	harness.Must(t, err)
	for _, recipe := range recipes {
		t.Run(filepath.Base(recipe), func(t *testing.T) {
			d, lock := harness.Start(t, ""), filepath.Join(t.TempDir(), "lock")
			image := build(t, d, recipe, lock)
			for _, l := range image.Languages {
				judgeSum(t, d, image.Tags[0], l.ID)
			}
			if again := build(t, d, recipe, lock); again.Digest != image.Digest {
				t.Errorf("the lock of %s gave %s", image.Digest, again.Digest)
			}
			t.Logf("%+v", image)
		})
	}
}

// judgeSum judges the plainest program of the languages' conformance suite.
func judgeSum(t *testing.T, d *harness.Daemon, image, language string) {
	programs, _ := filepath.Glob(filepath.Join("../languages/testdata", language, "accepted.*"))
	if len(programs) == 0 {
		t.Fatalf("there is no program in %s", language)
	}
	source, err := os.ReadFile(programs[0])
	harness.Must(t, err)
	report, err := d.Client.Judge(t.Context(), api.Submission{
		Language: language, Files: map[string]api.Source{filepath.Base(programs[0]): api.Bytes(source)},
		Problem: api.Problem{
			Image: image, Limits: api.Limits{CPU: api.Duration(10 * time.Second)},
			Tests: []api.Test{{Input: api.Text("2 3\n"), Answer: api.Text("5\n")}},
		},
	})
	harness.Must(t, err)
	if report.Verdict != api.VerdictAccepted {
		t.Errorf("%s: %+v", language, report)
	}
}
