package api

import (
	"fmt"
	"maps"
	"slices"
)

// FileRef is a place where a request names a stored file.
type FileRef struct {
	// Field is the path of the Source, such as problem.tests[2].input.
	Field string
	ID    FileID
	// Hidden marks a part of a hidden test.
	Hidden bool
}

// FileRefs lists the stored files of a request, each at the first place that names it.
type FileRefs []FileRef

// IDs returns the files' ids in sorted order.
func (refs FileRefs) IDs() []FileID {
	var ids []FileID
	for _, ref := range refs {
		ids = append(ids, ref.ID)
	}
	slices.Sort(ids)
	return ids
}

// StoredFiles lists the stored files of the sources and of the problem.
func (s *Submission) StoredFiles() FileRefs {
	var l fileLister
	l.addAll("files", s.Files)
	if s.Run != nil {
		l.add("run.stdin", s.Run.Stdin)
		l.add("run.answer", s.Run.Answer)
	}
	p := &s.Problem
	l.addAll("problem.grader.files", p.Grader.Files)
	l.addAll("problem.checker.files", p.Checker.Files)
	if p.Interactor != nil {
		l.addAll("problem.interactor.files", p.Interactor.Files)
	}
	if p.Scorer != nil {
		l.addAll("problem.scorer.files", p.Scorer.Files)
	}
	if u := p.UnitTests; u != nil {
		l.addAll("problem.unit_tests.files", u.Files)
		for i, suite := range u.Suites[:min(len(u.Suites), MaxSuites+1)] {
			l.hidden = p.HidesSuite(suite.Name)
			l.addAll(fmt.Sprintf("problem.unit_tests.suites[%d].files", i), suite.Files)
		}
	}
	for i := range p.Tests {
		test := &p.Tests[i]
		l.prefix, l.hidden = fmt.Sprintf("problem.tests[%d].", i), test.Hidden
		l.add("input", test.Input)
		l.add("answer", test.Answer)
		l.addAll("files", test.Files)
	}
	return l.refs
}

// StoredFiles lists the stored files of the input and of Files.
func (r *Run) StoredFiles() FileRefs {
	var l fileLister
	l.add("stdin", r.Stdin)
	l.addAll("files", r.Files)
	return l.refs
}

// StoredFiles lists the stored files of the input and of Files.
func (e *Execution) StoredFiles() FileRefs {
	var l fileLister
	for ; e != nil; e, l.prefix = e.Peer, "peer." {
		l.add("stdin", e.Stdin)
		l.addAll("files", e.Files)
		l.addAll("run_files", e.RunFiles)
	}
	return l.refs
}

// StoredFiles lists the stored files of all runs.
func (p *Pipeline) StoredFiles() FileRefs {
	var l fileLister
	for i := range p.Runs {
		l.prefix = fmt.Sprintf("runs[%d].", i)
		l.add("stdin", p.Runs[i].Stdin)
		l.addAll("files", p.Runs[i].Files)
	}
	return l.refs
}

// fileLister gathers refs. prefix and hidden apply to those that are added next.
type fileLister struct {
	refs   FileRefs
	seen   map[FileID]bool
	prefix string
	hidden bool
}

func (l *fileLister) add(field string, source Source) {
	if source.ID == "" || l.seen[source.ID] {
		return
	}
	if l.seen == nil {
		l.seen = map[FileID]bool{}
	}
	l.seen[source.ID] = true
	l.refs = append(l.refs, FileRef{Field: l.prefix + field, ID: source.ID, Hidden: l.hidden})
}

func (l *fileLister) addAll(field string, files map[string]Source) {
	for _, name := range slices.Sorted(maps.Keys(files)) {
		l.add(fmt.Sprintf("%s[%.80q]", field, name), files[name])
	}
}
