package harness

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/sandboxd/sandboxd/client/api"
)

// Process is a process as the host sees it.
type Process struct {
	PID int
	// started tells the process from a later one with the same id.
	started string
}

// Indexes into /proc/PID/stat, counted from after the command's name.
const statState, statParent, statStarted = 0, 1, 19

func (p Process) stat() []string {
	text := p.Read("stat")
	fields := strings.Fields(text[strings.LastIndexByte(text, ')')+1:])
	if len(fields) <= statStarted {
		return make([]string, statStarted+1)
	}
	return fields
}

// Path returns the path of an entry in the process's /proc directory.
func (p Process) Path(name string) string { return fmt.Sprintf("/proc/%d/%s", p.PID, name) }

// Read returns such an entry, or nothing once the process is gone.
func (p Process) Read(name string) string {
	text, _ := os.ReadFile(p.Path(name))
	return string(text)
}

// Field returns one value from the process's status file, such as "Uid".
func (p Process) Field(name string) string {
	_, rest, _ := strings.Cut(p.Read("status"), "\n"+name+":")
	value, _, _ := strings.Cut(rest, "\n")
	return strings.Join(strings.Fields(value), " ")
}

// Alive reports whether the process exists and is no zombie.
func (p Process) Alive() bool {
	stat := p.stat()
	return stat[statStarted] == p.started && stat[statState] != "Z"
}

// paused relies on the test programs to sleep interruptibly only when told to.
func (p Process) paused() bool { return p.stat()[statState] == "S" }

// Server returns the daemon's unprivileged process.
func (d *Daemon) Server(t testing.TB) Process {
	t.Helper()
	for _, p := range d.Descendants() {
		if p.Read("comm") == "sandboxd-server\n" {
			return p
		}
	}
	t.Fatal("the daemon has no server process")
	return Process{}
}

// Memory adds up a field such as "VmRSS" of the monitor and the server.
func (d *Daemon) Memory(t testing.TB, field string) (total api.Size) {
	t.Helper()
	for _, p := range []Process{d.Process(), d.Server(t)} {
		var kib api.Size
		_, err := fmt.Sscan(p.Field(field), &kib)
		Must(t, err)
		total += kib * api.KiB
	}
	return total
}

// Process returns the daemon's first process, the monitor.
func (d *Daemon) Process() Process {
	p := Process{PID: d.PID()}
	p.started = p.stat()[statStarted]
	return p
}

// Descendants lists every process below the daemon, zombies included.
func (d *Daemon) Descendants() []Process {
	children := map[string][]Process{}
	paths, _ := filepath.Glob("/proc/[0-9]*")
	for _, path := range paths {
		pid, _ := strconv.Atoi(filepath.Base(path))
		stat := Process{PID: pid}.stat()
		children[stat[statParent]] = append(children[stat[statParent]], Process{pid, stat[statStarted]})
	}
	found := slices.Clone(children[strconv.Itoa(d.PID())])
	for i := 0; i < len(found); i++ {
		found = append(found, children[strconv.Itoa(found[i].PID)]...)
	}
	return found
}

// Cgroups returns the directories of the cgroups that a daemon has put the
// process in: one on v2, and one for each hierarchy in use on v1.
func (p Process) Cgroups() []string {
	own := Process{PID: os.Getpid()}.Read("cgroup")
	mounts := cgroupMounts()
	var dirs []string
	for line := range strings.Lines(p.Read("cgroup")) {
		fields := strings.SplitN(strings.TrimSpace(line), ":", 3)
		if slices.Contains(slices.Collect(strings.Lines(own)), line) {
			continue
		}
		controller, _, _ := strings.Cut(fields[1], ",")
		mount := mounts[controller]
		dirs = append(dirs, filepath.Join(mount.point, strings.TrimPrefix(fields[2], mount.root)))
	}
	return dirs
}

type cgroupMount struct{ root, point string }

// cgroupMounts maps each v1 controller, and "" for v2, to its mount.
func cgroupMounts() map[string]cgroupMount {
	mounts := map[string]cgroupMount{}
	for line := range strings.Lines(Process{PID: os.Getpid()}.Read("mountinfo")) {
		fields := strings.Fields(line)
		mount := cgroupMount{root: fields[3], point: fields[4]}
		switch fields[slices.Index(fields, "-")+1] {
		case "cgroup2":
			mounts[""] = mount
		case "cgroup":
			for option := range strings.SplitSeq(fields[len(fields)-1], ",") {
				mounts[option] = mount
			}
		}
	}
	return mounts
}
