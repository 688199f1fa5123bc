package openapi

import (
	"go/ast"
	"go/token"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/sandboxd/sandboxd/sandboxd/e2e/harness"
)

// registered returns the patterns in the server's source, since a ServeMux
// cannot be asked for them.
func registered(t *testing.T) []string {
	var patterns []string
	positions := token.NewFileSet()
	for _, file := range parse(t, positions, "sandboxd/internal/server") {
		for node := range ast.Preorder(file) {
			call, ok := node.(*ast.CallExpr)
			if !ok {
				continue
			}
			callee, ok := call.Fun.(*ast.SelectorExpr)
			if !ok || len(call.Args) != 2 || !slices.Contains([]string{"route", "Handle", "HandleFunc"}, callee.Sel.Name) {
				continue
			}
			if literal, ok := call.Args[0].(*ast.BasicLit); ok {
				pattern, err := strconv.Unquote(literal.Value)
				harness.Must(t, err)
				patterns = append(patterns, pattern)
			} else if callee.Sel.Name == "route" {
				t.Errorf("%v: write the pattern as a literal, so that this test sees it", positions.Position(call.Pos()))
			}
		}
	}
	// "/" answers all that is no route.
	return slices.DeleteFunc(patterns, func(pattern string) bool { return pattern == "/" })
}

func TestEveryRouteIsDescribedAndNoOther(t *testing.T) {
	spec, patterns, d := load(t), registered(t), harness.Start(t, "")
	for _, pattern := range patterns {
		if spec.Paths.Value(pattern) == nil {
			t.Errorf("add the path %s to docs/openapi.yaml", pattern)
		}
	}
	for path, item := range spec.Paths.Map() {
		if !slices.Contains(patterns, path) {
			t.Errorf("remove the path %s from docs/openapi.yaml: the server has no such route", path)
			continue
		}
		described := item.Operations()
		if item.Get != nil {
			described[http.MethodHead] = item.Get // The description says so once, for all.
		}
		reply := d.HTTP(t, http.MethodTrace, strings.ReplaceAll(path, "{id}", "x"), "")
		reply.WantError(t, http.StatusMethodNotAllowed)
		if got, want := strings.Join(slices.Sorted(maps.Keys(described)), ", "), reply.Header.Get("Allow"); got != want {
			t.Errorf("docs/openapi.yaml gives %s the methods %s; make them %s", path, got, want)
		}
	}
}
