//go:build recipes

// Package recipes_test builds the example images for real. It needs the network: run make test-recipes.
package recipes_test

import (
	"archive/tar"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"testing"
	"time"

	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/client/private/privatetest"
	"github.com/sandboxd/sandboxd/sandboxd/e2e/harness"
)

type built struct {
	api.Image
	Languages   []struct{ ID, Version string }
	Differences []struct{ Change, Name string }
}

// labRecipe is the one recipe whose packages make random files.
const labRecipe = "../../../examples/images/lab.toml"

func build(t *testing.T, d *harness.Daemon, recipe, lock string, status int) (image built) {
	binary, err := privatetest.Binary("sandboxctl")
	harness.Must(t, err)
	cmd := exec.Command(binary, "--socket", d.Socket(), "--json", "image", "build", "--lock", lock, recipe)
	cmd.Stderr = t.Output()
	out, err := cmd.Output()
	if cmd.ProcessState.ExitCode() != status {
		t.Fatalf("%v\n%.4000s", err, out)
	}
	harness.Must(t, json.Unmarshal(out, &image))
	return image
}

func TestEachRecipeBuildsTwiceToOneDigestAndJudges(t *testing.T) {
	recipes, err := filepath.Glob("../../../examples/images/*.toml")
	harness.Must(t, err)
	for _, recipe := range recipes {
		if recipe == labRecipe {
			continue
		}
		t.Run(filepath.Base(recipe), func(t *testing.T) {
			d, lock := harness.Start(t, ""), filepath.Join(t.TempDir(), "lock")
			image := build(t, d, recipe, lock, 0)
			for _, l := range image.Languages {
				judgeSum(t, d, image.Tags[0], l.ID)
			}
			if again := build(t, d, recipe, lock, 0); again.Digest != image.Digest {
				t.Errorf("the lock of %s gave %s", image.Digest, again.Digest)
			}
			t.Logf("%+v", image)
		})
	}
}

func TestTheLabKeepsOwnersAndDiffersOnlyInItsKeysAndCluster(t *testing.T) {
	d, lock := harness.Start(t, ""), filepath.Join(t.TempDir(), "lock")
	image := build(t, d, labRecipe, lock, 0)
	found := attributes(t, d, image.Digest)
	for name, want := range map[string]string{
		"usr/bin/sudo": `0:0 4755`, "usr/bin/crontab": `0:[1-9]\d* 2755`, "etc/shadow": `0:42 640`, "var/tmp/": `0:0 1777`,
		"var/lib/postgresql/15/main/": `[1-9]\d*:[1-9]\d* 700`, "etc/ssh/ssh_host_ed25519_key": `0:0 600`,
		"var/lib/dpkg/status": `0:0 644`, "usr/bin/apt-get": `0:0 755`, "etc/": `0:0 755`, "etc/sandboxd/image.toml": `0:0 644`,
	} {
		if !regexp.MustCompile("^" + want + "$").MatchString(found[name]) {
			t.Errorf("%s has %q, want %s", name, found[name], want)
		}
	}
	random := regexp.MustCompile(`^/(etc/ssh/ssh_host_|etc/ssl/(certs|private)/|var/lib/postgresql/)`)
	for _, difference := range build(t, d, labRecipe, lock, 1).Differences {
		if !random.MatchString(difference.Name) {
			t.Errorf("a second build has %+v", difference)
		}
	}
	t.Logf("%+v", image)
}

// attributes returns "UID:GID MODE" for each entry of an image's export.
func attributes(t *testing.T, d *harness.Daemon, image api.ImageDigest) map[string]string {
	export, err := d.Client.ExportImage(t.Context(), string(image))
	harness.Must(t, err)
	defer func() { _ = export.Close() }()
	found := map[string]string{}
	for r := tar.NewReader(export); ; {
		h, err := r.Next()
		if err == io.EOF {
			return found
		}
		harness.Must(t, err)
		found[h.Name] = fmt.Sprintf("%d:%d %o", h.Uid, h.Gid, h.Mode)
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
