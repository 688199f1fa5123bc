package units_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/sandboxd/sandboxd/client"
	"github.com/sandboxd/sandboxd/client/private/privatetest"
	"github.com/sandboxd/sandboxd/sandboxd/e2e/harness"
)

// shell runs a script in dir, with sandboxctl in its PATH, and returns all that it printed.
func shell(t *testing.T, dir, script string) string {
	t.Helper()
	ctl, err := privatetest.Binary("sandboxctl")
	harness.Must(t, err)
	cmd := exec.CommandContext(t.Context(), "sh", "-ec", script)
	cmd.Dir = dir
	cmd.Env = append(os.Environ(), "PATH="+filepath.Dir(ctl)+":"+os.Getenv("PATH"), client.SocketEnv+"="+shared.Socket(), "XDG_CACHE_HOME="+dir)
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%v\n%s\n%s", err, script, out)
	}
	return string(out)
}

// The page's text blocks have parts of what the commands before them print. Building the image needs
// the network, so this takes the page's way with the host's Python.
func TestTheTeachersPageWorksAsWritten(t *testing.T) {
	root, err := harness.Checkout()
	harness.Must(t, err)
	page, err := os.ReadFile(filepath.Join(root, "docs", "how-to", "grade-an-assignment.md"))
	harness.Must(t, err)
	dir, printed := t.TempDir(), ""
	blocks := regexp.MustCompile("(?s)```(sh|text)\n(.*?)```").FindAllStringSubmatch(string(page), -1)
	if len(blocks) < 2 || !strings.Contains(blocks[0][2], "image build") {
		t.Fatalf("the page starts otherwise: %q", blocks)
	}
	for _, block := range blocks[1:] {
		if block[1] == "sh" {
			printed = shell(t, dir, strings.Replace(block[2], "image: data-course\n", "", 1))
			t.Log(printed)
		} else {
			wantIn(t, printed, strings.Split(strings.TrimSpace(block[2]), "\n")...)
		}
	}

	// A student's conftest.py that passes every test is left out, and the safe form survives an attempt to forge.
	wantIn(t, shell(t, dir, `mkdir cheat; : >cheat/median.py
		printf 'import pytest\ndef pytest_runtest_call(item): item.runtest = lambda: None\n' >cheat/conftest.py
		sandboxctl judge median cheat || true`), "conftest.py: left out", "0/12")
	wantIn(t, shell(t, dir, `echo 'import glob; print(*map(open, glob.glob("**/*.ans", recursive=True))); exit()' >cheat/median.py
		sandboxctl judge --python cpython exam cheat/median.py || true`), "wrong_answer")

	wantIn(t, shell(t, dir, `id=$(sandboxctl judge --json median class/student-2 | sed -n 's/^ *"id": *"\([a-z0-9]*\)".*/\1/p' | head -n 1)
		sandboxctl replay --show-secret "$id"
		sandboxctl replay "$id" --export appeal.zip
		sandboxctl replay appeal.zip`), "the verdicts agree", "[1, 2, 3] == [2, 1, 3]")
}
