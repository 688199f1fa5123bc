package problem

import (
	"bytes"
	"context"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/client/problem/internal/model"
)

// unitTests returns the package's, with their files.
func (p *Package) unitTests(ctx context.Context, s *sender) (_ *api.UnitTests, err error) {
	u := *p.model.Spec.UnitTests
	if u.Files, err = s.testFiles(ctx, p.model.UnitFiles[""]); err != nil {
		return nil, err
	}
	u.Suites = slices.Clone(u.Suites)
	for i := range u.Suites {
		if u.Suites[i].Files, err = s.testFiles(ctx, p.model.UnitFiles[u.Suites[i].Name]); err != nil {
			return nil, err
		}
	}
	return &u, nil
}

// testFiles cleans only scripts. The daemon cleans sources, and a test may depend on every byte of its data.
func (s *sender) testFiles(ctx context.Context, folder *model.Program) (map[string]api.Source, error) {
	if folder == nil {
		return nil, nil
	}
	files := map[string]api.Source{}
	for _, name := range slices.Sorted(maps.Keys(folder.Files)) {
		data := folder.Files[name]
		isScript := path.Ext(name) == ".sh" || bytes.HasPrefix(bytes.TrimPrefix(data, []byte("\ufeff")), []byte("#!"))
		source, err := s.bytes(ctx, data, !isScript)
		if err != nil {
			return nil, fmt.Errorf("%s/%s: %w", folder.Name, name, err)
		}
		source.Executable = isScript
		files[name] = source
	}
	return files, nil
}

// studentFiles returns the files that the problem takes. One that is in another folder, is
// spelled in another case or is the only one gets the name that the problem has for it.
func (p *Package) studentFiles(u *api.UnitTests, sent map[string][]byte) (map[string][]byte, error) {
	files, others := map[string][]byte{}, []string{}
	for _, name := range slices.Sorted(maps.Keys(sent)) {
		if u.CheckStudentFile(name) == nil {
			files[name] = sent[name]
		} else {
			others = append(others, name)
		}
	}
	for _, listed := range u.StudentFiles {
		if _, have := files[listed]; have || strings.ContainsAny(listed, "*?[") {
			continue
		}
		meant := slices.DeleteFunc(slices.Clone(others), func(name string) bool {
			lone := len(sent) == 1 && len(u.StudentFiles) == 1 && extension(name) == extension(listed)
			return !lone && !strings.EqualFold(path.Base(name), path.Base(listed))
		})
		if len(meant) > 1 {
			return nil, invalidf("%q and %q could both be the problem's %s", meant[0], meant[1], listed)
		} else if len(meant) == 1 {
			files[listed] = sent[meant[0]]
			others = slices.DeleteFunc(others, func(name string) bool { return name == meant[0] })
		}
	}
	if len(files) == 0 && len(others) > 0 {
		return nil, invalidf("%q cannot be submitted: %w", others[0], u.CheckStudentFile(others[0]))
	}
	for _, name := range others {
		if p.OnWarning != nil {
			p.OnWarning(fmt.Sprintf("%s: left out, since %v", name, u.CheckStudentFile(name)))
		}
	}
	return files, nil
}
