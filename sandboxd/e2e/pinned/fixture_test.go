// Package pinned tests runs and submissions in images, and deterministic runs.
package pinned

import (
	"archive/tar"
	"bytes"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/sandboxd/e2e/harness"
)

// saySource is an interpreter whose every program prints its root's /etc/word. As
// a Kattis checker, it accepts that word alone.
const saySource = `
#include <stdio.h>
#include <string.h>
int main(int argc, char **argv) {
	char word[64] = "host", got[64] = "";
	FILE *f = fopen("/etc/word", "r");
	if (f && fscanf(f, "%63s", word) != 1) return 1;
	if (argc > 4 && argv[4]) return scanf("%63s", got) == 1 && !strcmp(got, word) ? 42 : 43;
	puts(word);
}`

const sayDefinition = `
name = "Say"
extensions = [".say"]
tools.say = ["say"]
version = {argv = ["{say}"], pattern = '(\S+)'}
compile.argv = ["{say}"]
run.argv = ["{say}", "{main}"]
`

// importImage makes an image whose interpreter prints word. It is reached by an
// absolute link, which leads nowhere on the host.
func importImage(t *testing.T, d *harness.Daemon, word, definition string, tags ...string) api.ImageDigest {
	t.Helper()
	program, err := harness.Compile(saySource)
	harness.Must(t, err)
	binary, err := os.ReadFile(program)
	harness.Must(t, err)
	files := map[string]string{"opt/say/bin/say": string(binary), "etc/word": word}
	if definition != "" {
		files["etc/sandboxd/languages.d/say.toml"] = definition
	}
	var archive bytes.Buffer
	w := tar.NewWriter(&archive)
	for _, name := range slices.Sorted(maps.Keys(files)) {
		harness.Must(t, w.WriteHeader(&tar.Header{Name: name, Mode: 0o755, Size: int64(len(files[name]))}))
		_, err := w.Write([]byte(files[name]))
		harness.Must(t, err)
	}
	harness.Must(t, w.WriteHeader(&tar.Header{Name: "usr/bin/say", Typeflag: tar.TypeSymlink, Linkname: "/opt/say/bin/say"}))
	harness.Must(t, w.Close())
	image, err := d.Client.ImportImage(t.Context(), &archive, tags...)
	harness.Must(t, err)
	return image.Digest
}

// startWith starts a daemon that has these definitions, by id, as drop-ins.
func startWith(t *testing.T, definitions map[string]string) *harness.Daemon {
	dir := t.TempDir()
	for id, text := range definitions {
		harness.Must(t, os.WriteFile(filepath.Join(dir, id+".toml"), []byte(text), 0o600))
	}
	return harness.Start(t, fmt.Sprintf("[languages]\ndir = %q\n", dir))
}

func submission(language, image, answer string) api.Submission {
	return api.Submission{Language: language, Files: map[string]api.Source{"main.say": api.Text("")}, Problem: api.Problem{
		Image: image, Limits: harness.Patient(api.Run{}).Limits,
		Tests: []api.Test{{Input: api.Text(""), Answer: api.Text(answer)}},
	}}
}

// accepted judges a submission that must pass, and returns its record.
func accepted(t *testing.T, d *harness.Daemon, s api.Submission) *api.Record {
	t.Helper()
	report, err := d.Client.Judge(t.Context(), s)
	harness.Must(t, err)
	if report.Verdict != api.VerdictAccepted {
		t.Fatalf("%s: %s %+v", report.Verdict, report.Message, report.Tests)
	}
	record, err := d.Client.Record(t.Context(), report.ID)
	harness.Must(t, err)
	return record
}

func wantRefusal(t *testing.T, err error, code api.ErrorCode, field, says string) {
	t.Helper()
	if e, ok := errors.AsType[*api.Error](err); !ok || e.Code != code || e.Field != field || !strings.Contains(e.Message, says) {
		t.Errorf("got %v, want %s at %s that says %q", err, code, field, says)
	}
}
