package problem

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/client/problem/internal/tree"
)

// maxTestValues bounds the JSON values of all tests, and leaves the rest of the
// daemon's 262,144 to the groups and the programs.
const maxTestValues = 230_000

// read fills p from its tree.
func (p *Package) read() error {
	root := p.tree.Root
	data := root.Child("data")
	p.Format = FormatPlain
	if data.Child("secret").IsDir() || data.Child("sample").IsDir() {
		p.Format = FormatLegacy
	}
	if n := root.Child("problem.yml"); n != nil && root.Child("problem.yaml") == nil {
		return fmt.Errorf("%s: must be called problem.yaml", n.Path)
	}
	if err := p.readConfig(readYAML(root.Child("problem.yaml"), nil)); err != nil {
		return err
	}
	if err := p.readDOMjudge(root); err != nil {
		return err
	}
	if n := cmp.Or(root.Child("static_validator"), root.Child("static_validators")); len(n.List()) > 0 {
		return unsupported(n.Path, "a static validator")
	}
	if err := p.readValidator(root); err != nil {
		return err
	}
	if err := p.readIncludes(root.Child("include")); err != nil {
		return err
	}
	var err error
	if p.Format == FormatPlain {
		err = p.readPlain(root)
	} else {
		err = p.readData(data)
	}
	if err != nil {
		return err
	}
	if err := p.checkSize(); err != nil {
		return err
	}
	return p.readSubmissions(root.Child("submissions"))
}

func (p *Package) checkSize() error {
	if len(p.tests) > api.MaxTests || len(p.groups) > api.MaxGroups {
		return fmt.Errorf("%d tests in %d groups, but a problem has at most %d in %d", len(p.tests), len(p.groups), api.MaxTests, api.MaxGroups)
	}
	values, size := 0, 0
	for _, t := range p.tests {
		files := t.files.Files()
		values += 18 + len(t.Args) + len(t.CheckerArgs) + 6*len(files)
		size += len(t.Name) + len(t.Group)
		for _, arg := range slices.Concat(t.Args, t.CheckerArgs) {
			size += len(arg)
		}
		for _, f := range files {
			size += len(f.Path)
		}
		if values > maxTestValues || size > 2*maxInlineTotal {
			return fmt.Errorf("test %s: the tests' names, arguments and files are too many for one request", t.Name)
		}
	}
	return nil
}

// readValidator finds the one output validator, under either version's name.
func (p *Package) readValidator(root *tree.Node) error {
	one, many := root.Child("output_validator"), root.Child("output_validators")
	programs := many.List()
	if len(one.List()) == 1 && one.List()[0].IsDir() {
		one = one.List()[0]
	}
	if len(one.Files()) > 0 {
		programs = append(slices.Clone(programs), one)
	}
	// DOMjudge takes loose files in output_validators as one program.
	if len(programs) > 1 && one == nil && slices.ContainsFunc(programs, isHeader) && !slices.ContainsFunc(programs, (*tree.Node).IsDir) {
		programs = []*tree.Node{many}
	}
	switch {
	case len(programs) == 0 && (p.config.custom || p.config.interactive || p.config.passes > 0):
		return errors.New("problem.yaml asks for an output validator, but the package has none")
	case len(programs) == 0:
		return nil
	case !p.takesCurrentKeys() && !p.config.custom:
		p.warn("%s: not used, since problem.yaml does not say \"validation: custom\"", programs[0].Path)
		return nil
	case len(programs) > 1:
		return unsupported(programs[1].Path, "a second output validator")
	}
	if script := cmp.Or(programs[0].Child("build"), programs[0].Child("run")); script != nil && !script.IsDir() {
		return unsupported(script.Path, "a validator with a build or run script")
	}
	validator, err := p.readProgram(programs[0])
	p.validator = &validator
	return err
}

func isHeader(n *tree.Node) bool {
	_, ext := n.Split()
	return ext == ".h" || ext == ".hpp"
}

func (p *Package) readIncludes(include *tree.Node) error {
	p.include = map[string]map[string][]byte{}
	for _, n := range include.List() {
		if !n.IsDir() {
			p.warn("%s: not used, since it is not in a language's folder", n.Path)
			continue
		}
		program, err := p.readProgram(n)
		if err != nil {
			return err
		}
		p.include[strings.ToLower(n.Name)] = program.Files
	}
	return nil
}
