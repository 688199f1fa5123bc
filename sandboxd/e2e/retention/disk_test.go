package retention_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/sandboxd/sandboxd/client"
	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/sandboxd/e2e/harness"
)

// flood uploads ever smaller files until none is taken, and returns the first.
func flood(t *testing.T, d *harness.Daemon) api.FileID {
	t.Helper()
	first := upload(t, d, strings.Repeat("f", 1<<20))
	for i, size := 0, 1<<20; size > 0; i++ {
		_, err := d.Client.Upload(t.Context(), strings.NewReader(fmt.Sprint(i, strings.Repeat("x", size))))
		if errors.Is(err, client.ErrDiskFull) {
			size /= 16
		} else {
			harness.Must(t, err)
		}
	}
	return first
}

func TestUploadsAndOutputsAreRefusedWhileRecordsCanStillBeWritten(t *testing.T) {
	t.Parallel()
	d := harness.StartOnSmallDisk(t, 32*api.MiB)
	test, loud := upload(t, d, "1\n"), d.Load(t, "print 1 1000000", api.Limits{})
	s := submission("a", api.Text(echo("full")), test)
	accepted(t, d, s)
	running, err := d.Client.Submit(t.Context(), submission("a", s.Files["main.c"], upload(t, d, "H")))
	harness.Must(t, err)
	first := flood(t, d)
	if result := d.Run(t, loud); result.Status != api.StatusInternalError || !strings.Contains(result.Message, "full") {
		t.Errorf("got %s", harness.Describe(result))
	}
	_, err = d.Client.Cancel(patient(t), running.ID)
	harness.Must(t, err)
	if reply := d.HTTP(t, "GET", "/v1/submissions?tenant=a", ""); strings.Count(reply.Body, `"done"`) != 2 {
		t.Errorf("the result was not recorded: %s", reply.Body)
	}

	harness.Must(t, d.Client.Delete(t.Context(), first))
	upload(t, d, "there is room again")
	accepted(t, d, s)
}

func TestALowDiskStartsASweepThatSparesRecords(t *testing.T) {
	t.Parallel()
	d := harness.StartOnSmallDisk(t, 32*api.MiB)
	test := upload(t, d, "1\n")
	report := accepted(t, d, submission("a", api.Text(echo("low")), test))
	reload(t, d, "[retention]\ninterval = '1d'\ngrace = '1s'\n")
	loose := upload(t, d, "loose")
	harness.Must(t, os.WriteFile(filepath.Join(state(d), "filler"), make([]byte, 25<<20), 0o600))
	awaitSwept(t, d, loose)
	if forgotten(t, d, report.ID) || !stored(d, test) {
		t.Error("the record or its file is gone")
	}
}

func TestADiskFilledBySomethingElseDamagesNothing(t *testing.T) {
	t.Parallel()
	d := harness.StartOnSmallDisk(t, 32*api.MiB)
	s := submission("a", api.Text(echo("filled")), upload(t, d, "1\n"))
	before := accepted(t, d, s)
	filler := filepath.Join(state(d), "filler")
	if err := os.WriteFile(filler, make([]byte, 32<<20), 0o600); !errors.Is(err, syscall.ENOSPC) {
		t.Fatalf("filling the disk gave %v", err)
	}
	if _, err := d.Client.Upload(t.Context(), strings.NewReader("x")); !errors.Is(err, client.ErrDiskFull) {
		t.Errorf("an upload gave %v", err)
	}
	large := s
	large.Files = map[string]api.Source{"main.c": api.Text(echo("filled") + strings.Repeat(" ", 1<<20))}
	if _, err := d.Client.Submit(t.Context(), large); !errors.Is(err, client.ErrDiskFull) {
		t.Errorf("a submission gave %v", err)
	}

	harness.Must(t, os.Remove(filler))
	accepted(t, d, large)
	if forgotten(t, d, before.ID) {
		t.Error("the earlier record is gone")
	}
}
