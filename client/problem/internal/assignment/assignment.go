// Package assignment reads a problem of unit tests: assignment.yaml, with the
// folders visible, hidden and common.
package assignment

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/client/problem/internal/conf"
	"github.com/sandboxd/sandboxd/client/problem/internal/kattis"
	"github.com/sandboxd/sandboxd/client/problem/internal/model"
	"github.com/sandboxd/sandboxd/client/problem/internal/read"
	"github.com/sandboxd/sandboxd/client/problem/internal/tree"
)

// File marks the format.
const File = "assignment.yaml"

// The suites, each with a folder and a key of its name.
const (
	visible = "visible"
	hidden  = "hidden"
)

// Read reads an assignment.
func Read(root *tree.Node) (*model.Problem, error) {
	p := &model.Problem{Format: "assignment", Scoring: true, UnitFiles: map[string]*model.Program{}}
	p.Spec.UnitTests, p.Spec.Limits.CPU = &api.UnitTests{}, api.Duration(5*time.Second)
	// A framework needs more than most contest programs do.
	p.Defaults.Memory = 512 * api.MiB
	doc := read.YAML(root.Child(File))
	for key, v := range doc.Pairs() {
		readKey(p, key, v)
	}
	if err := cmp.Or(doc.Err(), checkSettings(p), readFolders(p, root)); err != nil {
		return nil, err
	}
	// The visible cases come first, however the file has them.
	slices.SortStableFunc(p.Tests, func(a, b model.Test) int { return cmp.Compare(b.Suite, a.Suite) })
	return p, kattis.ReadSubmissions(root, p)
}

func readKey(p *model.Problem, key string, v conf.Value) {
	switch u := p.Spec.UnitTests; key {
	case "name":
		p.Title = v.Text()
	case "framework":
		u.Framework = api.Framework(strings.ToLower(v.Text()))
		usual, known := map[api.Framework]string{
			api.FrameworkPytest: "python3", api.FrameworkUnittest: "python3", api.FrameworkJUnit: "java", api.FrameworkGo: "go", api.FrameworkNode: "javascript",
		}[u.Framework]
		if p.Language = cmp.Or(p.Language, usual); !known {
			v.Failf("must be pytest, unittest, junit, go or node; any other needs a command")
		}
	case "language":
		p.Language = v.Text()
	case "image":
		p.Spec.Image = v.Text()
	case "network":
		p.Spec.Network = read.Network(v)
	case "build":
		u.Build = command(v)
	case "command":
		u.Command = command(v)
	case "format":
		u.Format = api.ReportFormat(strings.ToLower(v.Text()))
	case "report":
		u.Report = v.Text()
	case "submit":
		for _, item := range v.Items() {
			for name := range strings.SplitSeq(item.Text(), ",") {
				u.StudentFiles = append(u.StudentFiles, strings.TrimPrefix(strings.ReplaceAll(tree.CleanName(strings.TrimSpace(name)), `\`, "/"), "./"))
			}
		}
	case "time_limit":
		p.Spec.Limits.CPU = api.Duration(read.Seconds(v.Number(read.MinSeconds, read.MaxSeconds)))
	case "memory":
		p.Spec.Limits.Memory = api.Size(v.Number(1, read.MaxUnits) * float64(api.MiB))
	case visible, hidden:
		readCases(p, key, v)
	default:
		v.Unknown()
	}
}

func command(v conf.Value) []string {
	if !v.IsList() && strings.ContainsAny(v.Text(), `"'|&;<>$*`) {
		v.Failf(`no shell reads this: write a list of arguments, such as [sh, -c, "make && ./test"]`)
	}
	return v.Words()
}

// readCases takes names with their points, or a list of names that are worth one each.
func readCases(p *model.Problem, suite string, v conf.Value) {
	add := func(at conf.Value, name string, points float64) {
		if slices.ContainsFunc(p.Tests, func(t model.Test) bool { return t.Name == name }) {
			at.Failf("%q is listed twice: put its file or class in front, to tell the two apart", name)
		}
		if len(p.Tests) == api.MaxCases {
			at.Failf("there are more than %d cases", api.MaxCases)
			return
		}
		p.Tests = append(p.Tests, model.Test{Test: api.Test{Name: name, Suite: suite, Hidden: suite == hidden, Points: &points}})
	}
	if !v.IsMap() {
		for _, item := range v.Items() {
			add(item, item.Text(), 1)
		}
		return
	}
	for name, points := range v.Pairs() {
		add(points, name, points.Number(0, api.MaxPoints))
	}
	for _, name := range v.BlankKeys() {
		v.Failf("%q has no points", name)
	}
}

func checkSettings(p *model.Problem) error {
	switch u := p.Spec.UnitTests; {
	case (u.Framework == "") == (len(u.Command) == 0):
		return errors.New(File + ": needs either framework or command")
	case len(u.StudentFiles) == 0:
		return errors.New(File + ": needs submit, the files that a student may send")
	case len(p.Tests) == 0:
		return errors.New(File + ": needs visible or hidden, the cases with their points")
	}
	return nil
}

func readFolders(p *model.Problem, root *tree.Node) (err error) {
	if common := root.Child("common"); common.IsDir() {
		if p.UnitFiles[""], err = p.ReadProgram(common); err != nil {
			return err
		}
	}
	for _, suite := range []string{visible, hidden} {
		folder, listed := root.Child(suite), slices.ContainsFunc(p.Tests, func(t model.Test) bool { return t.Suite == suite })
		switch hasFiles := folder.IsDir() && len(folder.Files()) > 0; {
		case listed && !hasFiles:
			return fmt.Errorf("%s lists %s cases, but there are no files in %[2]s/", File, suite)
		case hasFiles && !listed:
			return fmt.Errorf("%s/ has files, but %s lists no %[1]s cases", suite, File)
		case listed:
			if p.UnitFiles[suite], err = p.ReadProgram(folder); err != nil {
				return err
			}
			p.Spec.UnitTests.Suites = append(p.Spec.UnitTests.Suites, api.Suite{Name: suite})
		}
	}
	return nil
}
