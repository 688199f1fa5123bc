//go:build labs

package labs

import (
	"testing"

	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/sandboxd/e2e/harness"
)

func TestSuSudoCronSshAndPostgreSQLWork(t *testing.T) {
	m := create(t, api.WorkspaceSpec{Root: true})
	m.want(`awk 'NR == 1 { print ($2 >= 65536) }' /proc/self/uid_map; su user -c 'id -un'`, "1\nuser")
	m.want(`useradd -m -G sudo ann; echo ann:secret | chpasswd; su ann -c 'echo secret | sudo -Sp "" id -u'`, "0")
	m.want(`su user -c 'echo secret | su ann -c "id -un"; echo wrong | su ann -c id || echo refused' 2>/dev/null`, "ann\nrefused")
	m.want(`echo '@reboot id -un >/tmp/new; mv /tmp/new /tmp/cron' | crontab -u ann -; cron; `+until("[ -e /tmp/cron ]")+"cat /tmp/cron", "ann")
	m.want(`service ssh start >&2; su ann -c 'ssh-keygen -qN "" -t ed25519 -f ~/.ssh/id_ed25519; cp ~/.ssh/id_ed25519.pub ~/.ssh/authorized_keys
		ssh -o StrictHostKeyChecking=no localhost id -un'; ss -Hltn 'sport = 22' 2>&1 | wc -l`, "ann\n2")
	start := "service postgresql start >&2; " + until("pg_isready -q")
	m.want(start+`su postgres -c "psql -qc 'create table marks as select 42'"; touch f; setfacl -m u:ann:r f`, "")

	w, err := shared.Client.ForkWorkspace(t.Context(), m.id, api.WorkspaceFork{})
	harness.Must(t, err)
	adopt(t, w.ID).want("getfacl -c f | grep ann; stat -c %U /home/ann", "user:ann:r--\nann")
	m.stop()
	m.want(start+`su postgres -c "psql -Atc 'table marks'"`, "42")
}

func TestWithoutRootSetIDBitsGiveNothing(t *testing.T) {
	m := create(t, api.WorkspaceSpec{})
	m.want(`stat -c %a /usr/bin/sudo; sudo id 2>/dev/null || echo no; cat /etc/shadow 2>/dev/null || echo no`, "4755\nno\nno")
}

func TestACommitKeepsFilesOwnersAndTheHome(t *testing.T) {
	harness.HostOnly(t)
	m := create(t, api.WorkspaceSpec{Root: true})
	m.want("useradd -m ann; echo task >TASK; ln TASK twin; chown ann TASK; rm /usr/bin/nano; touch /tmp/scratch", "")
	m.stop()
	first := host(t, "sandboxctl", "workspace", "commit", m.id, "--tag", "course")
	if state := m.describe().State; state != api.WorkspaceStopped {
		t.Errorf("it is %s after the commit", state)
	}
	made := create(t, api.WorkspaceSpec{Image: "course", Root: true})
	made.want(`cat TASK; stat -c '%U %a' twin /usr/bin/sudo /var/lib/postgresql/15/main; ls /tmp; ls -d /usr/bin/nano /.workspace 2>/dev/null || :`,
		"task\nann 644\nroot 4755\npostgres 700")
	run := harness.Patient(api.Run{Image: "course", Argv: []string{"/bin/sh", "-c", "ls -A /box; stat -c %a /usr/bin/sudo; ls /.workspace 2>/dev/null || echo hidden"}})
	shared.WantLines(t, run, "555", "hidden")

	if m.want("chown root TASK", ""); host(t, "sandboxctl", "workspace", "commit", m.id) == first {
		t.Error("another owner gave the same digest")
	}
	made.want("stat -c %U TASK", "ann")
}
