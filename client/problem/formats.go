package problem

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/sandboxd/sandboxd/client/problem/internal/assignment"
	"github.com/sandboxd/sandboxd/client/problem/internal/cms"
	"github.com/sandboxd/sandboxd/client/problem/internal/dmoj"
	"github.com/sandboxd/sandboxd/client/problem/internal/hydro"
	"github.com/sandboxd/sandboxd/client/problem/internal/kattis"
	"github.com/sandboxd/sandboxd/client/problem/internal/model"
	"github.com/sandboxd/sandboxd/client/problem/internal/polygon"
	"github.com/sandboxd/sandboxd/client/problem/internal/tree"
)

// format is a layout, and how to tell it.
type format struct {
	has  func(root *tree.Node) bool
	read func(root *tree.Node) (*model.Problem, error)
}

// formats lists the layouts. The first that a package has is its own.
func formats(home kattis.Judge) []format {
	return []format{
		{marker(assignment.File), assignment.Read},

		{kattis.Has, home.Read},

		{polygon.Has, polygon.Read},

		{marker("task.yaml"), cms.Read},

		{marker("init.yml"), dmoj.Read},
		{hydro.Has, hydro.Read},

		foreign("UOJ", "problem.conf"),
		foreign("TPS or QDUOJ", "problem.json"),
		foreign("Sinol or Luogu", "config.yml"),
		foreign("SYZOJ", "data.yml"),
		foreign("task-maker", "task.yaml.orig", "task.toml", "gen/cases.gen"),
		foreign("Library Checker", "info.toml"),
		foreign("rbx", "problem.rbx.yml"),
		foreign("Jutge.org", "handler.yml"),
		foreign("ejudge", "serve.cfg", "conf/serve.cfg", "problem.cfg"),
		foreign("BOCA", "description/problem.info"),
		foreign("Mooshak", "Content.xml"),
		foreign("FPS", "fps.xml"),
		foreign("Tuack", "conf.json", "conf.yaml"),
		foreign("KompGen", "details.json"),
		foreign("tcframe", "spec.cpp"),
	}
}

// marker tells a format by any one of some files, such as "testdata/config.yaml".
func marker(paths ...string) func(*tree.Node) bool {
	return func(root *tree.Node) bool {
		return slices.ContainsFunc(paths, func(path string) bool { return root.Find(path) != nil })
	}
}

// foreign is a format that is told by any of paths, and not read.
func foreign(name string, paths ...string) format {
	return format{marker(paths...), func(root *tree.Node) (*model.Problem, error) {
		i := slices.IndexFunc(paths, func(path string) bool { return root.Find(path) != nil })
		return nil, model.Unsupported(root.Find(paths[i]).Path, "a package in the format of "+name)
	}}
}

// readModel reads a package in its format, or as a plain folder if it has none.
func readModel(root *tree.Node, home kattis.Judge) (*model.Problem, error) {
	all, read := formats(home), home.Read
	if i := slices.IndexFunc(all, func(f format) bool { return f.has(root) }); i >= 0 {
		read = all[i].read
	} else if err := checkPlain(root, all); err != nil {
		return nil, err
	}
	m, err := read(root)
	// A link that leads nowhere explains more than what then seemed to be missing.
	if err = cmp.Or(root.CheckListed(), err); err != nil {
		return nil, err
	}
	if m.Spec.UnitTests == nil {
		warnOfUnused(m, root, 2)
	}
	return m, m.CheckSize()
}

// checkPlain refuses a plain folder with a package inside, whose tests would be judged without its rules.
func checkPlain(folder *tree.Node, all []format) error {
	for _, n := range folder.List() {
		if !n.IsDir() || kattis.HoldsNoTests(n) {
			continue
		}
		if i := slices.IndexFunc(all, func(f format) bool { return f.has(n) }); i >= 0 {
			if _, err := all[i].read(n); errors.Is(err, ErrUnsupported) {
				return err
			}
			return fmt.Errorf("a package below the top, beside other files: open %s alone", n.Path)
		}
		if err := checkPlain(n, all); err != nil {
			return err
		}
	}
	return nil
}
