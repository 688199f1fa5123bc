package callers

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/sandboxd/e2e/harness"
)

func TestInventedTenantsGetNoFurtherPlaces(t *testing.T) {
	h := start(t, apart+"[queue]\nmax_tenant_waiting = 2\n[workspaces]\nmax_tenant_count = 1\n")
	theirs := get[api.Workspace](h.alice, 201, "POST /v1/workspaces", api.WorkspaceSpec{Tenant: "a"})
	h.alice.want(429, "POST /v1/workspaces", api.WorkspaceSpec{Tenant: "b"})
	h.bob.want(201, "POST /v1/workspaces", api.WorkspaceSpec{Tenant: "a"})
	if fork := get[api.Workspace](h.admin, 201, "POST /v1/workspaces/"+theirs.ID+"/fork", nil); int(fork.Owner) != h.admin.uid {
		t.Errorf("an admin's fork belongs to uid %d", fork.Owner)
	}

	for i := range h.Status(t).Cores.Total + 2 {
		h.alice.occupy(fmt.Sprint(i))
	}
	h.alice.want(429, "POST /v1/submissions", submission("one more", sleep, api.Text("")))
	h.bob.occupy("0")
}

func TestANetworkIsForThoseItIsGrantedTo(t *testing.T) {
	// No program here connects to anything.
	network := func(name, grant string) string {
		return fmt.Sprintf("[networks.%s]\nallow = [\"unused.invalid:1\"]\n%s\n", name, grant)
	}
	rest := network("closed", "users = []") + network("open", "") + network("staff", `groups = ["bin"]`)
	h := start(t, together+network("hers", `users = ["nobody"]`)+rest)
	for who, granted := range map[*caller][]string{
		h.alice: {"hers", "open"}, h.bob: {"open"}, h.admin: {"open", "staff"}, h.root: {"closed", "hers", "open", "staff"},
	} {
		if got := get[api.HostStatus](who, 200, "GET /v1/status", nil).Networks; !slices.Equal(got, append([]string{"none", "loopback"}, granted...)) {
			t.Errorf("uid %d is offered %v", who.uid, got)
		}
		for _, name := range []string{"closed", "hers", "open", "staff"} {
			status := 403
			if slices.Contains(granted, name) {
				status = 200
			}
			who.want(status, "POST /v1/runs", api.Run{Argv: []string{"/bin/true"}, Network: api.Network(name)})
		}
	}
	h.alice.want(403, "POST /v1/workspaces", api.WorkspaceSpec{Network: "staff"})
	fork := "POST /v1/workspaces/" + get[api.Workspace](h.alice, 201, "POST /v1/workspaces", api.WorkspaceSpec{Network: "hers"}).ID + "/fork"
	h.alice.want(403, fork, api.WorkspaceFork{Network: "staff"})

	harness.Must(t, os.WriteFile(filepath.Join(h.Dir, "e2e.toml"), []byte(together+network("hers", `users = ["root"]`)+rest), 0o600))
	harness.Must(t, syscall.Kill(h.PID(), syscall.SIGHUP))
	harness.Eventually(t, func() error {
		if got := get[api.HostStatus](h.alice, 200, "GET /v1/status", nil).Networks; slices.Contains(got, "hers") {
			return fmt.Errorf("she is still offered %v", got)
		}
		return nil
	})
	h.alice.want(403, fork, nil)
	h.alice.want(201, fork, api.WorkspaceFork{Network: api.NetworkNone})
}

func TestAnUnknownUserOrGroupStopsTheStart(t *testing.T) {
	const lab = "[networks.lab]\nallow = [\"unused.invalid:1\"]\n"
	for config, want := range map[string]string{
		"[access]\nadmin_group = \"no-such\"": `access.admin_group: this host has no group "no-such"`,
		lab + `users = ["no-such"]`:           `networks.lab.users: this host has no user "no-such"`,
		lab + `groups = ["no-such"]`:          `networks.lab.groups: this host has no group "no-such"`,
	} {
		d, err := harness.Launch(config)
		if err == nil {
			err = d.Close()
		}
		if !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}
