package workspaces

import (
	"errors"
	"io"
	"strings"
	"testing"

	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/sandboxd/e2e/harness"
)

func TestNothingInsideBlocksACopyAStopOrADelete(t *testing.T) {
	t.Parallel()
	for name, script := range map[string]string{
		"fork loop":          `fork while 1`,
		"full process table": `while (1) { $child = fork; sleep if defined $child and !$child; select undef, undef, undef, 0.01 }`,
		"stop everything":    `while (1) { kill STOP => -1 }`,
	} {
		t.Run(name, func(t *testing.T) {
			b := create(t, shared, api.WorkspaceSpec{Limits: api.WorkspaceLimits{Processes: 16}})
			misbehave := func() {
				b.attach(t.Context(), api.Command{Argv: []string{"perl", "-e", `$| = 1; print "\n"; ` + script}}, nil)
				harness.Eventually(t, func() error {
					if name != "stop everything" && b.describe().Usage.Processes < 16 {
						return errors.New("it is not full yet")
					}
					return nil
				})
			}
			misbehave()
			harness.Must(t, shared.Client.CopyTarTo(t.Context(), b.ID, tarOf(t, "saved", "work"), "."))
			archive, err := shared.Client.CopyTarFrom(t.Context(), b.ID, "saved")
			harness.Must(t, err)
			if data, err := io.ReadAll(archive); errors.Join(err, archive.Close()) != nil || !strings.Contains(string(data), "work") {
				t.Errorf("got %q, %v", data, err)
			}
			if name != "stop everything" {
				b.want("echo alive", "alive")
			}
			b.stop()
			b.want("cat saved", "work")
			misbehave()
			b.delete()
		})
	}
}
