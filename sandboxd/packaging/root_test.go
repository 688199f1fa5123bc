package packaging

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

const (
	ours    = "github.com/sandboxd/sandboxd/"
	monitor = ours + "sandboxd/internal/monitor"
)

// packagesOf maps each package that the named ones are made of to its source files.
func packagesOf(t *testing.T, names ...string) map[string][]string {
	const format = `{{.ImportPath}}{{if not .Standard}}{{$dir := .Dir}}` +
		`{{range .GoFiles}}|{{$dir}}/{{.}}{{end}}{{range .CgoFiles}}|{{$dir}}/{{.}}{{end}}` +
		`{{range .CFiles}}|{{$dir}}/{{.}}{{end}}{{range .HFiles}}|{{$dir}}/{{.}}{{end}}{{end}}`
	out, err := exec.Command("go", append([]string{"list", "-buildvcs=false", "-deps", "-f", format}, names...)...).Output()
	if err != nil {
		t.Fatal(err)
	}
	packages := map[string][]string{}
	for line := range strings.Lines(string(out)) {
		fields := strings.Split(strings.TrimSpace(line), "|")
		packages[fields[0]] = fields[1:]
	}
	return packages
}

func lines(t *testing.T, path string) int {
	source, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return bytes.Count(source, []byte("\n"))
}

// An addition to these lists is an addition to what a judge trusts with root.
func TestRootImportsOnlyWhatIsListed(t *testing.T) {
	allowed := []string{
		ours + "cgroups", ours + "isolate", ours + "isolate/boxapi", ours + "isolate/helper", ours + "rootfs", ours + "seccomp/filter",
		monitor, monitor + "/inspect", monitor + "/protocol",
		monitor + "/statedir", monitor + "/systemd", monitor + "/wire",
	}
	libraries := []string{
		"golang.org/x/sys/", "github.com/coreos/go-systemd/", "github.com/godbus/dbus/", "github.com/seccomp/libseccomp-golang",
		"github.com/opencontainers/runc/", "github.com/moby/sys/",
		"github.com/cyphar/filepath-securejoin", "github.com/sirupsen/logrus",
	}
	for name, files := range packagesOf(t, monitor) {
		standard := len(files) == 0
		listed := slices.Contains(allowed, name) || slices.ContainsFunc(libraries, func(l string) bool { return strings.HasPrefix(name, l) })
		if !standard && !listed || name == "net/http" || strings.HasPrefix(name, "database/") || name == "expvar" || name == "archive/tar" {
			t.Errorf("root imports %s", name)
		}
	}
}

func TestRootRunsAtMostTenThousandLinesForAJudge(t *testing.T) {
	// These serve only workspaces and numbered boxes.
	optionalFiles := []string{
		"rootfs/assemble.go", "rootfs/covered.go", "rootfs/mount.go", "isolate/uidrange.go",
		"cgroups/foreign.go", "monitor/workspaces.go",
		"protocol/numbered.go", "protocol/workspace.go",
	}
	core := packagesOf(t, monitor)
	judge, optional := lines(t, "../main.go"), 0
	for name, files := range packagesOf(t, monitor, monitor+"/numbered", monitor+"/workspace/container") {
		if !strings.HasPrefix(name, ours) || strings.HasPrefix(name, ours+"client/") {
			continue
		}
		for _, file := range files {
			short := filepath.Join(filepath.Base(filepath.Dir(file)), filepath.Base(file))
			if core[name] == nil || slices.Contains(optionalFiles, short) {
				optional += lines(t, file)
			} else {
				judge += lines(t, file)
			}
		}
	}
	t.Logf("root runs %d lines for a judge, and %d more for workspaces and numbered boxes", judge, optional)
	if judge > 10_000 {
		t.Error("that is too many")
	}
}
