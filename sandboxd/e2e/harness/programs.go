package harness

import (
	"crypto/sha256"
	"embed"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/sandboxd/sandboxd/client/api"
)

//go:embed testdata
var sources embed.FS

// Checkout returns the root of the source tree that the tests run in.
func Checkout() (string, error) {
	dir, err := os.Getwd()
	if err != nil {
		return "", err
	}
	for ; dir != "/"; dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "go.mod")); err == nil {
			return dir, nil
		}
	}
	return "", errors.New("find the checkout: no go.mod above the working directory")
}

// Compile returns the path of a static executable built from C source. It is
// cached in the checkout by content, so that a slow guest need not compile.
func Compile(source string) (string, error) {
	root, err := Checkout()
	if err != nil {
		return "", err
	}
	flags := []string{"-O1", "-static", "-s", "-pthread", "-Wall", "-Wextra", "-Werror"}
	dir := filepath.Join(root, ".cache", "programs")
	path := filepath.Join(dir, fmt.Sprintf("%x", sha256.Sum256(fmt.Append(nil, runtime.GOARCH, flags, source))))
	if _, err := os.Stat(path); err == nil {
		return path, nil
	}
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return "", err
	}
	// Suites run side by side, and none may see half a file.
	scratch, err := os.MkdirTemp(dir, "build-")
	if err != nil {
		return "", err
	}
	defer func() { _ = os.RemoveAll(scratch) }()
	built := filepath.Join(scratch, "a.out")
	gcc := exec.Command("gcc", append(flags, "-x", "c", "-o", built, "-")...)
	gcc.Stdin = strings.NewReader(source)
	if output, err := gcc.CombinedOutput(); err != nil {
		return "", fmt.Errorf("compile a test program: %w\n%s", err, output)
	}
	return path, os.Rename(built, path)
}

// ProgramPath returns the executable for "load" or "probe". Their sources in
// testdata list the steps that each knows.
func ProgramPath(t testing.TB, name string) string {
	t.Helper()
	frame, err := sources.ReadFile("testdata/steps.h")
	Must(t, err)
	body, err := sources.ReadFile("testdata/" + name + ".c")
	Must(t, err)
	path, err := Compile(strings.Replace(string(body), `#include "steps.h"`, string(frame), 1))
	Must(t, err)
	return path
}

// Program returns "load" or "probe" as an executable in the daemon's store.
func (d *Daemon) Program(t testing.TB, name string) api.Source {
	t.Helper()
	return d.executable(t, ProgramPath(t, name))
}

// Compiled returns what Compile makes of source, as an executable in the daemon's store.
func (d *Daemon) Compiled(t testing.TB, source string) api.Source {
	t.Helper()
	path, err := Compile(source)
	Must(t, err)
	return d.executable(t, path)
}

func (d *Daemon) executable(t testing.TB, path string) api.Source {
	t.Helper()
	id, ok := d.programs.Load(path)
	if !ok {
		file, err := os.Open(path)
		Must(t, err)
		defer func() { _ = file.Close() }()
		id = d.Upload(t, file)
		d.programs.Store(path, id)
	}
	return api.Stored(id.(api.FileID)).AsExecutable()
}

// Load describes a run of the program that uses up resources. Spaces separate
// the steps and their arguments.
func (d *Daemon) Load(t testing.TB, steps string, limits api.Limits) api.Run {
	t.Helper()
	run := d.steps(t, "load", steps)
	run.Limits = limits
	return run
}

// Probe describes a run of the program that looks around and tries single
// operations. The steps are formatted as by fmt.Sprintf, then split at spaces.
func (d *Daemon) Probe(t testing.TB, steps string, args ...any) api.Run {
	t.Helper()
	return d.steps(t, "probe", fmt.Sprintf(steps, args...))
}

func (d *Daemon) steps(t testing.TB, name, steps string) api.Run {
	t.Helper()
	return api.Run{
		Argv:  append([]string{"./" + name}, strings.Fields(steps)...),
		Files: map[string]api.Source{name: d.Program(t, name)},
	}
}
