package openapi

import (
	"go/ast"
	"go/parser"
	"go/token"
	"path/filepath"
	"strings"
	"testing"

	"github.com/getkin/kin-openapi/openapi3"

	"github.com/sandboxd/sandboxd/sandboxd/e2e/harness"
)

// load returns the description, which must be valid OpenAPI.
func load(t *testing.T) *openapi3.T {
	t.Helper()
	spec, err := openapi3.NewLoader().LoadFromFile(inCheckout(t, "docs/openapi.yaml"))
	harness.Must(t, err)
	harness.Must(t, spec.Validate(t.Context()))
	return spec
}

func inCheckout(t *testing.T, path string) string {
	t.Helper()
	root, err := harness.Checkout()
	harness.Must(t, err)
	return filepath.Join(root, path)
}

// parse returns the source of a package, without its tests.
func parse(t *testing.T, positions *token.FileSet, dir string) []*ast.File {
	t.Helper()
	paths, err := filepath.Glob(inCheckout(t, dir+"/*.go"))
	harness.Must(t, err)
	var files []*ast.File
	for _, path := range paths {
		if !strings.HasSuffix(path, "_test.go") {
			file, err := parser.ParseFile(positions, path, nil, parser.SkipObjectResolution)
			harness.Must(t, err)
			files = append(files, file)
		}
	}
	if len(files) == 0 {
		t.Fatalf("%s has no source", dir)
	}
	return files
}
