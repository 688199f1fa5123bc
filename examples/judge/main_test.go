package main

import (
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/sandboxd/sandboxd/client"
	"github.com/sandboxd/sandboxd/client/private"
	"github.com/sandboxd/sandboxd/client/private/privatetest"
)

// asJudge makes the test's executable act as the example.
const asJudge = "SANDBOXD_TEST_AS_JUDGE"

func TestMain(m *testing.M) {
	if os.Getenv(asJudge) != "" {
		main()
		return
	}
	m.Run()
}

func TestTheExampleTellsRightFromWrong(t *testing.T) {
	daemon, err := privatetest.Start(t.Context(), private.Options{})
	if err != nil {
		t.Fatal(err)
	}
	defer func() {
		if err := daemon.Stop(); err != nil {
			t.Error(err)
		}
	}()
	const dir = "../problems/lighthouses/"
	for _, c := range []struct {
		language, source, want string
		status                 int
	}{
		{"python", "accepted/lcm.py", "accepted: 2 of 2 tests passed", 0},
		{"cpp", "wrong_answer/product.cpp", "wrong_answer: 1 of 2 tests passed", 1},
	} {
		cmd := exec.CommandContext(t.Context(), os.Args[0], c.language, dir+"submissions/"+c.source, dir+"data/sample")
		cmd.Env = append(os.Environ(), asJudge+"=1", client.SocketEnv+"="+daemon.Socket())
		out, err := cmd.CombinedOutput()
		if cmd.ProcessState.ExitCode() != c.status || !strings.Contains(string(out), c.want) {
			t.Errorf("%s: %v, want status %d and %q in:\n%s", c.source, err, c.status, c.want, out)
		}
	}
}
