package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/opencontainers/runtime-spec/specs-go"
)

// prepareRunc makes a bundle of an empty program with runc's own default configuration.
func (b *bench) prepareRunc(ctx context.Context) (starter, error) {
	empty, err := b.build(ctx, "gcc", "empty", emptySource)
	if err != nil {
		return nil, err
	}
	bundle := filepath.Join(b.dir, "bundle")
	root, config := filepath.Join(bundle, "rootfs"), filepath.Join(bundle, "config.json")
	if err := errors.Join(os.MkdirAll(root, 0o755), os.Link(empty.program, filepath.Join(root, "program"))); err != nil {
		return nil, err
	}
	if _, err := output(exec.CommandContext(ctx, b.runc, "spec", "--bundle", bundle)); err != nil {
		return nil, err
	}
	text, err := os.ReadFile(config)
	if err != nil {
		return nil, err
	}
	var spec specs.Spec
	if err := json.Unmarshal(text, &spec); err != nil {
		return nil, fmt.Errorf("read runc's configuration: %w", err)
	}
	spec.Process.Args, spec.Process.Terminal = []string{"/program"}, false
	if text, err = json.Marshal(spec); err != nil {
		return nil, err
	}
	name := filepath.Base(b.dir)
	return func(int) (usage, error) {
		return spawn(ctx, exec.Command(b.runc, "--root", filepath.Join(b.dir, "runc"), "run", "--bundle", bundle, name))
	}, os.WriteFile(config, text, 0o644)
}
