package doctor

import (
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/coreos/go-systemd/v22/unit"

	"github.com/sandboxd/sandboxd/cgroups"
)

const service = "sandboxd.service"

func (h Host) delegation() Finding {
	tree, err := h.hierarchy()
	switch {
	case err != nil:
		return unreadable(err)
	case tree.Version == cgroups.V1:
		return OK.because("cgroup v1 needs none")
	case h.exists("/run/systemd/system"):
		return h.unitDelegation()
	case h.Status != nil:
		return OK.because("the running daemon has its controllers")
	case tree.Mount == "":
		return Unknown.because("there is no cgroup tree to look at")
	}
	have, err := h.read(tree.Dir + "/cgroup.controllers")
	if err != nil {
		return unreadable(err)
	}
	if missing := lacking(controllersV2, strings.Fields(have)); missing != "" {
		if tree.Dir == tree.Mount {
			return Problem.because("%s is not given %s", tree.Dir, missing).fix("# see the fix for cgroups")
		}
		return Problem.because("a daemon started from here would be in %s, which is not given %s", tree.Dir, missing).
			fix("echo +cpu +cpuset +memory +pids | sudo tee " + quote(path.Dir(tree.Dir)+"/cgroup.subtree_control"))
	}
	return OK.because("no systemd; %s has the controllers", tree.Dir)
}

func (h Host) unitDelegation() Finding {
	files := h.unitFiles()
	if files == nil {
		return OK.because("%s is not installed; a daemon started by root asks systemd for a delegated scope", service)
	}
	var delegated []string
	var subgroup string
	for _, file := range files {
		text, err := h.read(file)
		if err != nil {
			return unreadable(err)
		}
		options, err := unit.DeserializeOptions(strings.NewReader(text + "\n"))
		if err != nil {
			return Unknown.because("parse %s: %v", file, err)
		}
		for _, option := range options {
			switch {
			case option.Section != "Service":
			case option.Name == "DelegateSubgroup":
				subgroup = option.Value
			case option.Name == "Delegate":
				delegated = delegate(delegated, option.Value)
			}
		}
	}
	const dir = "/etc/systemd/system/" + service + ".d"
	fix := []string{
		"sudo mkdir -p " + dir,
		`printf '[Service]\nDelegate=yes\nDelegateSubgroup=\n' | sudo tee ` + dir + "/zz-delegate.conf",
		"sudo systemctl daemon-reload && sudo systemctl restart sandboxd",
	}
	if subgroup != "" {
		return Problem.because("%s sets DelegateSubgroup=, which leaves the daemon in a cgroup without controllers", service).fix(fix...)
	}
	if missing := lacking(controllersV2, delegated); missing != "" {
		return Problem.because("%s does not delegate %s", service, missing).fix(fix...)
	}
	return OK.because("%s delegates its cgroup", service)
}

// delegate applies one Delegate= line: a boolean, a list to add, or nothing, which empties the list.
func delegate(controllers []string, value string) []string {
	switch strings.ToLower(value) {
	case "1", "yes", "y", "true", "t", "on":
		return strings.Fields(controllersV2)
	case "", "0", "no", "n", "false", "f", "off":
		return nil
	}
	return append(controllers, strings.Fields(value)...)
}

// unitFiles returns the unit and then its drop-ins, in the order that systemd applies them.
func (h Host) unitFiles() []string {
	var main string
	dropIns := map[string]string{}
	for _, dir := range []string{"/lib", "/usr/lib", "/usr/local/lib", "/run", "/etc"} { // A later one wins.
		file := dir + "/systemd/system/" + service
		if h.exists(file) {
			main = file
		}
		for _, dropIn := range h.glob(file + ".d/*.conf") {
			dropIns[path.Base(dropIn)] = dropIn
		}
	}
	if main == "" {
		return nil
	}
	files := []string{main}
	for _, name := range slices.Sorted(maps.Keys(dropIns)) {
		files = append(files, dropIns[name])
	}
	return files
}
