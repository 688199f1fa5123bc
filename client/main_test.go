package client_test

import (
	"go/build"
	"strings"
	"testing"

	"github.com/sandboxd/sandboxd/client/private/privatetest"
)

// TestMain starts the daemon that client.New("") finds in tests and examples.
func TestMain(m *testing.M) {
	privatetest.Main(m.Run)
}

func TestPublicPackagesNeedOnlyTheStandardLibrary(t *testing.T) {
	const self = "github.com/sandboxd/sandboxd/client"
	allowed := map[string]string{
		self: ".", self + "/api": "api", self + "/api/archive": "api/archive", self + "/api/relay": "api/relay",
		self + "/private":                 "private",
		self + "/internal/fleet/contract": "internal/fleet/contract",
	}
	everyFile := build.Default
	everyFile.UseAllFiles, everyFile.CgoEnabled = true, true
	for _, dir := range allowed {
		pkg, err := everyFile.ImportDir(dir, 0)
		if err != nil {
			t.Fatal(err)
		}
		for _, path := range pkg.Imports {
			host, _, _ := strings.Cut(path, "/")
			if path == "C" || (strings.Contains(host, ".") && allowed[path] == "") {
				t.Errorf("package %s imports %s", pkg.Name, path)
			}
		}
	}
}
