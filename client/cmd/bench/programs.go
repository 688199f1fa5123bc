package main

import (
	"context"
	"os/exec"
	"path/filepath"
	"strings"
)

const emptySource = "int main() { return 0; }\n"

// build compiles C source, or with g++ C++ source, to a static program.
func (b *bench) build(ctx context.Context, compiler, name, source string) (job, error) {
	language, path := "c", filepath.Join(b.dir, name)
	if compiler == "g++" {
		language = "c++"
	}
	cmd := exec.CommandContext(ctx, compiler, "-O2", "-static", "-x", language, "-o", path, "-")
	cmd.Stdin = strings.NewReader(source)
	_, err := output(cmd)
	return job{program: path}, err
}
