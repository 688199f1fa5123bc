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

	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/client/sourcetext"
)

// Submission returns the request that judges s on prob, which came from Problem.
// It adds the package's grader for the solution's language. Where the problem asks for
// output files, s holds those, or zip files of them. One of p.Submissions is marked as the jury's.
func (p *Package) Submission(ctx context.Context, d Daemon, prob api.Problem, s Solution) (api.Submission, error) {
	outputs, s, err := splitOutputs(prob.Tests, s)
	if err != nil {
		return api.Submission{}, invalidError{err}
	}
	out := &sender{daemon: d}
	request := api.Submission{Language: api.LanguageOutput, Files: map[string]api.Source{}, Problem: prob}
	if s.Language != api.LanguageOutput {
		if request, err = p.build(ctx, out, prob, s); err != nil {
			return api.Submission{}, err
		}
	}
	for name, data := range outputs {
		if request.Files[name], err = out.bytes(ctx, data, p.Verbatim); err != nil {
			return api.Submission{}, fmt.Errorf("%s: %w", name, err)
		}
	}
	if s.runAllTests {
		request.Jury, request.Problem.StopOnFailure = true, false
	}
	if s.showHidden {
		request.ShowSecret()
	}
	return request, nil
}

// build returns the request for a solution that is a program.
func (p *Package) build(ctx context.Context, out *sender, prob api.Problem, s Solution) (api.Submission, error) {
	known, err := out.daemon.Languages(ctx)
	if err != nil {
		return api.Submission{}, err
	}
	if s.Language = cmp.Or(s.Language, p.model.Language); prob.UnitTests != nil {
		if s.Files, err = p.studentFiles(prob.UnitTests, s.Files); err != nil {
			return api.Submission{}, err
		}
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
	files, err := out.sources(ctx, l, s.Files)
	if err != nil {
		return api.Submission{}, err
	}
	main := mainFile(l, s.Main, files)
	p.applyRates(known, l, &prob)
	grader, ok := forLanguage(known, l, p.model.Graders)
	if !ok && p.model.NeedsGrader {
		codes := slices.Sorted(maps.Keys(p.model.Graders))
		return api.Submission{}, invalidf("the problem has no grader for %s, only for %s", l.Name, strings.Join(codes, ", "))
	}
	if ok {
		prob.Grader = api.Grader{SourceName: grader.SourceName, CompileArgs: grader.CompileArgs}
	}
	prob.Grader.CompileArgs = slices.Concat(prob.Grader.CompileArgs, s.compileArgs)
	if grader.Forks {
		prob.Seccomp = cmp.Or(prob.Seccomp, "default")
	}
	if len(grader.Files) > 0 {
		if prob.Grader.Files, err = p.ownFiles(ctx, out, l, grader.Files); err != nil {
			return api.Submission{}, err
		}
		// Only a file with the entry point's name is a driver; the others are libraries.
		prob.Grader.Main = mainFile(l, grader.Main, prob.Grader.Files)
		if names := slices.Collect(maps.Keys(files)); main == "" && len(names) == 1 && grader.SourceName == "" {
			main = names[0]
		}
	}
	return api.Submission{Language: l.ID, Files: files, Main: main, Problem: prob}, nil
}

// checkAllowed applies the package's rules on languages and on the size of the code.
func (p *Package) checkAllowed(known []api.Language, l api.Language, s Solution) error {
	allowed := p.model.Languages
	if len(allowed) > 0 && !slices.ContainsFunc(allowed, func(code string) bool { return matchesLanguage(known, l, code) }) {
		return fmt.Errorf("the problem does not allow %s, only %s", l.Name, strings.Join(allowed, ", "))
	}
	var size api.Size
	for _, data := range s.Files {
		// Neither the editor's encoding nor a newline that the daemon adds counts against the code.
		size += api.Size(min(len(data), len(sourcetext.Clean(data))))
	}
	if p.model.CodeLimit > 0 && size > p.model.CodeLimit {
		return fmt.Errorf("the solution has %d bytes, and the problem's code limit is %s", int64(size), p.model.CodeLimit)
	}
	return nil
}

// forLanguage looks l up in a table whose keys are languages' ids or aliases, or "default".
func forLanguage[T any](known []api.Language, l api.Language, table map[string]T) (T, bool) {
	if v, ok := table[l.ID]; ok {
		return v, true
	}
	for _, code := range slices.Sorted(maps.Keys(table)) {
		if matchesLanguage(known, l, code) {
			return table[code], true
		}
	}
	v, ok := table["default"]
	return v, ok
}

// applyRates gives a language the multiple of the limits that the package has for it.
func (p *Package) applyRates(known []api.Language, l api.Language, prob *api.Problem) {
	timeRate, slower := forLanguage(known, l, p.model.TimeRates)
	memoryRate, larger := forLanguage(known, l, p.model.MemoryRates)
	if !slower && !larger {
		return
	}
	apply := func(cpu *api.Duration, memory *api.Size) {
		*cpu, *memory = api.Duration(float64(*cpu)*cmp.Or(timeRate, 1)), api.Size(float64(*memory)*cmp.Or(memoryRate, 1))
	}
	apply(&prob.Limits.CPU, &prob.Limits.Memory)
	prob.Tests = slices.Clone(prob.Tests)
	for i := range prob.Tests {
		apply(&prob.Tests[i].CPU, &prob.Tests[i].Memory)
	}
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
