package problem

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/client/problem/internal/tree"
)

// caseFiles are the entries of one folder that share a name, by extension.
type caseFiles map[string]*tree.Node

// pair sorts the entries of a folder that have one of the extensions by their
// stem. It returns the stems in order.
func pair(folder *tree.Node, extensions ...string) ([]string, map[string]caseFiles, error) {
	var stems []string
	cases := map[string]caseFiles{}
	for _, n := range folder.List() {
		stem, ext := n.Split()
		if !slices.Contains(extensions, ext) || n.IsDir() != (ext == ".files") {
			continue
		}
		if cases[stem] == nil {
			stems, cases[stem] = append(stems, stem), caseFiles{}
		}
		if other := cases[stem][ext]; other != nil {
			return nil, nil, fmt.Errorf("%s and %s differ only in case", other.Path, n.Path)
		}
		cases[stem][ext] = n
	}
	slices.Sort(stems)
	return stems, cases, nil
}

// readPlain takes every N.in outside the folders that have another meaning.
func (p *Package) readPlain(root *tree.Node) error {
	if err := p.readPlainFolder(root); err != nil {
		return err
	}
	if len(p.tests) == 0 {
		return errors.New("no tests: expected data/secret/, or files such as 1.in with 1.ans or 1.out")
	}
	slices.SortFunc(p.tests, func(a, b testCase) int { return cmp.Or(natural(a.Name, b.Name), cmp.Compare(a.Name, b.Name)) })
	p.TimeLimit = cmp.Or(p.TimeLimit, PlainTimeLimit)
	return nil
}

func (p *Package) readPlainFolder(folder *tree.Node) error {
	stems, cases, err := pair(folder, ".in", ".ans", ".out")
	if err != nil {
		return err
	}
	for _, stem := range stems {
		in, ans, out := cases[stem][".in"], cases[stem][".ans"], cases[stem][".out"]
		switch {
		case in == nil && ans == nil && stem == "a": // what a compiler left
			continue
		case in == nil:
			return fmt.Errorf("%s: an answer without %s.in", cmp.Or(ans, out).Path, stem)
		case ans == nil && out == nil:
			return fmt.Errorf("%s: an input without %s.ans or %[2]s.out", in.Path, stem)
		case ans != nil && out != nil:
			if err := sameText(ans, out); err != nil {
				return err
			}
		}
		test := api.Test{Name: path.Join(folder.Path, stem), CheckerArgs: p.config.validatorFlags}
		p.tests = append(p.tests, testCase{Test: test, input: in, answer: cmp.Or(ans, out)})
	}
	for _, n := range folder.List() {
		switch strings.ToLower(n.Path) {
		case "submissions", "include", "attachments", "statement", "problem_statement", "solution", "generators",
			"output_validator", "output_validators", "input_validators":
			continue
		}
		if name := strings.ToLower(n.Name); name == "testdata.yaml" || name == "test_group.yaml" {
			return unsupported(n.Path, "groups outside data/sample and data/secret")
		}
		if folder.Path != "" && (strings.EqualFold(n.Name, "problem.yaml") || strings.EqualFold(n.Name, "data") && n.Child("secret").IsDir()) {
			return fmt.Errorf("%s: a package below the top, beside other files: open %s alone", n.Path, folder.Path)
		}
		if n.IsDir() {
			if err := p.readPlainFolder(n); err != nil {
				return err
			}
		}
	}
	return nil
}

func sameText(a, b *tree.Node) error {
	var sums [2]string
	for i, n := range []*tree.Node{a, b} {
		hash := sha256.New()
		open, err := cleaned(n)
		if err == nil {
			_, err = open.copyTo(context.Background(), hash)
		}
		if err != nil {
			return fmt.Errorf("%s: %w", n.Path, err)
		}
		sums[i] = string(hash.Sum(nil))
	}
	if sums[0] != sums[1] {
		return fmt.Errorf("%s and %s differ: keep the one that is the answer", a.Path, b.Path)
	}
	return nil
}

// natural compares runs of digits by value, so that 2 comes before 10.
func natural(a, b string) int {
	for a != "" && b != "" {
		restA, restB := strings.TrimLeft(a, "0123456789"), strings.TrimLeft(b, "0123456789")
		order := cmp.Compare(a[0], b[0])
		if len(restA) < len(a) && len(restB) < len(b) {
			x, y := strings.TrimLeft(a[:len(a)-len(restA)], "0"), strings.TrimLeft(b[:len(b)-len(restB)], "0")
			order = cmp.Or(cmp.Compare(len(x), len(y)), cmp.Compare(x, y))
			a, b = restA, restB
		} else {
			a, b = a[1:], b[1:]
		}
		if order != 0 {
			return order
		}
	}
	return cmp.Compare(len(a), len(b))
}
