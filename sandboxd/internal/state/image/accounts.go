package image

import (
	"io/fs"
	"path"
	"slices"
	"strings"
)

// A box mounts its own /etc/passwd and /etc/group to name its user, and a mount needs a file
// to cover. An image that lacks them gets empty stand-ins, which are in neither its digest nor
// its exports. standInTime marks them, since no entry of these names is given that time.
const standInTime = 0

var standIns = []string{"etc", "etc/group", "etc/passwd"}

// addStandIns returns the names that it has added.
func (u *unpacker) addStandIns() (added []string, err error) {
	for _, name := range standIns {
		if parent := u.entries[path.Dir(name)]; u.entries[name] != nil || parent.kind != directory {
			continue
		}
		e := &entry{kind: file, mode: 0o444, time: standInTime}
		if name == "etc" {
			e.kind, e.mode = directory, 0o555
		}
		if err := u.create(name, e, strings.NewReader("")); err != nil {
			return nil, err
		}
		u.entries[name], added = e, append(added, name)
	}
	return added, nil
}

func isStandIn(name string, info fs.FileInfo) bool {
	return info.ModTime().Unix() == standInTime && slices.Contains(standIns, name)
}
