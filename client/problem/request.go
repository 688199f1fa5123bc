package problem

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/client/problem/internal/text"
	"github.com/sandboxd/sandboxd/client/sourcetext"
)

// What a Kattis package gets for the limits that it leaves open: the format's
// "typical system default", or the daemon's maximum if that is lower.
const (
	kattisMemory         = 2048 * api.MiB
	kattisOutput         = 8 * api.MiB
	kattisValidationTime = api.Duration(time.Minute)
)

// Problem returns the package as the daemon takes it, and uploads large files
// that the daemon does not have. Limits.CPU is zero if TimeLimit is.
func (p *Package) Problem(ctx context.Context, d Daemon) (api.Problem, error) {
	prob := api.Problem{
		Limits:        p.config.limits,
		ExactLimits:   p.Format != FormatPlain,
		MaxPasses:     p.config.passes,
		Groups:        slices.Clone(p.groups),
		StopOnFailure: p.stopOnFailure,
	}
	prob.Limits.CPU = api.Duration(p.TimeLimit)
	status, err := d.Status(ctx)
	if err != nil {
		return api.Problem{}, err
	}
	if p.Format != FormatPlain {
		prob.Limits.Memory = cmp.Or(prob.Limits.Memory, atMost(kattisMemory, status.Maximums.Memory))
		prob.Limits.Output = cmp.Or(prob.Limits.Output, atMost(kattisOutput, status.Maximums.Output))
	}
	s := &sender{daemon: d}
	if p.validator != nil {
		program, err := p.validatorProgram(ctx, s, status.Maximums)
		if err != nil {
			return api.Problem{}, fmt.Errorf("output validator: %w", err)
		}
		if p.config.interactive {
			prob.Interactor = &api.Interactor{Kind: api.CheckerKattis, Program: program}
		} else {
			prob.Checker = api.Checker{Kind: api.CheckerKattis, Program: program}
		}
	}
	for _, c := range p.tests {
		test, err := p.test(ctx, s, c)
		if err != nil {
			return api.Problem{}, err
		}
		prob.Tests = append(prob.Tests, test)
	}
	return prob, nil
}

// atMost caps v by limit, where there is one.
func atMost[T api.Size | api.Duration](v, limit T) T { return min(v, cmp.Or(limit, v)) }

func (p *Package) test(ctx context.Context, s *sender, c testCase) (test api.Test, err error) {
	test = c.Test
	if test.Input, err = s.node(ctx, c.input, p.Verbatim); err != nil {
		return test, err
	}
	if test.Answer, err = s.node(ctx, c.answer, p.Verbatim); err != nil {
		return test, err
	}
	for _, f := range c.files.Files() {
		source, err := s.node(ctx, f, p.Verbatim)
		if err != nil {
			return test, err
		}
		if test.Files == nil {
			test.Files = map[string]api.Source{}
		}
		source.Writable = p.config.fileWriting
		test.Files[f.Rel(c.files)] = source
	}
	return test, nil
}

func (p *Package) validatorProgram(ctx context.Context, s *sender, most api.Limits) (api.Program, error) {
	known, err := s.daemon.Languages(ctx)
	if err != nil {
		return api.Program{}, err
	}
	l, err := p.validator.language(known)
	if err != nil {
		return api.Program{}, err
	}
	files, err := p.ownFiles(ctx, s, l, p.validator.Files)
	limits := p.config.validation
	limits.CPU = cmp.Or(limits.CPU, atMost(kattisValidationTime, most.CPU))
	return api.Program{Language: l.ID, Files: files, Main: entryPoint(l, files), Limits: limits}, err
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

// Submission returns the request that judges s on prob, which came from Problem.
// It adds the files that the package includes for the solution's language.
func (p *Package) Submission(ctx context.Context, d Daemon, prob api.Problem, s Solution) (api.Submission, error) {
	known, err := d.Languages(ctx)
	if err != nil {
		return api.Submission{}, err
	}
	l, err := p.solutionLanguage(known, s)
	if err != nil {
		return api.Submission{}, err
	}
	if prob.Limits.CPU == 0 {
		return api.Submission{}, errors.New("the problem has no time limit: set Limits.CPU, or derive it")
	}
	if err := p.checkAllowed(known, l, s); err != nil {
		return api.Submission{}, invalidError{err}
	}
	out := &sender{daemon: d}
	files, err := out.sources(ctx, l, s.Files)
	if err != nil {
		return api.Submission{}, err
	}
	main := mainFile(l, s.Main, files)
	if included := p.included(known, l); len(included) > 0 {
		if prob.Grader.Files, err = p.ownFiles(ctx, out, l, included); err != nil {
			return api.Submission{}, err
		}
		prob.Grader.Main = entryPoint(l, prob.Grader.Files)
		// Only a file with the entry point's name is a driver; the others are libraries.
		if names := slices.Collect(maps.Keys(files)); main == "" && len(names) == 1 {
			main = names[0]
		}
	}
	if s.runAllTests {
		prob.StopOnFailure = false
	}
	if s.showHidden {
		prob.Tests = slices.Clone(prob.Tests)
		for i := range prob.Tests {
			prob.Tests[i].Hidden = false
		}
	}
	return api.Submission{Language: l.ID, Files: files, Main: main, Problem: prob}, nil
}

// checkAllowed applies the package's rules on languages and on the size of the code.
func (p *Package) checkAllowed(known []api.Language, l api.Language, s Solution) error {
	allowed := p.config.languages
	if len(allowed) > 0 && !slices.ContainsFunc(allowed, func(code string) bool { return matchesLanguage(known, l, code) }) {
		return fmt.Errorf("the problem does not allow %s, only %s", l.Name, strings.Join(allowed, ", "))
	}
	var size api.Size
	for _, data := range s.Files {
		// Neither the editor's encoding nor a newline that the daemon adds counts against the code.
		size += api.Size(min(len(data), len(sourcetext.Clean(data))))
	}
	if p.config.code > 0 && size > p.config.code {
		return fmt.Errorf("the solution has %d bytes, and the problem's code limit is %s", int64(size), p.config.code)
	}
	return nil
}

func (p *Package) included(known []api.Language, l api.Language) map[string][]byte {
	if files, ok := p.include[l.ID]; ok {
		return files
	}
	for _, code := range slices.Sorted(maps.Keys(p.include)) {
		if matchesLanguage(known, l, code) {
			return p.include[code]
		}
	}
	return p.include["default"]
}

// mainFile returns the file that an entry point means. In a package, that may be a class.
func mainFile(l api.Language, entry string, files map[string]api.Source) string {
	if entry == "" {
		return entryPoint(l, files)
	}
	class := strings.ReplaceAll(entry, ".", "/")
	for _, name := range []string{entry, class + ".java", path.Base(class) + ".java", class + ".scala", strings.TrimSuffix(class, "Kt") + ".kt"} {
		if _, ok := files[name]; ok {
			return name
		}
	}
	return sourceName(l, entry)
}
