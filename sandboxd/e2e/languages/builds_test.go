package languages_test

import (
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/sandboxd/e2e/harness"
)

const five = "int puts(const char *);\nint main(void) { puts(\"5\"); }\n"

func TestBuildsAreCachedUntilTheirFilesLeaveTheStore(t *testing.T) {
	onHost(t)
	d := harness.Start(t, "")
	wantCached := func(s api.Submission, verdict api.Verdict, want bool) {
		t.Helper()
		if got := judge(t, d, s, verdict).CompileCached; got != want {
			t.Errorf("cached is %t, want %t", got, want)
		}
	}
	good, bad := sum("c", one("a.c", five)), sum("c", one("a.c", "}"))
	wantCached(good, api.VerdictAccepted, false)
	wantCached(bad, api.VerdictCompileError, false)
	harness.Must(t, errors.Join(d.Stop(), d.Restart()))
	wantCached(good, api.VerdictAccepted, true)
	wantCached(bad, api.VerdictCompileError, true)
	stored := map[string]api.Source{"a.c": api.Stored(d.Upload(t, strings.NewReader(five)))}
	wantCached(sum("c", stored), api.VerdictAccepted, true)

	harness.Must(t, d.Stop())
	stores, err := filepath.Glob(filepath.Join(d.Dir, "*", "files"))
	if err != nil || len(stores) != 1 {
		t.Fatalf("found the stores %v, %v", stores, err)
	}
	harness.Must(t, errors.Join(os.RemoveAll(stores[0]), d.Restart()))
	wantCached(good, api.VerdictAccepted, false)
}

func TestEqualSubmissionsAtOnceCompileOnce(t *testing.T) {
	onHost(t)
	var ids []string
	for range 4 {
		report, err := shared.Client.Submit(t.Context(), sum("c", one("at-once.c", five)))
		harness.Must(t, err)
		ids = append(ids, report.ID)
	}
	compiled := 0
	for _, id := range ids {
		report, err := shared.Client.Wait(t.Context(), id)
		if err != nil || report.Verdict != api.VerdictAccepted {
			t.Fatalf("%+v, %v", report, err)
		}
		if !report.CompileCached {
			compiled++
		}
	}
	if compiled != 1 {
		t.Errorf("%d were compiled", compiled)
	}
}

func TestCancellingOneOfTwoEqualBuildsSparesTheOther(t *testing.T) {
	onHost(t)
	s := sum("cpp", one("cancelled.cpp", "#include <iostream>\nint main() { std::cout << 5; }"))
	first, err := shared.Client.Submit(t.Context(), s)
	harness.Must(t, err)
	second, err := shared.Client.Submit(t.Context(), s)
	harness.Must(t, err)
	_, err = shared.Client.Cancel(t.Context(), first.ID)
	harness.Must(t, err)
	if report, err := shared.Client.Wait(t.Context(), second.ID); err != nil || report.Verdict != api.VerdictAccepted {
		t.Errorf("%+v, %v", report, err)
	}
}

// BenchmarkGoHelloWorld builds and judges a new program each time, after a first.
func BenchmarkGoHelloWorld(b *testing.B) {
	hello := func() {
		source := fmt.Sprintf("package main\nimport \"fmt\"\nfunc main() { fmt.Println(5) } // %s", rand.Text())
		judge(b, shared, sum("go", one("main.go", source)), api.VerdictAccepted)
	}
	hello()
	for b.Loop() {
		hello()
	}
}

func TestCompileTimeOutIsNotCached(t *testing.T) {
	onHost(t)
	d := harness.Start(t, "[limits.compile]\ncpu = \"1ms\"")
	for range 2 {
		report := judge(t, d, sum("c", one("a.c", five)), api.VerdictCompileError)
		if report.CompileCached || report.Compile.Status != api.StatusTimeLimit {
			t.Errorf("cached %t: %s", report.CompileCached, harness.Describe(*report.Compile))
		}
	}
}

func TestNoisyCompileSucceedsWithCappedDiagnostics(t *testing.T) {
	onHost(t)
	noise := strings.Repeat("#warning "+strings.Repeat("x", 200)+"\n", 400)
	stderr := judge(t, shared, sum("c", one("a.c", noise+five)), api.VerdictAccepted).Compile.Stderr
	if !stderr.Truncated || len(stderr.Bytes()) > int(api.InlineOutputBytes) {
		t.Errorf("%d of %d bytes, truncated %t", len(stderr.Bytes()), stderr.Size, stderr.Truncated)
	}
}

func TestFileNamesAreNeverOptionsOrShellText(t *testing.T) {
	onHost(t)
	for _, name := range []string{"-o.c", "@a.c", "-d/@x.c", "SOL.C", "no extension"} {
		judge(t, shared, sum("c", one(name, five)), api.VerdictAccepted)
	}
	judge(t, shared, sum("python", one("-c {main} задача.py", "print(5)")), api.VerdictAccepted)
	judge(t, shared, sum("js", one(`$(exit 1)"; exit 1; '.js`, "console.log(5)")), api.VerdictAccepted)
}

func TestDropInsAddReplaceAndDisableLanguages(t *testing.T) {
	onHost(t)
	const definition = `name = "Shell"
extensions = [".dash"]
install = "ask the operator"
tools.sh = [%q]
version = {argv = ["{sh}", "-c", %q], pattern = 'v(\S+)'}
run.argv = ["{sh}", "{main}"]
`
	dir := t.TempDir()
	for id, text := range map[string]string{
		"added":  fmt.Sprintf(definition, "sh", "echo v1.2"),
		"c":      fmt.Sprintf(definition, "sh", "echo v3"),
		"broken": fmt.Sprintf(definition, "sh", "echo no licence >&2; exit 1"),
		"absent": fmt.Sprintf(definition, "no-such-shell", "echo v1"),
		"cpp":    "disabled = true",
	} {
		harness.Must(t, os.WriteFile(filepath.Join(dir, id+".toml"), []byte(text), 0o600))
	}
	d := harness.Start(t, fmt.Sprintf("languages.dir = %q", dir))
	for _, id := range []string{"added", "c"} {
		judge(t, d, sum(id, one("a.dash", "read a b; echo $((a + b))")), api.VerdictAccepted)
	}
	languages := listed(t, d)
	if _, still := languages["cpp"]; still || languages["added"].Version != "1.2" {
		t.Errorf("cpp is %+v, added is %+v", languages["cpp"], languages["added"])
	}
	for id, reason := range map[string]string{"broken": "no licence", "absent": "no-such-shell was not found"} {
		if l := languages[id]; l.Available || !strings.Contains(l.Reason, reason) {
			t.Errorf("%+v", l)
		}
		_, err := d.Client.Judge(t.Context(), sum(id, one("a.dash", "")))
		if err == nil || !strings.Contains(err.Error(), reason) || !strings.Contains(err.Error(), "ask the operator") {
			t.Errorf("%s: %v", id, err)
		}
	}
}
