package retention_test

import (
	"testing"

	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/sandboxd/e2e/harness"
)

func TestEraseLeavesNoByteOfATenantAndAllOfTheOthers(t *testing.T) {
	t.Parallel()
	const mark = "only_alice_wrote_this"
	d := harness.Start(t, "")
	shared, own, hang := upload(t, d, "1\n"), upload(t, d, mark), upload(t, d, "H"+mark)
	kept := submission("bob", api.Text(echo("bob")), shared)
	bob := accepted(t, d, kept)
	done := accepted(t, d, submission("alice", api.Text(echo(mark)), shared, own))
	running, err := d.Client.Submit(t.Context(), submission("alice", api.Text(echo(mark)), hang))
	harness.Must(t, err)
	if paths := holding(t, d, mark); len(paths) < 5 {
		t.Fatalf("want two tests, an executable, its diagnostics and the records; found %v", paths)
	}

	if got := erase(t, d, "alice"); got.Submissions != 2 || got.Builds != 1 || got.Files < 3 {
		t.Errorf("got %+v", got)
	}
	if paths := append(holding(t, d, mark), holding(t, d, "alice")...); len(paths) > 0 {
		t.Errorf("the tenant's bytes remain in %v", paths)
	}
	if !forgotten(t, d, done.ID) || !forgotten(t, d, running.ID) || forgotten(t, d, bob.ID) {
		t.Error("the wrong records remain")
	}
	if !accepted(t, d, kept).CompileCached {
		t.Error("another tenant lost its build")
	}
	if got := erase(t, d, "alice"); got != (api.Erased{}) {
		t.Errorf("a repeat gave %+v", got)
	}
	for _, query := range []string{"", "?tenant=", "?tenant=bob&tenant=bob", "?tenant=bob&all=1", "?tenant=%00"} {
		d.HTTP(t, "DELETE", "/v1/submissions"+query, "").WantError(t, 400)
	}
}
