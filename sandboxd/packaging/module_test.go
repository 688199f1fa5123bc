package packaging

import (
	"os"
	"path"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
)

const (
	module  = "github.com/sandboxd/sandboxd"
	release = "v0.99.0"
)

const importer = `package main

import (
	"context"
	"errors"
	"fmt"

	"` + module + `/client"
	"` + module + `/client/api"
)

func main() {
	_, err := client.New("absent.sock").Run(context.Background(), api.Run{Argv: []string{"true"}})
	fmt.Println(errors.Is(err, client.ErrNoDaemon))
}
`

// publish tags a copy of the work tree in a local repository. It returns an
// environment in which Go fetches the module from there with git, and every
// other module from the caller's module cache.
func publish(t *testing.T) []string {
	root, err := filepath.Abs(checkout)
	must(t, err)
	here, repo := shell{t: t, dir: root}, filepath.Join(t.TempDir(), "sandboxd.git")
	// A build does not read every go.mod that "go install" does.
	here.run("go", "mod", "graph")
	downloads := filepath.Join(here.run("go", "env", "GOMODCACHE"), "cache", "download")

	// This cache is kept, because a new path would make Go compile every dependency again.
	cache := filepath.Join(root, ".cache", "modules")
	for _, stale := range []string{"cache/vcs", "cache/download/" + module, module + "@" + release} {
		must(t, os.RemoveAll(filepath.Join(cache, stale)))
	}
	env := []string{
		"GOMODCACHE=" + cache, "GOFLAGS=-modcacherw", "GOWORK=off", "GOSUMDB=off",
		// Go's index of a module's files takes a version for unchanging, which this one is not.
		"GODEBUG=goindex=0",
		"GOPROXY=file://" + downloads, "GONOPROXY=" + path.Dir(module),
		"GIT_CONFIG_GLOBAL=/dev/null", "GIT_ALLOW_PROTOCOL=file", "GIT_CONFIG_COUNT=1",
		"GIT_CONFIG_KEY_0=url.file://" + repo + ".insteadOf", "GIT_CONFIG_VALUE_0=https://" + module,
	}

	here.env = env
	here.run("git", "init", "--quiet", "--bare", repo)
	for _, args := range [][]string{{"add", "--all"}, {"commit", "--quiet", "--message=Release"}, {"tag", release}} {
		git := []string{"git", "--git-dir", repo, "--work-tree", root, "-c", "user.name=test", "-c", "user.email=test@localhost"}
		here.run(append(git, args...)...)
	}
	return env
}

func TestTheModuleWorksFromOutsideTheCheckout(t *testing.T) {
	env := publish(t)

	t.Run("the client is imported without cgo or other modules", func(t *testing.T) {
		sh := shell{t: t, dir: t.TempDir(), env: append([]string{"CGO_ENABLED=0"}, env...)}
		must(t, os.WriteFile(filepath.Join(sh.dir, "main.go"), []byte(importer), 0o644))
		sh.run("go", "mod", "init", "example.com/judge")
		sh.run("go", "get", module+"/client@"+release)
		if got := sh.run("go", "run", "."); got != "true" {
			t.Errorf("the program printed %q", got)
		}
		for used := range strings.FieldsSeq(sh.run("go", "list", "-deps", "-f", "{{with .Module}}{{.Path}}{{end}}")) {
			if used != module && used != "example.com/judge" {
				t.Errorf("the client brings in %s", used)
			}
		}
	})

	t.Run("go install gives commands that know their version", func(t *testing.T) {
		bin := t.TempDir()
		for command, cgo := range map[string]string{"sandboxd": "1", "client/cmd/sandboxctl": "0"} {
			sh, name := shell{t: t, dir: bin, env: append([]string{"GOBIN=" + bin, "CGO_ENABLED=" + cgo}, env...)}, path.Base(command)
			sh.run("go", "install", module+"/"+command+"@"+release)
			if got := sh.run(filepath.Join(bin, name), "--version"); got != name+" "+release {
				t.Errorf("%s --version printed %q", name, got)
			}
			if strings.Contains(sh.run("go", "version", "-m", name), "md2man") {
				t.Errorf("%s links the Markdown library, which only the man pages need", name)
			}
		}
	})
}

func TestTheDaemonLinksNoNATS(t *testing.T) {
	for command, want := range map[string]bool{"sandboxd": false, "client/cmd/sandboxctl": true} {
		linked := shell{t: t, dir: checkout, env: []string{"CGO_ENABLED=1"}}.run("go", "list", "-deps", "./"+command)
		if got := strings.Contains(linked, "github.com/nats-io/"); got != want {
			t.Errorf("%s links NATS: %v, want %v", command, got, want)
		}
		if strings.Contains(linked, "nats-server") {
			t.Errorf("%s links the NATS server", command)
		}
	}
}

func TestAnImporterInheritsNeitherToolsNorAPatchRelease(t *testing.T) {
	root, err := filepath.Abs(checkout)
	must(t, err)
	// The importer's module graph is ours, which a build does not download whole.
	shell{t: t, dir: root}.run("go", "mod", "graph")
	sh := shell{t: t, dir: t.TempDir(), env: []string{"CGO_ENABLED=0", "GOFLAGS=-mod=mod", "GOWORK=off", "GOSUMDB=off", "GOPROXY=off"}}
	must(t, os.WriteFile(filepath.Join(sh.dir, "main.go"), []byte(importer), 0o644))
	manifest := "module example.com/judge\ngo 1.21\nrequire " + module + " " + release + "\nreplace " + module + " => " + strconv.Quote(root) + "\n"
	must(t, os.WriteFile(filepath.Join(sh.dir, "go.mod"), []byte(manifest), 0o644))
	sh.run("go", "build", ".")

	// Go has raised the importer's go line to ours.
	if got := sh.run("go", "list", "-m", "-f", "{{.GoVersion}}"); !regexp.MustCompile(`^1\.\d+(\.0)?$`).MatchString(got) {
		t.Errorf("the importer needs Go %s, not just a first release", got)
	}
	if graph := sh.run("go", "mod", "graph"); !strings.Contains(graph, "nats.go") || strings.Contains(graph, "nats-server") {
		t.Errorf("want the NATS client and not its server in the importer's module graph:\n%s", graph)
	}
}
