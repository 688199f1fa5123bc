package durability

import (
	"net/http"
	"os"
	"strings"
	"testing"

	"github.com/sandboxd/sandboxd/client"
	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/sandboxd/e2e/harness"
)

func TestARecordSaysWhatWasJudgedAndGivesNoHiddenTestAway(t *testing.T) {
	d := harness.Start(t, "")
	s := submission("1", "2 secret")
	hidden, input := &s.Problem.Tests[1], d.Upload(t, strings.NewReader("2 secret"))
	hidden.Hidden, hidden.Input, hidden.Answer = true, api.Stored(input), api.Text("2")
	s.Problem.Seccomp = "default"
	id := wait(t, d, submit(t, d, s), api.VerdictAccepted).ID

	record := get[api.Record](t, d, "/v1/submissions/"+id+"/record")
	text, env, status := encode(t, record), record.Environment, d.Status(t)
	host, err := os.Hostname()
	harness.Must(t, err)
	for what, right := range map[string]bool{
		"source":        record.Sources["main.sh"] == api.Digest(d.Upload(t, strings.NewReader(echo))),
		"visible input": record.Tests[0].Input == api.Digest(d.Upload(t, strings.NewReader("1"))),
		"hidden answer": record.Tests[1].Answer == api.Seal(api.Digest(input), hidden.Answer.Digest()),
		"caller":        record.Caller == api.Caller{UID: 0, PID: os.Getpid()},
		"host":          env.Host == host && env.Kernel == status.Kernel && env.DaemonVersion == status.Version,
		"toolchain":     len(env.Toolchains) == 1 && env.Toolchains[0].Version != "" && env.Toolchains[0].Identity != "",
		"confinement":   env.Seccomp == "default" && record.Report.Limits.Memory > 0,
		"usage":         record.Report.Tests[1].Usage.Wall > 0,
		"secrecy": !strings.Contains(text, "secret") && !strings.Contains(text, string(input)) &&
			!strings.Contains(text, string(hidden.Answer.Digest())),
	} {
		if !right {
			t.Errorf("the %s is wrong in %s", what, text)
		}
	}
}

func TestListsPageByTenantAndRefuseBadParameters(t *testing.T) {
	d := harness.Start(t, "")
	var want, got string
	for _, tenant := range []string{"red", "blue", "red", "red"} {
		s := submission("0")
		s.Tenant = tenant
		if id := submit(t, d, s); tenant == "red" {
			want += id
		}
	}
	for cursor, more := "", true; more; more = cursor != "" {
		page := get[api.SubmissionList](t, d, "/v1/submissions?tenant=red&limit=2&since=2000-01-01T00:00:00Z&cursor="+cursor)
		for _, summary := range page.Submissions {
			got += summary.ID
		}
		cursor = page.Next
	}
	if got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	for _, bad := range []string{"limit=0", "limit=1001", "since=today", "until=", "cursor=!", "team=red"} {
		refusal := d.HTTP(t, http.MethodGet, "/v1/submissions?"+bad, "").WantError(t, http.StatusBadRequest)
		if !strings.HasPrefix(bad, refusal.Field+"=") {
			t.Errorf("%s gave %+v", bad, refusal)
		}
	}
	d.HTTP(t, http.MethodGet, "/v1/submissions/none/record", "").WantError(t, http.StatusNotFound)
	if _, err := d.Client.Submit(t.Context(), submission("0"), client.WithIdempotencyKey(strings.Repeat("k", 256))); err == nil {
		t.Error("a key of 256 bytes was taken")
	}
}
