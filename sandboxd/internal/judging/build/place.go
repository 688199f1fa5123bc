package build

import (
	"maps"
	"path"
	"slices"
	"strconv"

	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/sandboxd/internal/run/runner"
)

// place lays the program out in a box where the names in taken belong to others.
// If one of its files is in their way, the program starts from a folder of its own,
// which place returns. The files that are not stay in /box as well, for a program
// that reads them by their relative names.
func (p *Program) place(taken []string) (files map[string]api.Source, dir string) {
	isTaken := func(name string) bool {
		return slices.ContainsFunc(taken, func(other string) bool { return runner.Overlap(name, other) })
	}
	files = make(map[string]api.Source, len(p.files))
	for name, source := range p.files {
		if !isTaken(name) {
			files[name] = source
		}
	}
	if len(files) == len(p.files) {
		return files, ""
	}
	taken = slices.AppendSeq(slices.Clone(taken), maps.Keys(files))
	for n := 1; dir == "" || isTaken(dir); n++ {
		dir = ".program" + strconv.Itoa(n)
	}
	for name, source := range p.files {
		files[path.Join(dir, name)] = source
	}
	return files, dir
}

// RunAmong is Run for a program that finds all of the files that it was built from
// in /box, under the names that they came with. It has its own copy of each that is
// not a source, whether that came inline or by id.
func (p *Program) RunAmong(given map[string]api.Source, limits api.Limits, exact bool, args []string) (api.Run, *api.Error) {
	var taken []string
	extra := map[string]api.Source{}
	for name, source := range given {
		_, kept := p.files[name]
		if kept = kept && p.layout.Files[name] == name; !kept {
			taken = append(taken, name)
		}
		if isCode := slices.Contains(p.layout.Sources, name) || slices.Contains(p.lang.Headers, path.Ext(name)); !kept || !isCode {
			source.Writable = source.ID != ""
			extra[name] = source
		}
	}
	run, refusal := p.Run(limits, exact, args, taken)
	if refusal == nil {
		maps.Copy(run.Files, extra)
	}
	return run, refusal
}
