package e2e_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/sandboxd/e2e/harness"
)

func TestBoxHasTheFilesThatRuntimesNeed(t *testing.T) {
	shared.WantLines(t, shared.Probe(t, "cwd write /box/a x write /tmp/b x write /dev/shm/c x write /dev/null x write /dev/full x"),
		"/box", "ok", "ok", "ok", "ok", "ENOSPC")
	readable := []string{"/dev/null", "/dev/zero", "/dev/random", "/dev/urandom", "/proc/self/exe", "/proc/self/maps", "/dev/fd/0"}
	shared.WantLines(t, shared.Probe(t, "readable %s", strings.Join(readable, " readable ")),
		slices.Repeat([]string{"ok"}, len(readable))...)
}

func TestBoxHasTheHostsToolchainConfiguration(t *testing.T) {
	var present []string
	for _, pattern := range []string{"/usr/bin", "/etc/alternatives", "/etc/ld.so.cache", "/etc/java-*", "/etc/mono", "/etc/fpc.cfg", "/var/lib/ghc"} {
		matches, err := filepath.Glob(pattern)
		harness.Must(t, err)
		for _, path := range matches {
			if _, err := os.Stat(path); err == nil {
				present = append(present, path)
			}
		}
	}
	shared.WantLines(t, shared.Probe(t, "exists %s", strings.Join(present, " exists ")),
		slices.Repeat([]string{"ok"}, len(present))...)
}

func TestStandardStreamsCanBeOpenedByNameAndMapped(t *testing.T) {
	for name, stdin := range map[string]api.Source{
		"inline": api.Text("input"),
		"stored": api.Stored(shared.Upload(t, strings.NewReader("input"))),
	} {
		t.Run(name, func(t *testing.T) {
			run := shared.Probe(t, "cat /dev/stdin write /dev/stdout out: write /dev/stderr err")
			run.Stdin = stdin
			r := shared.Run(t, run)
			if r.Stdout.String() != "input\nout:ok\nok\n" || r.Stderr.String() != "err" {
				t.Errorf("got %s", harness.Describe(r))
			}
			run = shared.Load(t, "mapinput 5", api.Limits{})
			run.Stdin = stdin
			shared.WantLines(t, run, "input")
		})
	}
}

func TestNoRlimitBoundsAddressSpaceDataOrFileSize(t *testing.T) {
	run := shared.Probe(t, "rlimit %d rlimit %d rlimit %d", unix.RLIMIT_AS, unix.RLIMIT_DATA, unix.RLIMIT_FSIZE)
	shared.WantLines(t, run, "-1 -1", "-1 -1", "-1 -1")
}

func TestScriptsAndPipelinesRun(t *testing.T) {
	shared.WantLines(t, api.Run{
		Argv: []string{"./bin/run.sh"},
		Files: map[string]api.Source{
			"bin/run.sh":  api.Text("#!/bin/sh\nsort data/in.txt | head -n 2\n").AsExecutable(),
			"data/in.txt": api.Text("c\na\nb\n"),
		},
	}, "a", "b")
}

const sumSource = `#include <cstdio>
int main() {
	long a, b;
	if (std::scanf("%ld %ld", &a, &b) != 2) return 1;
	try { throw a + b; } catch (long sum) { std::printf("%ld\n", sum); }
}
`

func compile(source string) api.Run {
	return api.Run{
		Argv:    []string{"g++", "-O2", "-static", "-o", "main", "main.cpp"},
		Files:   map[string]api.Source{"main.cpp": api.Text(source)},
		Collect: []string{"main"},
		Seccomp: "compile",
		Limits:  api.Limits{Memory: 512 * api.MiB},
	}
}

func TestCppIsCompiledInOneBoxAndRunInAnother(t *testing.T) {
	harness.HostOnly(t)
	built := shared.Run(t, compile(sumSource))
	harness.WantStatus(t, built, api.StatusOK)
	for _, policy := range []string{"strict", "default"} {
		shared.WantLines(t, api.Run{
			Argv:    []string{"./main"},
			Files:   map[string]api.Source{"main": api.Stored(built.Files["main"].ID).AsExecutable()},
			Stdin:   api.Text("2 3\n"),
			Seccomp: policy,
		}, "5")
	}
}

func TestCompilerCannotIncludeAHostFile(t *testing.T) {
	harness.HostOnly(t)
	r := shared.Run(t, compile(`#include "`+canary(t)+`"`))
	harness.WantStatus(t, r, api.StatusRuntimeError)
	if !strings.Contains(r.Stderr.String(), "No such file") || r.Files["main"].Error == "" {
		t.Errorf("got %s", harness.Describe(r))
	}
}
