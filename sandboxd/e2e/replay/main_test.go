// Package replay_test replays, exports and rejudges submissions on real daemons.
package replay_test

import (
	"archive/tar"
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/client/private/privatetest"
	"github.com/sandboxd/sandboxd/sandboxd/e2e/harness"
)

// interpreter prints its version whatever the script says.
const interpreter = `#include <stdio.h>
int main(void) { puts("%s"); return 0; }`

const definition = `name = "Toy"
extensions = [".toy"]
[tools]
toy = ["/usr/bin/toy"]
[version]
argv = ["{toy}"]
pattern = '(\S+)'
[run]
argv = ["{toy}", "{main}"]
`

// importImage points the tag "contest" at an image whose interpreter prints version.
func importImage(t *testing.T, d *harness.Daemon, version string) api.ImageDigest {
	t.Helper()
	path, err := harness.Compile(fmt.Sprintf(interpreter, version))
	harness.Must(t, err)
	program, err := os.ReadFile(path)
	harness.Must(t, err)
	var stream bytes.Buffer
	w := tar.NewWriter(&stream)
	for name, content := range map[string][]byte{"usr/bin/toy": program, "etc/sandboxd/languages.d/toy.toml": []byte(definition)} {
		harness.Must(t, w.WriteHeader(&tar.Header{Name: name, Mode: 0o755, Size: int64(len(content))}))
		_, err := w.Write(content)
		harness.Must(t, err)
	}
	harness.Must(t, w.Close())
	image, err := d.Client.ImportImage(t.Context(), &stream, "contest")
	harness.Must(t, err)
	return image.Digest
}

const secret = "the-hidden-input"

// judge submits in the image "contest", with a hidden test that wants answer.
func judge(t *testing.T, d *harness.Daemon, tenant, answer string, want api.Verdict) *api.Report {
	t.Helper()
	report, err := d.Client.Judge(t.Context(), api.Submission{
		Language: "toy", Tenant: tenant, Files: map[string]api.Source{"main.toy": api.Text("version")},
		Problem: api.Problem{
			Image: "contest", Limits: api.Limits{CPU: 10e9},
			Tests: []api.Test{{Input: api.Stored(d.Upload(t, strings.NewReader(secret))), Answer: api.Text(answer), Hidden: true}},
		},
	})
	harness.Must(t, err)
	if report.Verdict != want {
		t.Fatalf("got %+v, want %s", report, want)
	}
	return report
}

// ctl runs sandboxctl, which must exit with status and print each of want.
func ctl(t *testing.T, d *harness.Daemon, status int, args []string, want ...string) string {
	t.Helper()
	binary, err := privatetest.Binary("sandboxctl")
	harness.Must(t, err)
	cmd := exec.Command(binary, append([]string{"--socket", d.Socket()}, args...)...)
	out, err := cmd.CombinedOutput()
	if cmd.ProcessState.ExitCode() != status {
		t.Fatalf("%v: %v, want status %d\n%s", args, err, status, out)
	}
	for _, text := range want {
		if !bytes.Contains(out, []byte(text)) {
			t.Fatalf("%v does not say %q:\n%s", args, text, out)
		}
	}
	return string(out)
}
