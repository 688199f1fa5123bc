// Package rootfs builds the file system that a box sees.
//
//	root, err := rootfs.New(rootfs.Config{Paths: rootfs.DefaultPaths()})
//	...
//	defer root.Close()
//
// A Root is a mount namespace that holds the listed host paths, read-only, a
// minimal /dev and /etc, and nothing else. Every box starts from a copy of it
// and adds its Steps. The host's own mounts are never changed. New needs root.
//
// FromImage makes a Root of an unpacked image, with nothing of the host in it.
// Assemble makes one of open directories, for a single run.
package rootfs

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"golang.org/x/sys/unix"

	"github.com/sandboxd/sandboxd/isolate/helper"
)

// Hostname is the name that every box has for its host.
const Hostname = "sandbox"

// Config says what of the host a box sees.
type Config struct {
	// Paths are absolute host paths, or patterns as in filepath.Match. Each
	// appears under its own name. A path must exist; a pattern may match nothing.
	Paths []string
	// Hide lists host paths that stay out of sight even below one of Paths.
	Hide []string
}

// DefaultPaths lists what this host has of the paths that a distribution's
// compilers and runtimes need.
func DefaultPaths() []string {
	var paths []string
	for _, pattern := range []string{
		"/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/libx32",
		"/etc/alternatives", "/etc/ld.so.cache",
		"/etc/java", "/etc/java-*", "/etc/mono", "/etc/fpc*.cfg", "/var/lib/ghc",
		"/etc/php", "/etc/R", "/etc/racket", "/etc/ldc2.conf",
	} {
		matches, _ := filepath.Glob(pattern) // fails only on a malformed pattern
		for _, path := range matches {
			if _, err := os.Stat(path); err == nil {
				paths = append(paths, path)
			}
		}
	}
	return paths
}

// Root is a finished read-only root.
type Root struct {
	namespace *os.File
	image     bool
	steps     []Step
	accounts  []accountFile
	// Only an assembled root has this.
	null *os.File
}

// IsImage reports whether FromImage made the root, which then shows nothing of the host.
func (r *Root) IsImage() bool { return r.image }

// Clone returns a detached copy of the root's mounts, for move_mount.
func (r *Root) Clone() (tree *os.File, err error) {
	helper.OnDisposableThread(func() {
		if err = unix.Unshare(unix.CLONE_FS); err != nil {
			return
		}
		if err = unix.Setns(int(r.namespace.Fd()), unix.CLONE_NEWNS); err != nil {
			return
		}
		var fd int
		if fd, err = unix.OpenTree(unix.AT_FDCWD, "/", unix.OPEN_TREE_CLONE|unix.OPEN_TREE_CLOEXEC|unix.AT_RECURSIVE); err == nil {
			tree = os.NewFile(uintptr(fd), "root")
		}
	})
	return tree, pathError("clone the mounts of", "/", err)
}

// Assembled reports whether Assemble made the root.
func (r *Root) Assembled() bool { return r.null != nil }

// Steps is what a box adds to the root: BoxSteps and its own account files, unless the root is assembled.
func (r *Root) Steps() []Step { return slices.Clip(r.steps) }

// AssembledSteps is Steps.
func (r *Root) AssembledSteps() []Step { return r.steps }

// Null is an assembled root's own null device. The Root keeps ownership.
func (r *Root) Null() *os.File { return r.null }

// New builds a root.
func New(cfg Config) (*Root, error) {
	p, err := newPlan(cfg)
	if err != nil {
		return nil, fmt.Errorf("plan the boxes' root: %w", err)
	}
	var root Root
	if err := root.build(stage, populate, p.mountHost, p.mask); err != nil {
		return nil, fmt.Errorf("build the boxes' root: %w", err)
	}
	return &root, nil
}

// Namespace is the mount namespace, for setns. The Root keeps ownership.
func (r *Root) Namespace() *os.File { return r.namespace }

// Close releases the root. Boxes that were made from it are not affected.
func (r *Root) Close() error {
	if r.Assembled() {
		return errors.Join(r.null.Close(), r.namespace.Close())
	}
	return r.namespace.Close()
}
