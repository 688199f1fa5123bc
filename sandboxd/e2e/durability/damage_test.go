package durability

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/sandboxd/sandboxd/client"
	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/sandboxd/e2e/harness"
)

// stateFiles lists what matches below the state directory, which must be something.
func stateFiles(t *testing.T, d *harness.Daemon, pattern string) []string {
	t.Helper()
	paths, err := filepath.Glob(filepath.Join(d.Dir, "state", pattern))
	if err != nil || len(paths) == 0 {
		t.Fatalf("nothing matches %s: %v", pattern, err)
	}
	return paths
}

func storedPath(t *testing.T, d *harness.Daemon, id api.FileID) string {
	t.Helper()
	return stateFiles(t, d, "files/*/"+strings.TrimPrefix(string(id), "sha256:"))[0]
}

func wantDamage(t *testing.T, what string, err error) {
	t.Helper()
	if !errors.Is(err, client.ErrInternal) || !strings.Contains(err.Error(), "upload it again") {
		t.Errorf("%s gave %v", what, err)
	}
}

func TestADamagedFileIsRefusedOnEveryPathUntilItIsUploadedAgain(t *testing.T) {
	d := harness.Start(t, "")
	id := d.Upload(t, strings.NewReader("12\n"))
	s := submission("12")
	s.Problem.Tests[0].Answer = api.Stored(id)
	first := wait(t, d, submit(t, d, s), api.VerdictAccepted)
	for _, stopped := range []bool{true, false} {
		if stopped {
			harness.Must(t, d.Stop())
		}
		harness.Must(t, os.Truncate(storedPath(t, d, id), 1))
		if stopped {
			harness.Must(t, d.Restart())
		}
		_, err := d.Client.Submit(patient(t), s)
		wantDamage(t, "a submission", err)
		_, err = d.Client.Run(patient(t), api.Run{Argv: []string{"cat"}, Stdin: api.Stored(id)})
		wantDamage(t, "a run", err)
		_, err = d.Client.Execute(patient(t), api.Execution{Language: "c", Files: map[string]api.Source{"main.c": api.Stored(id)}})
		wantDamage(t, "an execution", err)
		_, err = d.Client.Download(patient(t), id)
		wantDamage(t, "a download", err)
		d.HTTP(t, http.MethodPost, "/v1/submissions/"+first.ID+"/replay", "").WantError(t, http.StatusInternalServerError)
		if _, err := d.Client.Stat(patient(t), id); !errors.Is(err, client.ErrNotFound) {
			t.Errorf("a client that asks first would not upload it: %v", err)
		}
		d.Upload(t, strings.NewReader("12\n"))
		wait(t, d, submit(t, d, s), api.VerdictAccepted)
	}
	if want := "damaged; upload it again\" id=" + string(id); !strings.Contains(d.Log(), want) {
		t.Errorf("the log lacks %s", want)
	}
}

func TestWaitingSubmissionsFailOnLostFilesUnlessTheyAreRepaired(t *testing.T) {
	d := harness.Start(t, "")
	occupy(t, d)
	// Two submissions for each core begin at once, and only those after them wait.
	for range 2 * d.Status(t).Cores.Total {
		submit(t, d, submission("0"))
	}
	var ids []string
	var files []api.FileID
	for i := range 4 {
		s := submission(fmt.Sprint(10 + i))
		files = append(files, d.Upload(t, strings.NewReader(fmt.Sprint(10+i))))
		s.Problem.Tests[0].Input, s.Problem.Tests[0].Hidden = api.Stored(files[i]), true
		ids = append(ids, submit(t, d, s))
		if path := storedPath(t, d, files[i]); i%2 == 0 {
			harness.Must(t, os.Truncate(path, 1))
		} else {
			harness.Must(t, os.Remove(path))
		}
	}
	d.Upload(t, strings.NewReader("10"))
	d.Upload(t, strings.NewReader("11"))
	harness.Must(t, d.Kill())
	harness.Must(t, d.Restart())
	for i := range 2 {
		wait(t, d, ids[i], api.VerdictAccepted)
		message := wait(t, d, ids[2+i], api.VerdictInternalError).Message
		if !strings.Contains(message, "upload it again") || strings.Contains(message, string(files[2+i])) {
			t.Errorf("the message for a hidden test is %q", message)
		}
	}
}

func TestDamageDuringADownloadBreaksItOff(t *testing.T) {
	d := harness.Start(t, "")
	size := int64(harness.Scale(16 * api.MiB)) // more than the socket holds
	id := d.Upload(t, strings.NewReader(strings.Repeat("x", int(size))))
	content, err := d.Client.Download(patient(t), id)
	harness.Must(t, err)
	defer func() { _ = content.Close() }()
	path := storedPath(t, d, id)
	harness.Must(t, errors.Join(os.Truncate(path, size-9), os.Truncate(path, size)))
	if n, err := io.Copy(io.Discard, content); err == nil {
		t.Errorf("%d bytes were served as good", n)
	}
}

// copier is a language whose build joins the source to a file of its warm cache.
const copier = `name = "Copier"
extensions = [".copier"]
[tools]
sh = ["sh"]
[version]
argv = ["{sh}", "-c", "echo 1.0"]
pattern = '(\S+)'
[main]
names = ["main.copier"]
[warm]
argv = ["{sh}", "-c", "mkdir -p .warm && echo 'n=7' >.warm/head"]
[compile]
argv = ["{sh}", "-c", 'cat .warm/head "$0" >built', "{main}"]
artifacts = ["built"]
[run]
argv = ["{sh}", "built"]
`

func TestADamagedBuildIsMadeAgain(t *testing.T) {
	languages := t.TempDir()
	harness.Must(t, os.WriteFile(filepath.Join(languages, "copier.toml"), []byte(copier), 0o600))
	d := harness.Start(t, fmt.Sprintf("[languages]\ndir = %q\n", languages))
	s := submission("7")
	s.Language, s.Files = "copier", map[string]api.Source{"main.copier": api.Text("echo $n\n")}
	judge := func(wantCached bool) {
		t.Helper()
		if report := wait(t, d, submit(t, d, s), api.VerdictAccepted); report.CompileCached != wantCached {
			t.Errorf("got %s", encode(t, report))
		}
	}
	replace := func(pattern, old, replacement string) {
		for _, path := range stateFiles(t, d, pattern) {
			content, err := os.ReadFile(path)
			harness.Must(t, err)
			harness.Must(t, os.WriteFile(path, []byte(strings.Replace(string(content), old, replacement, 1)), 0))
		}
	}
	judge(false)
	replace("files/*/*", "n=7", "n=8")
	judge(false)
	replace("cache/builds/*", `"built"`, `"guilt"`)
	judge(false)
	replace("cache/warm/*/head", "n=7", "n=8")
	replace("files/*/*", "n=7", "n=8")
	judge(false)

	harness.Must(t, d.Stop())
	replace("cache/versions/*", "1.0", "1.1")
	harness.Must(t, d.Restart())
	judge(true)
}

func TestDamageWhileATestRunsGivesNoVerdict(t *testing.T) {
	d := harness.Start(t, "")
	for _, repair := range []bool{false, true} {
		// The program reads its input until that changes, and then until the file is unlinked.
		reader := d.Compiled(t, fmt.Sprintf(`#include <stdbool.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <unistd.h>
int main(void) {
	char c; struct stat s;
	prctl(PR_SET_NAME, "reader");
	while (pread(0, &c, 1, 0) == 1) usleep(1000);
	while (%t && !fstat(0, &s) && s.st_nlink) usleep(1000);
}`, repair))
		s := submission("0")
		s.Files["main.sh"], s.Problem.Tests[0].Files = api.Text("exec ./reader\n"), map[string]api.Source{"reader": reader}
		input := d.Upload(t, strings.NewReader("0"))
		s.Problem.Tests[0].Input = api.Stored(input)
		id := submit(t, d, s)
		awaitProcess(t, d, "reader")
		harness.Must(t, os.Truncate(storedPath(t, d, input), 0))
		if repair {
			d.Upload(t, strings.NewReader("0"))
		}
		wait(t, d, id, api.VerdictInternalError)
	}
}

func TestDamageToARunningProgramGivesNoVerdict(t *testing.T) {
	d := harness.Start(t, "")
	script := api.Text("tail -f /dev/null &\nwhile [ -s $0 ]; do sleep 0.05; done\n")
	s := submission("0")
	s.Files["main.sh"] = script
	id := submit(t, d, s)
	awaitProcess(t, d, "tail") // A sleep may be left from the self-test.
	harness.Must(t, os.Truncate(storedPath(t, d, api.FileID(script.Digest())), 0))
	wait(t, d, id, api.VerdictInternalError)
}

func awaitProcess(t *testing.T, d *harness.Daemon, name string) {
	t.Helper()
	harness.Eventually(t, func() error {
		for _, p := range d.Descendants() {
			if strings.TrimSpace(p.Read("comm")) == name {
				return nil
			}
		}
		return errors.New("no process is called " + name)
	})
}
