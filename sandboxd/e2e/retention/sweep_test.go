package retention_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/sandboxd/e2e/harness"
	"github.com/sandboxd/sandboxd/sandboxd/internal/monitor/protocol"
)

func TestLooseFilesAndBuildsGoWhileRecordsKeepTheirFiles(t *testing.T) {
	t.Parallel()
	d := harness.Start(t, "[retention]\ninterval = '100ms'\n")
	source, test := upload(t, d, echo("swept")), upload(t, d, "1\n")
	report := accepted(t, d, submission("a", api.Stored(source), test))
	loose := upload(t, d, "loose")
	stale := filepath.Join(state(d), "cache/warm/gone-0123")
	harness.Must(t, errors.Join(os.MkdirAll(stale+"/sub", 0o700), os.Chown(stale, protocol.ServerID, 0), os.Chown(stale+"/sub", protocol.ServerID, 0)))

	reload(t, d, eager+"files_age = '1s'\nbuilds_age = '1s'\n")
	awaitSwept(t, d, loose)
	harness.Eventually(t, func() error {
		builds, err := os.ReadDir(filepath.Join(state(d), "cache/builds"))
		if files, _ := filepath.Glob(filepath.Join(state(d), "files/*/*")); len(builds) > 0 || len(files) != 2 {
			return fmt.Errorf("left: %v %v", builds, files)
		}
		if _, err := os.Stat(stale); err == nil {
			return errors.New("the warm cache of a missing toolchain is left")
		}
		return err
	})
	if !stored(d, source) || !stored(d, test) || forgotten(t, d, report.ID) {
		t.Error("the record or one of its files is gone")
	}
	refusal := d.HTTP(t, "DELETE", "/v1/files/"+string(source), "").WantError(t, 409)
	if !strings.Contains(refusal.Message, "record") {
		t.Errorf("got %+v", refusal)
	}
	accepted(t, d, submission("a", api.Stored(source), test))
}

func TestFinishedRecordsExpireAndUnfinishedOnesDoNot(t *testing.T) {
	for _, bound := range []string{"records_age = '1s'", "records_size = '1B'", "record_files_size = '1B'"} {
		t.Run(bound, func(t *testing.T) {
			t.Parallel()
			d := harness.Start(t, "")
			source, test, hang, later := api.Text(echo("expired")), upload(t, d, "1\n"), upload(t, d, "H"), upload(t, d, "2\n")
			done := accepted(t, d, submission("a", source, test))
			running, err := d.Client.Submit(t.Context(), submission("a", source, hang, later))
			harness.Must(t, err)

			reload(t, d, eager+"files_age = '1s'\n"+bound)
			awaitSwept(t, d, test)
			if !forgotten(t, d, done.ID) {
				t.Error("a file went before its record")
			}
			if forgotten(t, d, running.ID) || !stored(d, hang) || !stored(d, later) {
				t.Error("an unfinished submission lost something")
			}
			erase(t, d, "a")
		})
	}
}
