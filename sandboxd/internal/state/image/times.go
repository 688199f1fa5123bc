package image

import (
	"encoding/binary"
	"path"
	"strings"
)

// fixedTime, the start of the year 2000, is the modification time of nearly all in an
// image. The digest then does not depend on when a tree was made or copied, and no
// compiled file is older than its source. Python asks for more: see keepSourceTimes.
const fixedTime = 946684800

// sourceTimeOf returns the time that the head of a .pyc file expects of its source,
// or 0. The layout is that of PEP 552: a magic number, flags, and with no flags the time.
func sourceTimeOf(head []byte) int64 {
	if len(head) < 16 || string(head[2:4]) != "\r\n" || binary.LittleEndian.Uint32(head[4:]) != 0 {
		return 0
	}
	return int64(binary.LittleEndian.Uint32(head[8:]))
}

// sourceOf returns a/b.py for a/__pycache__/b.cpython-311.pyc, and "" for other kinds of path.
func sourceOf(compiled string) string {
	dir := path.Dir(compiled)
	if path.Base(dir) != "__pycache__" || !strings.HasSuffix(compiled, ".pyc") {
		return ""
	}
	module, _, _ := strings.Cut(path.Base(compiled), ".")
	return path.Join(path.Dir(dir), module+".py")
}

// keepSourceTimes lets each Python source keep its time if a compiled file depends
// on it. Without that, every run would compile every module that it imports. A
// compiled file that was stale in the archive stays so.
func keepSourceTimes(entries map[string]*entry) {
	kept := map[*entry]int64{}
	for name, compiled := range entries {
		// The second before fixedTime would match in an export, though it did not here.
		if compiled.sourceTime == 0 || compiled.sourceTime == fixedTime-1 {
			continue
		}
		source := entries[sourceOf(name)]
		if source == nil || source.kind != file {
			continue
		}
		// Python drops the fraction of a second, where some archivers round it up.
		if late := source.archived - compiled.sourceTime; late == 0 || late == 1 {
			kept[source] = max(kept[source], compiled.sourceTime)
		}
	}
	for source, time := range kept {
		source.time = time
	}
}
