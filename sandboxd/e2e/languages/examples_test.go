package languages_test

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/sandboxd/sandboxd/client/private/privatetest"
	"github.com/sandboxd/sandboxd/sandboxd/e2e/harness"
)

// example starts a daemon with the definition in a folder of examples/, and returns a
// function that runs sandboxctl in the problem there and checks what it prints.
func example(t *testing.T, name string) func(command string, want ...string) {
	checkout, err := harness.Checkout()
	harness.Must(t, err)
	ctl, err := privatetest.Binary("sandboxctl")
	harness.Must(t, err)
	dir := filepath.Join(checkout, "examples", name)
	d := harness.Start(t, fmt.Sprintf("[languages]\ndir = %q\n", dir))
	return func(command string, want ...string) {
		t.Helper()
		cmd := exec.Command(ctl, append([]string{"--socket", d.Socket()}, strings.Fields(command)...)...)
		cmd.Dir = filepath.Join(dir, "problem")
		output, err := cmd.CombinedOutput()
		for _, text := range want {
			if !strings.Contains(string(output), text) {
				t.Errorf("sandboxctl %s: %v, and no %q in:\n%s", command, err, text, output)
			}
		}
	}
}

func TestThePostgreSQLExample(t *testing.T) {
	onHost(t)
	example(t, "postgresql")("verify .", "3 as expected, 0 not, 0 skipped")
}

func TestTheValgrindExample(t *testing.T) {
	onHost(t)
	ctl := example(t, "valgrind")
	ctl("judge --language c-valgrind . submissions/accepted/tidy.c", "accepted: 1 of 1")
	ctl("judge --language c-valgrind . submissions/run_time_error/leak.c", "runtime_error", "definitely lost", "leak.c:6")
	ctl("judge . submissions/run_time_error/leak.c", "accepted: 1 of 1")
	ctl("languages show c-valgrind", "# C under Memcheck.", "--leak-check=full")
}
