package install_test

import (
	"context"
	"fmt"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/sandboxd/e2e/harness"
)

// solution sleeps, so that a restart finds work both running and waiting, and so
// that the load leaves an emulated CPU to dpkg.
const solution = `#include <stdio.h>
#include <unistd.h>
int main(void) {
	int a, b;
	if (scanf("%d %d", &a, &b) != 2) return 1;
	sleep(1);
	printf("%d\n", a + b);
}
`

// judgeSum submits a sum of its own and waits for it to be accepted.
func (m machine) judgeSum(ctx context.Context, n int) (id string, err error) {
	report, err := m.client.Submit(ctx, api.Submission{
		Language: "c",
		Files:    map[string]api.Source{"main.c": api.Text(solution)},
		Problem: api.Problem{Tests: []api.Test{
			{Input: api.Text(fmt.Sprintln(n, 1)), Answer: api.Text(fmt.Sprintln(n + 1))},
		}},
	})
	if err != nil {
		return "", fmt.Errorf("submit: %w", err)
	}
	id = report.ID
	if report, err = m.client.Wait(ctx, id); err != nil {
		return id, fmt.Errorf("wait for %s: %w", id, err)
	}
	if report.Verdict != api.VerdictAccepted {
		return id, fmt.Errorf("want accepted, got %+v", report)
	}
	return id, nil
}

func (m machine) restartUnderLoad(t *testing.T) {
	const clients = 5
	var (
		ids    [clients][]string
		judged atomic.Int64
		stop   atomic.Bool
		group  sync.WaitGroup
	)
	ctx, cancel := context.WithTimeout(t.Context(), 2*harness.Patience())
	defer cancel()
	finish := func() {
		stop.Store(true)
		group.Wait()
	}
	defer finish()
	for i := range clients {
		group.Go(func() {
			for n := i; !stop.Load(); n += clients {
				id, err := m.judgeSum(ctx, n)
				if err != nil {
					t.Error(err)
					return
				}
				ids[i] = append(ids[i], id)
				judged.Add(1)
			}
		})
	}
	awaitProgress := func() {
		before := judged.Load()
		harness.Eventually(t, func() error {
			if judged.Load() == before && !t.Failed() {
				return fmt.Errorf("nothing is judged after the first %d", before)
			}
			return nil
		})
	}

	// Installing over the same version runs the scripts of an upgrade.
	for _, command := range [][]string{{"systemctl", "restart", "sandboxd"}, m.dpkgInstall()} {
		awaitProgress()
		pid := property(t, "MainPID")
		run(t, command...)
		if now := property(t, "MainPID"); now == pid || now == "0" {
			t.Fatalf("after %q the daemon is process %s, and was %s", command, now, pid)
		}
	}
	awaitProgress()
	finish()

	for _, own := range ids {
		for _, id := range own {
			if report, err := m.client.Report(ctx, id); err != nil || report.Verdict != api.VerdictAccepted {
				t.Errorf("the record of %s: %+v, %v", id, report, err)
			}
		}
	}
	t.Logf("%d submissions judged", judged.Load())
	m.wantEditedConfig(t)
}
