package e2e_test

import (
	"fmt"
	"testing"

	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/sandboxd/e2e/harness"
)

func TestTheUserHasANameAndTheHostsAccountsStayOutOfSight(t *testing.T) {
	lines := shared.Lines(t, api.Run{Argv: []string{"sh", "-c", `id -u; whoami; id -gn
		for file in /etc/passwd /etc/group; do
			{ echo x >>$file; chmod 666 $file; rm -f $file; ln $file link; } 2>/dev/null
			cat $file
		done; ls -A /box /tmp /dev/shm | grep -c '^[^/]' || true`}})
	want := fmt.Sprintf("[%s sandbox sandbox sandbox:x:%[1]s:%[1]s::/box:/bin/sh root:x:0:0::/:/bin/false sandbox:x:%[1]s: root:x:0: 0]", lines[0])
	if got := fmt.Sprint(lines); got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

func TestABuildAndItsRunKnowTheirUser(t *testing.T) {
	result, err := shared.Client.Execute(t.Context(), api.Execution{Language: api.LanguageProject, Files: map[string]api.Source{
		"compile": api.Text("whoami >builder"), "run": api.Text("cat builder; whoami"),
	}})
	harness.Must(t, err)
	if result.Run == nil || result.Run.Stdout.String() != "sandbox\nsandbox\n" {
		t.Errorf("got %+v", result)
	}
}
