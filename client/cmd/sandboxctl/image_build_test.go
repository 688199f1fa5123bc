package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// fakeBootstrap stands in for mmdebstrap, and needs no network. It fails if it is the host's root.
const fakeBootstrap = `#!/bin/sh -e
here=$(dirname "$0")
[ ! -w /etc/passwd ]
cp "$here/versions" versions
mkdir root && tar --no-same-owner -C root -x <&3 && cp -r "$here/usr" root && tar -C root -c .
`

// fakeBash gives a version, and fails on a program that says so.
const fakeBash = `#include <stdio.h>
#include <string.h>
int main(int argc, char **argv) {
	char text[99] = "";
	FILE *f = argc == 2 ? fopen(argv[1], "r") : 0;
	if (f && fgets(text, sizeof text, f) && strstr(text, "fail")) return puts("it failed");
	return puts("GNU bash, version 5.2.1") < 0;
}`

func TestAnImageIsBuiltLockedAndHeldAgainstItsLock(t *testing.T) {
	// The tools run as another user, who must reach this folder.
	dir, err := os.MkdirTemp("", "sandboxctl-recipe-")
	check(t, err)
	t.Cleanup(func() { check(t, os.RemoveAll(dir)) })
	check(t, os.Chmod(dir, 0o755))
	check(t, os.MkdirAll(filepath.Join(dir, "usr/bin"), 0o755))
	cc := exec.Command("gcc", "-static", "-xc", "-", "-o", filepath.Join(dir, "usr/bin/bash"))
	cc.Stdin = strings.NewReader(fakeBash)
	check(t, cc.Run())
	check(t, os.Symlink("bash", filepath.Join(dir, "usr/bin/sh")))
	write := func(name, text string) { check(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o755)) }
	path := dir + "/none"
	build := func(want exitStatus, flags ...string) (string, string) {
		t.Helper()
		cmd := ctl(t, dir, append([]string{"image", "build", "course.toml"}, flags...)...)
		cmd.Env = append(cmd.Environ(), "PATH="+path, "TMPDIR="+dir)
		return expect(t, want, cmd)
	}
	fails := func(want exitStatus, says string, flags ...string) {
		t.Helper()
		stdout, stderr := build(want, flags...)
		contains(t, stdout+stderr, says)
	}
	tagged := func(digest string) {
		t.Helper()
		stdout, _ := expect(t, exitOK, ctl(t, dir, "image", "inspect", "built"))
		contains(t, stdout, strings.TrimSpace(digest))
	}
	const recipe = "tag = 'built'\nlanguages = ['bash']\ndebian = {suite = 'trixie', mirror = 'http://127.0.0.1/unused'}\n"
	write("course.toml", strings.Replace(recipe, "bash", "bosh", 1))
	fails(exitUsage, `there is no language "bosh"`)
	write("course.toml", recipe+"conda.packages = ['numpy']")
	fails(exitUsage, "apt-get install mmdebstrap\nmicromamba is missing")

	path = dir + ":" + os.Getenv("PATH")
	write("course.toml", recipe)
	write("mmdebstrap", fakeBootstrap)
	write("versions", "bash 5.2-1\n")
	first, _ := build(exitOK)
	tagged(first)
	if again, _ := build(exitOK); again != first {
		t.Errorf("the lock of %s gave %s", first, again)
	}

	write("usr/stamp", "today")
	fails(exitNotOK, "added   /usr/stamp\n")
	write("versions", "bash 5.2-2\n")
	fails(exitUsage, `changed bash: locked "5.2-1", got "5.2-2"`)
	write("course.toml", recipe+"check.bash = 'fail'")
	fails(exitNotOK, "it failed", "--update")
	write("course.toml", strings.Replace(recipe, "bash", "java", 1))
	fails(exitUsage, "--update writes it anew")
	fails(exitNotOK, "javac was not found", "--update")
	tagged(first)

	write("course.toml", recipe)
	updated, _ := build(exitOK, "--update")
	tagged(updated)
	if left, _ := filepath.Glob(filepath.Join(dir, "sandboxctl-build-*")); updated == first || len(left) > 0 {
		t.Errorf("--update gave %s after %s, and left %q", updated, first, left)
	}
}
