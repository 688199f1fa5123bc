package pinned

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/sandboxd/e2e/harness"
)

func TestAnUpgradedHostToolchainIsNotTakenForTheOldOne(t *testing.T) {
	// A toolchain must lie where root alone can write.
	dir, err := os.MkdirTemp("/run", "sandboxd-toolchain-")
	harness.Must(t, err)
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	harness.Must(t, os.Chmod(dir, 0o755))
	tool := filepath.Join(dir, "say")
	install := func(word string) api.Digest {
		script := []byte("#!/bin/sh\necho " + word + "\n")
		harness.Must(t, os.WriteFile(tool, script, 0o700))
		harness.Must(t, os.Chmod(tool, 0o755))
		// Neither the size nor the modification time tells the versions apart.
		harness.Must(t, os.Chtimes(tool, time.Unix(1, 0), time.Unix(1, 0)))
		return api.Digest(fmt.Sprintf("sha256:%x", sha256.Sum256(script)))
	}
	install("A")
	definition := strings.NewReplacer(`["say"]`, fmt.Sprintf("[%q]", tool), `["{say}"`, `["sh", "{say}"`).Replace(sayDefinition)
	d := startWith(t, map[string]string{"say": definition})
	for _, word := range []string{"A", "B"} {
		hash := install(word)
		record := accepted(t, d, submission("say", "", word))
		if used := record.Environment.Toolchains[0]; used.Version != word || used.BinaryHash != hash || used.Image != "" || record.Report.CompileCached {
			t.Errorf("version %s: %+v, cached: %t", word, used, record.Report.CompileCached)
		}
	}
}
