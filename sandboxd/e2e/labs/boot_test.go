//go:build labs

package labs

import (
	"errors"
	"io"
	"strings"
	"testing"

	"github.com/sandboxd/sandboxd/client"
	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/sandboxd/e2e/harness"
)

const units = `cd /etc/systemd/system
printf '[Service]\nType=oneshot\nRemainAfterExit=yes\nPrivateTmp=yes\nProtectSystem=full\nMemoryMax=20M
ExecStart=sh -c "echo up | tee -a /box/log"\nExecStop=sh -c "echo down >>/box/log"\n[Install]\nWantedBy=multi-user.target\n' >mine.service
printf '[Service]\nType=oneshot\nExecStart=touch /run/ticked\n' >tick.service
printf '[Timer]\nOnActiveSec=100ms\nAccuracySec=1ms\n[Install]\nWantedBy=timers.target\n' >tick.timer
systemctl -q enable --now mine tick.timer; `

func TestSystemdRunsUnitsAndReboots(t *testing.T) {
	if !canBoot(t) {
		return
	}
	m := create(t, api.WorkspaceSpec{Boot: true, Limits: api.WorkspaceLimits{Processes: 200}})
	m.want("cat /proc/1/comm; systemd-detect-virt -c; systemctl is-system-running --wait || systemctl --failed", "systemd\ncontainer-other\nrunning")
	m.want(`systemctl is-active ssh cron postgresql@15-main; systemctl -q disable --now postgresql`, "active\nactive\nactive")
	m.want(units+until("[ -e /run/ticked ]")+until("journalctl -u mine -o cat | grep -x up"), "up")
	m.want("systemd-run -q --scope -p MemoryMax=30M sh -c 'cat /sys/fs/cgroup$(cut -d: -f3 /proc/self/cgroup)/memory.max'", "31457280")
	m.want(`useradd -m -G sudo ann; echo ann:secret | chpasswd; su ann -c 'echo secret | sudo -Sp "" systemctl is-active mine'`, "active")
	// Root has the subtree, but not its limits, the host's hardware or the network's filters.
	m.want(`cat /sys/fs/cgroup/pids.max; for try in 'echo max >/sys/fs/cgroup/pids.max' 'unshare -U true' 'mknod /tmp/d b 7 0' 'ip link set lo down' \
		'umount /proc/sysrq-trigger; echo h >/proc/sysrq-trigger'; do sh -c "$try" 2>/dev/null && echo "$try"; done; :`, "200")

	// These must not keep its cgroups from being removed.
	m.want(`cd /sys/fs/cgroup; mkdir -p odd/a/b; echo threaded >odd/a/cgroup.type; perl -e 'chdir "odd"; mkdir "x" x 4090 or mkdir "x" x 255 or die $!'`, "")
	started := m.describe().StartedAt
	_, _ = m.run("reboot") // It may not live to say how it went.
	m.awaitReboot(started)
	m.want(until("[ -e /run/ticked ]")+"xargs <log", "up down up")
	m.stop()
	m.want("xargs <log", "up down up down up")

	// A machine that can no longer boot still gives up its files.
	_, _ = m.run("mv /lib/systemd/systemd /box/; poweroff -f")
	m.await("powered off", func(w *api.Workspace) bool { return w.State == api.WorkspaceStopped })
	if _, err := m.run(":"); !errors.Is(err, client.ErrInUse) || !strings.Contains(err.Error(), "/lib/systemd/systemd") {
		t.Errorf("got %v", err)
	}
	archive, err := shared.Client.CopyTarFrom(t.Context(), m.id, "log")
	harness.Must(t, err)
	if data, err := io.ReadAll(archive); errors.Join(err, archive.Close()) != nil || !strings.Contains(string(data), "up\ndown\n") {
		t.Errorf("got %q, %v", data, err)
	}
}
