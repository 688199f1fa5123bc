package problem

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"path"
	"slices"

	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/client/problem/internal/model"
	"github.com/sandboxd/sandboxd/client/problem/internal/text"
)

// Problem returns the package as the daemon takes it, and uploads large files
// that the daemon does not have. Limits.CPU is zero if TimeLimit is. If test data has to be
// generated, d must be a Generator.
func (p *Package) Problem(ctx context.Context, d Daemon) (api.Problem, error) {
	status, err := d.Status(ctx)
	if err != nil {
		return api.Problem{}, err
	}
	prob := p.model.Spec
	prob.Name = p.ProblemName()
	prob.Groups, prob.Tests = slices.Clone(prob.Groups), nil
	prob.Limits = withDefaults(prob.Limits, p.model.Defaults, status.Maximums)
	prob.Limits.CPU = api.Duration(p.TimeLimit)
	s := &sender{daemon: d}
	if err := p.addPrograms(ctx, s, &prob, status.Maximums); err != nil {
		return api.Problem{}, err
	}
	prob.Image = p.Image
	if prob.UnitTests != nil {
		for _, t := range p.model.Tests {
			prob.Tests = append(prob.Tests, t.Test)
		}
		prob.UnitTests, err = p.unitTests(ctx, s)
		return prob, err
	}
	if s.made, err = p.generate(ctx, d, status); err != nil {
		return api.Problem{}, err
	}
	for _, t := range p.model.Tests {
		test, err := p.test(ctx, s, t)
		if err != nil {
			return api.Problem{}, err
		}
		prob.Tests = append(prob.Tests, test)
	}
	return prob, nil
}

// withDefaults fills the limits that l leaves open, up to the daemon's maximums.
func withDefaults(l, defaults, most api.Limits) api.Limits {
	l.CPU = cmp.Or(l.CPU, atMost(defaults.CPU, most.CPU))
	l.Wall = cmp.Or(l.Wall, atMost(defaults.Wall, most.Wall))
	l.Memory = cmp.Or(l.Memory, atMost(defaults.Memory, most.Memory))
	l.Output = cmp.Or(l.Output, atMost(defaults.Output, most.Output))
	l.Stack = cmp.Or(l.Stack, atMost(defaults.Stack, most.Stack))
	l.Disk = cmp.Or(l.Disk, atMost(defaults.Disk, most.Disk))
	l.Processes = cmp.Or(l.Processes, atMost(defaults.Processes, most.Processes))
	return l
}

// atMost caps v by limit, where there is one.
func atMost[T cmp.Ordered](v, limit T) T { return min(v, cmp.Or(limit, v)) }

func (p *Package) addPrograms(ctx context.Context, s *sender, prob *api.Problem, most api.Limits) error {
	add := func(to *api.Program, source *model.Program) error {
		if source == nil {
			return nil
		}
		sent, err := p.program(ctx, s, source)
		to.Language, to.Files, to.Main, to.CompileArgs = sent.Language, sent.Files, sent.Main, sent.CompileArgs
		to.Limits = withDefaults(to.Limits, p.model.CheckerDefaults, most)
		return err
	}
	if err := add(&prob.Checker.Program, p.model.Checker); err != nil {
		return err
	}
	if prob.Interactor != nil {
		prob.Interactor = new(*prob.Interactor)
		if err := add(&prob.Interactor.Program, p.model.Interactor); err != nil {
			return err
		}
	}
	if p.model.Scorer == nil {
		return nil
	}
	prob.Scorer = new(*cmp.Or(prob.Scorer, &api.Program{}))
	return add(prob.Scorer, p.model.Scorer)
}

// program sends one of the package's own programs, and settles its language.
func (p *Package) program(ctx context.Context, s *sender, source *model.Program) (api.Program, error) {
	l := api.Language{ID: api.LanguageScript}
	if source.Language != api.LanguageScript {
		known, err := s.daemon.Languages(ctx)
		if err != nil {
			return api.Program{}, err
		}
		if l, err = solutionOf(source).language(known); err != nil {
			return api.Program{}, fmt.Errorf("%s: %w", source.Name, err)
		}
	}
	files, err := p.ownFiles(ctx, s, l, source.Files)
	if err != nil {
		return api.Program{}, fmt.Errorf("%s: %w", source.Name, err)
	}
	if l.ID == api.LanguageScript {
		for name, f := range files {
			files[name] = f.AsExecutable()
		}
	}
	return api.Program{Language: l.ID, Files: files, Main: mainFile(l, source.Main, files), CompileArgs: source.CompileArgs}, nil
}

// ownFiles sends the files of one of the package's programs. Those without one of
// l's extensions may be the problem's data, such as a word list, and are cleaned as tests are.
func (p *Package) ownFiles(ctx context.Context, s *sender, l api.Language, files map[string][]byte) (map[string]api.Source, error) {
	files = maps.Clone(files)
	for name, data := range files {
		if p.Verbatim || slices.Contains(l.Extensions, path.Ext(sourceName(l, name))) {
			continue
		}
		var err error
		if files[name], err = text.Clean(data); err != nil {
			return nil, invalidf("%s: %w", name, err)
		}
	}
	return s.sources(ctx, l, files)
}

func (p *Package) test(ctx context.Context, s *sender, t model.Test) (test api.Test, err error) {
	test = t.Test
	if test.Input, err = p.data(ctx, s, t.Input); err != nil {
		return test, err
	}
	if test.Answer, err = p.data(ctx, s, t.Answer); err != nil {
		return test, err
	}
	test.Files = maps.Clone(test.Files)
	for _, f := range t.Files.Files() {
		source, err := s.node(ctx, f, p.Verbatim)
		if err != nil {
			return test, err
		}
		if test.Files == nil {
			test.Files = map[string]api.Source{}
		}
		source.Writable = t.FilesWritable
		test.Files[f.Rel(t.Files)] = source
	}
	return test, nil
}

// data sends an input or an answer. One that has no content at all is empty.
func (p *Package) data(ctx context.Context, s *sender, d model.Data) (api.Source, error) {
	switch {
	case d.File != nil:
		return s.node(ctx, d.File, p.Verbatim || d.Binary)
	case d.Made != nil:
		return s.made[outputOf(d)], nil
	}
	return s.bytes(ctx, d.Text, p.Verbatim || d.Binary)
}
