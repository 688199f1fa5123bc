package config

import (
	"maps"
	"math"
	"path/filepath"
	"slices"
	"strings"
)

const (
	// maxSocketBytes is the size of sun_path, less the final NUL.
	maxSocketBytes = 107
	maxReadyBoxes  = 1024
	// minUID keeps boxes clear of root, system accounts, ordinary users and nobody.
	minUID = 65536
	// maxUID stays below 2^31, past which programs mistake a UID for a negative number.
	maxUID       = math.MaxInt32
	maxNameBytes = 64
)

// check reports the values that have the right type and cannot be used. What
// depends on the host is checked by the package that uses it.
func (c Config) check(r *Faults) {
	checkPath(r, "socket", c.Socket)
	if len(c.Socket) > maxSocketBytes {
		r.Add("socket", "a socket's path has at most %d bytes", maxSocketBytes)
	}
	checkPath(r, "state_dir", c.StateDir)
	if c.Group == "" {
		r.Add("group", "must not be empty")
	}
	c.Limits.check(r)
	c.Queue.check(r)
	c.Workspaces.check(r)
	c.Boxes.check(r)
	for _, path := range c.Rootfs.Paths {
		checkPath(r, "rootfs.paths", path)
	}
	for _, path := range c.Rootfs.ExtraPaths {
		checkPath(r, "rootfs.extra_paths", path)
	}
	c.Seccomp.check(r)
	checkPath(r, "languages.dir", c.Languages.Dir)
	if c.Service.DrainTimeout > MaxDrainTimeout {
		r.Add("service.drain_timeout", "must be at most %v", MaxDrainTimeout)
	}
	if c.Retention.Interval < minSweepInterval {
		r.Add("retention.interval", "must be at least %v", minSweepInterval)
	}
	if c.Isolate.Root != "" {
		checkPath(r, "isolate.root", c.Isolate.Root)
	}
	if c.Isolate.MaxBoxes < 0 {
		r.Add("isolate.max_boxes", "must be more than zero")
	}
}

func checkPath(r *Faults, key, path string) {
	if !filepath.IsAbs(path) || strings.ContainsRune(path, 0) {
		r.Add(key, "%.200q is not an absolute path", path)
	}
}

func (l Limits) check(r *Faults) {
	for _, d := range dimensions(l.Compile) {
		if fault := d.fault(d.most); fault != "" {
			r.Add("limits.compile."+d.key, "%s", fault)
		}
	}
	defaults := dimensions(l.Default)
	for i, most := range dimensions(l.Max) {
		if fault := most.fault(most.most); fault != "" {
			r.Add("limits.max."+most.key, "%s", fault)
		} else if fault := defaults[i].fault(most.value); fault != "" && defaults[i].value != 0 {
			r.Add("limits.default."+most.key, "%s", fault)
		}
	}
}

func (b Boxes) check(r *Faults) {
	if b.Ready < 0 || b.Ready > maxReadyBoxes {
		r.Add("boxes.ready", "must be from 0 to %d", maxReadyBoxes)
	}
	if b.FirstUID != 0 && (b.FirstUID < minUID || b.FirstUID > maxUID) {
		r.Add("boxes.first_uid", "must be 0, or from %d to %d", minUID, maxUID)
	} else if b.UIDCount < 0 || b.UIDCount-1 > maxUID-b.FirstUID {
		r.Add("boxes.uid_count", "must not be negative, nor take the range past UID %d", maxUID)
	}
}

func (s Seccomp) check(r *Faults) {
	for _, name := range slices.Sorted(maps.Keys(s.Profiles)) {
		key := "seccomp.profiles." + name
		checkName(r, key, name, "policy", "strict", "default", "compile")
		checkPath(r, key, s.Profiles[name])
	}
}

// checkName checks the name that the operator gives to a policy or a network.
func checkName(r *Faults, key, name, kind string, builtIn ...string) {
	if name == "" || len(name) > maxNameBytes || strings.Trim(name, "abcdefghijklmnopqrstuvwxyz0123456789-_") != "" {
		r.Add(key, "a name has 1 to %d lower-case letters, digits, hyphens and underscores", maxNameBytes)
	} else if slices.Contains(builtIn, name) {
		r.Add(key, "that is the name of a built-in %s", kind)
	}
}
